"""What earlier releases stored, brought up to date in memory. Their files are never rewritten.

Version 2 of the model folder and checkpoint adds adapters, and the classifier's ``class_bias``.
"""

from collections.abc import MutableMapping

import torch
from torch import Tensor


def upgrade_weights(state: MutableMapping[str, Tensor], kind: str, version: int, prefix: str = "") -> None:
    """``prefix`` is what stands before the names of the network's weights."""
    if version < 2 and kind == "affect":
        state[f"{prefix}class_bias"] = torch.zeros_like(state[f"{prefix}output.bias"])
