"""What earlier releases stored, brought up to date in memory. Their files are never rewritten.

Version 2 of the model folder and checkpoint adds adapters, a user's ``class`` and the classifier's ``class_bias``, and
puts MSTI's neck and head under ``detector``. An option or a field of a spec that a model lacks takes its default.
"""

from collections.abc import MutableMapping

import torch
from torch import Tensor


def upgrade_weights(state: MutableMapping[str, Tensor], family: str, version: int, prefix: str = "") -> None:
    """``prefix`` is what stands before the names of the network's weights."""
    if version < 2 and family == "affect":
        state[f"{prefix}class_bias"] = torch.zeros_like(state[f"{prefix}output.bias"])
    if version < 2 and family == "msti":
        for name in [name for name in state if name.startswith((f"{prefix}neck.", f"{prefix}head."))]:
            state[f"{prefix}detector.{name.removeprefix(prefix)}"] = state.pop(name)
