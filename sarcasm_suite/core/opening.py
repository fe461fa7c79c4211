"""A stored model, back as its LightningModule."""

from collections.abc import Collection
from contextlib import nullcontext
from typing import Any

import torch
from transformers.initialization import no_init_weights

from sarcasm_suite._utils.classes import require_trust
from sarcasm_suite._utils.files import AnyPath
from sarcasm_suite.core.module import TaskModule
from sarcasm_suite.core.options import Access
from sarcasm_suite.core.registry import MODELS, model_class
from sarcasm_suite.errors import SarcasmError
from sarcasm_suite.nn import adapters, bases, fetch_tokenizer
from sarcasm_suite.nn.pretrained import tie_weights
from sarcasm_suite.storage import migrations, model_folder
from sarcasm_suite.storage.sources import Stored, describe_model


def trusted_class(stored: Stored, access: Access) -> type[TaskModule[Any, Any]]:
    """A stored model's class, if the user allows all that building it would import."""
    if stored.name not in MODELS:
        require_trust(stored.name, access.trust_code)
    model = model_class(stored.name)
    for name in model.OPTIONS.foreign_classes(stored.options):
        require_trust(name, access.trust_code)
    return model


@torch.inference_mode(False)  # tensors made in that mode could never be trained
def open_module(
    source: AnyPath, access: Access, families: Collection[str] | None = None, merge: bool = True
) -> TaskModule[Any, Any]:
    """The trained model, on the CPU and in eval mode. ``merge=False`` keeps its adapters apart."""
    stored = describe_model(source, families)
    model, base = trusted_class(stored, access), stored.spec.get("base")
    on_base = base if stored.state is None else None  # a checkpoint holds its base's weights
    try:
        with bases.fetching_base(on_base, source) if on_base else nullcontext(), no_init_weights():
            if on_base:
                stored.spec["text"]["tokenizer"] = fetch_tokenizer(on_base["name"]).backend_tokenizer.to_str()
            module = model(**stored.options, spec=stored.spec | {"base": on_base})
        module.spec.base = base
        module.grant(access, stored.path if stored.state is None else None)
        tie_weights(module, untied=bool(module.spec.text and module.spec.text.get("untied")))
        if stored.state is None:
            state = model_folder.read_weights(path := stored.path / model_folder.WEIGHTS)
            migrations.upgrade_weights(state, stored.family, stored.version)
            if base:
                bases.check_base(base, module.text_network, module.text["tokenizer"])
            model_folder.fill(adapters.own_state(module.network, module.text_network if base else None), state, path)
        else:
            migrations.upgrade_weights(stored.state, stored.family, stored.version, "network.")
            module.load_state_dict(stored.state)
    except (TypeError, KeyError, ValueError, RuntimeError) as error:
        raise SarcasmError(f"{stored.path} is damaged, or from a newer release: {str(error)[:300]}") from error
    if merge:
        module.merge_adapters()
    return module.eval()
