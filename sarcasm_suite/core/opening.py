"""A stored model, back as its LightningModule."""

from collections.abc import Collection, Iterator
from contextlib import contextmanager, nullcontext

import torch
from transformers.initialization import no_init_weights

from sarcasm_suite._utils.classes import require_trust
from sarcasm_suite._utils.files import AnyPath
from sarcasm_suite.core.module import TaskModule
from sarcasm_suite.core.options import Access
from sarcasm_suite.core.registry import MODELS, model_class
from sarcasm_suite.errors import SarcasmError
from sarcasm_suite.nn import adapters, bases, fetch_tokenizer
from sarcasm_suite.nn.pretrained import freeze_lower, tie_weights
from sarcasm_suite.storage import migrations, model_folder
from sarcasm_suite.storage.sources import Stored, describe_model


def trusted_class(stored: Stored, access: Access) -> type[TaskModule]:
    """Return a stored model's class, if the user allows all that building it would import."""
    if stored.name not in MODELS:
        require_trust(stored.name, access.trust_code)
    model = model_class(stored.name)
    for name in model.OPTIONS.foreign_classes(stored.options):
        require_trust(name, access.trust_code)
    return model


@torch.inference_mode(False)  # tensors made in that mode could never be trained
def open_module(
    source: AnyPath, access: Access, families: Collection[str] | None = None, merge: bool = True
) -> TaskModule:
    """Return the trained model, on the CPU and in eval mode. ``merge=False`` keeps its adapters apart."""
    stored = describe_model(source, families)
    model = trusted_class(stored, access)
    with reporting_damage(stored):
        module = (
            _from_folder(model, stored, access) if stored.state is None else _from_checkpoint(model, stored, access)
        )
    if merge:
        merge_adapters(module)
    return module.eval()


def open_without_text_weights(stored: Stored, access: Access) -> tuple[TaskModule, dict[str, torch.Tensor]]:
    """Return the model with its text network left unfilled, and what is stored for that network, by its names in it.

    Unfilled weights take no memory. Nothing is fetched, so an adapter's model has no tokenizer yet.
    """
    model = trusted_class(stored, access)
    with reporting_damage(stored):
        with no_init_weights():
            module = model(**stored.options | {"lora_rank": 0}, spec=stored.spec | {"base": None})
        module.grant(access, stored.path if stored.state is None else None)
        _tie(module)
        if stored.state is None:
            path = stored.path / model_folder.WEIGHTS
            state = model_folder.read_weights(path)
        else:
            path, state = stored.path, {name.removeprefix("network."): each for name, each in stored.state.items()}
        migrations.upgrade_weights(state, stored.family, stored.version)
    prefix = next(f"{name}." for name, part in module.network.named_modules() if part is module.text_network)
    of_text = {name.removeprefix(prefix): state.pop(name) for name in list(state) if name.startswith(prefix)}
    model_folder.fill(adapters.own_state(module.network, module.text_network), state, path)
    return module.eval(), of_text


@contextmanager
def reporting_damage(stored: Stored) -> Iterator[None]:
    try:
        yield
    except (TypeError, KeyError, ValueError, RuntimeError) as error:
        raise SarcasmError(f"{stored.path} is damaged, or from a newer release: {str(error)[:300]}") from error


def merge_adapters(module: TaskModule) -> None:
    """Turn a model with adapters into the plain model that predicts the same."""
    if module.options.lora_rank and module.text_network is not None:
        adapters.merge(module.network)
        freeze_lower(module.text_network, module.options.freeze_text)
    module.hparams["lora_rank"], module.spec.base = 0, None


def _from_folder(model: type[TaskModule], stored: Stored, access: Access) -> TaskModule:
    """An adapter's folder has neither its base's weights nor its tokenizer, so those are fetched."""
    base = stored.spec.get("base")
    with bases.fetching_base(base, stored.source) if base else nullcontext(), no_init_weights():
        if base:
            tokenizer = fetch_tokenizer(base["name"], base.get("commit"))
            stored.spec["text"]["tokenizer"] = tokenizer.backend_tokenizer.to_str()
        module = model(**stored.options, spec=stored.spec)
    module.grant(access, stored.path)
    _tie(module)
    path = stored.path / model_folder.WEIGHTS
    state = model_folder.read_weights(path)
    migrations.upgrade_weights(state, stored.family, stored.version)
    if base:
        bases.check_base(base, bases.bit_sums(module.text_network), module.text["tokenizer"])
    model_folder.fill(adapters.own_state(module.network, module.text_network if base else None), state, path)
    return module


def _from_checkpoint(model: type[TaskModule], stored: Stored, access: Access) -> TaskModule:
    """A checkpoint holds its base's weights too, so nothing is fetched."""
    assert stored.state is not None
    with no_init_weights():
        module = model(**stored.options, spec=stored.spec | {"base": None})
    module.spec.base = stored.spec.get("base")
    module.grant(access)
    _tie(module)
    migrations.upgrade_weights(stored.state, stored.family, stored.version, "network.")
    module.load_state_dict(stored.state)
    return module


def _tie(module: TaskModule) -> None:
    tie_weights(module, untied=bool(module.spec.text and module.spec.text.get("untied")))
