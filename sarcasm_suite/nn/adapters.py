"""LoRA (Hu et al., ICLR 2022) through peft: a frozen text network learns a low-rank change to each linear layer."""

from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING, NamedTuple, cast

import torch
from torch import Tensor, nn
from transformers import PreTrainedModel

from sarcasm_suite.errors import SarcasmError, argument
from sarcasm_suite.nn.narrow import widen

if TYPE_CHECKING:  # peft is slow to import, and only a model with adapters needs it
    from peft.tuners.lora import Linear as LoraLinear

_GAIN = 2  # α / r. Stored adapters depend on it


class Factors(NamedTuple):
    """An adapter adds ``up @ down`` to its layer's weight."""

    up: Tensor
    down: Tensor


def inject(model: PreTrainedModel, rank: int) -> None:
    """Give an adapter to every linear layer that would be trained, and freeze the rest."""
    from peft import LoraConfig, inject_adapter_in_model

    vocabulary = model.get_output_embeddings()  # tied to the input embeddings
    names = [
        name
        for name, layer in model.named_modules()
        if isinstance(layer, nn.Linear) and layer.weight.requires_grad and layer is not vocabulary
    ]
    if not names:
        remedy = f"Set {argument('model.lora_rank', 0)}."
        raise SarcasmError(f"A {model.config.model_type} has no linear layers to adapt. {remedy}")
    inject_adapter_in_model(LoraConfig(r=rank, lora_alpha=_GAIN * rank, target_modules=names), model)
    for _, layer in adapted(model):
        layer.cast_input_dtype_enabled = False  # under autocast, peft would copy each input to float32 and back
        layer.lora_A.float()  # peft gives an adapter the type of its layer, which may be narrow
        layer.lora_B.float()


def is_adapted(layer: nn.Module) -> bool:
    return hasattr(layer, "base_layer")


def adapted(network: nn.Module) -> Iterator[tuple[str, "LoraLinear"]]:
    """The layers that have an adapter, by name."""
    return ((name, cast("LoraLinear", layer)) for name, layer in network.named_modules() if is_adapted(layer))


def is_adapter_weight(name: str) -> bool:
    return ".lora_" in name


def plain_name(name: str) -> str:
    """A weight's name in a network without adapters."""
    return name.replace(".base_layer.", ".")


def factors(adapter: Mapping[str, Tensor], weight: str) -> Factors | None:
    """Return what a stored adapter adds to the weight of this name, in float32, or None if it leaves it alone."""
    layer = weight.removesuffix(".weight")
    up, down = (adapter.get(f"{layer}.lora_{part}.default.weight") for part in "BA")
    return None if up is None or down is None else Factors(_GAIN * up.float(), down.float())


def effective_weight(layer: nn.Module) -> Tensor:
    """W + BA, or W for a plain layer."""
    weight = cast(Tensor, layer.weight)
    if not is_adapted(layer):
        return weight
    with torch.autocast(weight.device.type, enabled=False):
        return weight + cast("LoraLinear", layer).get_delta_weight("default")


def merged_state(network: nn.Module) -> dict[str, Tensor]:
    """The state that ``merge`` would leave, without changing the network."""
    state = network.state_dict(keep_vars=True)
    state |= {f"{name}.base_layer.weight": effective_weight(layer).detach() for name, layer in adapted(network)}
    return {plain_name(name): tensor for name, tensor in state.items() if not is_adapter_weight(name)}


def merge(network: nn.Module) -> None:
    """Add each adapter to its layer and remove it, so that it costs nothing in prediction."""
    widen(network)  # in 16 bits, most of an adapter would be rounded away
    for name, layer in list(adapted(network)):
        layer.merge()
        network.set_submodule(name, layer.get_base_layer())
    for part in network.modules():
        vars(part).pop("peft_config", None)


def own_state(network: nn.Module, base: nn.Module | None) -> dict[str, Tensor]:
    """The network's state, without what the pretrained ``base`` within it provides."""
    theirs = base.state_dict(keep_vars=True) if base else {}
    provided = {id(tensor) for name, tensor in theirs.items() if not is_adapter_weight(name)}
    return {name: tensor for name, tensor in network.state_dict(keep_vars=True).items() if id(tensor) not in provided}
