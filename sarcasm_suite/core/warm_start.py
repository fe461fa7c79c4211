"""Starting a new model from the weights of a trained one, as ``--init`` does."""

from typing import Protocol, Self, runtime_checkable

from torch import nn

from sarcasm_suite._utils.notices import log
from sarcasm_suite.core.module import TaskModule
from sarcasm_suite.core.opening import merge_adapters
from sarcasm_suite.data.datamodules import RecordDataModule
from sarcasm_suite.errors import argument, some
from sarcasm_suite.nn.adapters import is_adapter_weight, plain_name
from sarcasm_suite.nn.bases import describe_base


@runtime_checkable
class HasStaleWeights(Protocol):
    """A model in which a weight of the same name and shape can mean something else, such as another class."""

    def stale_weights(self, source: Self) -> tuple[str, ...]:
        """Return the prefixes of ``source``'s weights that mustn't be taken over."""


def warm_start(model: TaskModule, source: TaskModule, data: RecordDataModule) -> None:
    """Build ``model`` for the data, with every weight of ``source`` that fits it and still means the same."""
    model.start_from = source
    try:
        model.prepare(data)
        stale = _stale_weights(model, source)
    finally:
        model.start_from = None
    model.spec.sample &= source.spec.sample
    model.spec.trained_on = sorted({*model.spec.trained_on, *source.spec.trained_on})
    if not model.has_adapters_like(source):
        merge_adapters(source)
    _copy_weights(model.network, source.network, stale)
    if model.spec.text and source.spec.text:
        _inherit_text_network(model, source)


def _stale_weights(model: TaskModule, source: TaskModule) -> tuple[str, ...]:
    if isinstance(model, HasStaleWeights) and isinstance(source, HasStaleWeights):
        return model.stale_weights(source)
    return ()


def _inherit_text_network(model: TaskModule, source: TaskModule) -> None:
    """Make the model's options and base describe the text network that it took over."""
    for name in (model.TEXT_OPTION, "architecture"):
        inherited = source.hparams[name]
        if (model.hparams[name] or None) != (inherited or None):
            option = argument(f"model.{name}", None)
            log.warning(f"Fine-tuning keeps the run's text network, so {option} stays {inherited or 'unset'}.")
            model.hparams[name] = inherited
    if base := source.spec.base:
        model.spec.base = describe_base(base["name"], model.text_network, model.text["tokenizer"], base.get("commit"))


def _copy_weights(network: nn.Module, source: nn.Module, stale: tuple[str, ...]) -> None:
    """Copy the weights that fit, except those under the ``stale`` prefixes, and name the parts that are left."""
    ours = {plain_name(name): tensor for name, tensor in network.state_dict().items()}
    theirs = {plain_name(name): tensor for name, tensor in source.state_dict().items()}
    fitting = {
        name
        for name in ours.keys() & theirs.keys()
        if ours[name].shape == theirs[name].shape and not name.startswith(stale)
    }
    for name in sorted(fitting):
        if not ours[name].equal(theirs[name]):  # a base is mapped from its file, and takes memory once written to
            ours[name].copy_(theirs[name])
    fresh = _parts(ours.keys() - fitting)
    if fresh:
        log.warning(f"These parts start as in a new model: {some(sorted(fresh), 10)}.")
    if dropped := _parts(theirs.keys() - ours.keys()) - fresh:
        log.warning(f"These parts are dropped: {some(sorted(dropped), 10)}.")


def _parts(weight_names: set[str]) -> set[str]:
    return {name.split(".")[0] for name in weight_names if not is_adapter_weight(name)}
