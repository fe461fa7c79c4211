"""What a model takes over from the trained one that it is fine-tuned from."""

from collections.abc import Mapping, MutableMapping, Sequence
from typing import Any

from torch import nn

from sarcasm_suite._utils.notices import log
from sarcasm_suite.errors import some
from sarcasm_suite.nn.adapters import is_adapter_weight, plain_name


def keep_options(ours: MutableMapping[str, Any], theirs: Mapping[str, Any], names: Sequence[str]) -> None:
    """Set back the options that describe the inherited text network, so that the stored model tells the truth."""
    for name in names:
        if (ours[name] or None) != (theirs[name] or None):
            log.warning(f"--init keeps the run's text network, so --model.{name} stays {theirs[name] or 'unset'}.")
            ours[name] = theirs[name]


def adopt(network: nn.Module, source: nn.Module, stale: tuple[str, ...]) -> None:
    """Copy the weights that fit, except those under the ``stale`` prefixes, and name the parts that are left."""
    ours, theirs = ({plain_name(name): t for name, t in each.state_dict().items()} for each in (network, source))
    fitting = {
        name: tensor
        for name, tensor in theirs.items()
        if name in ours and ours[name].shape == tensor.shape and not name.startswith(stale)
    }
    for name, tensor in fitting.items():
        ours[name].copy_(tensor)
    fresh, dropped = (
        {name.split(".")[0] for name in names if not is_adapter_weight(name)}
        for names in (ours.keys() - fitting, theirs.keys() - ours.keys())
    )
    for parts, fate in ((fresh, "start as in a new model"), (dropped - fresh, "are dropped")):
        if parts:
            log.warning(f"These parts {fate}: {some(sorted(parts), 10)}.")
