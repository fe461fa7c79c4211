"""Whether a stored model fits in memory, known before anything is downloaded."""

import torch

from sarcasm_suite._utils.memory import container_memory, machine_memory
from sarcasm_suite._utils.notices import size_text
from sarcasm_suite.core import EngineName
from sarcasm_suite.errors import SarcasmError, argument
from sarcasm_suite.moses.generators.stock import is_decoder_only
from sarcasm_suite.nn import choose_device
from sarcasm_suite.storage.model_folder import WEIGHTS
from sarcasm_suite.storage.sources import Stored

_BYTES_A_WEIGHT_ON_TORCH = 4  # float32, also where the arithmetic is in bf16
_BYTES_A_WEIGHT_ON_AN_ENGINE = 1.6  # int8 and the engine's working memory, as measured for SmolLM3-3B


class NotEnoughMemory(SarcasmError):
    """A model is too large for this machine, container or GPU."""


def memory_needed(stored: Stored, engine: EngineName) -> int:
    """Return about how many bytes a model takes while it predicts. That is the same on every device."""
    bytes_a_weight = _BYTES_A_WEIGHT_ON_TORCH if engine == "torch" else _BYTES_A_WEIGHT_ON_AN_ENGINE
    return round(_count_weights(stored) * bytes_a_weight)


def check_memory(stored: Stored, engine: EngineName, device: str = "auto", beside: int = 0, copies: int = 1) -> None:
    """Refuse a model that can't fit, whatever else is running. A model for a GPU is opened on the CPU first.

    ``beside`` is the bytes that other models need at the same time, and ``copies`` the number of workers that each
    load them all. On GPUs, each worker has its own.

    Raises:
        NotEnoughMemory: It needs more than the container, the machine or the GPU has.
    """
    limits = [(machine_memory(), "this machine has")]
    if (limit := container_memory()) is not None:
        limits.append((limit, "this container is limited to"))
    if (chosen := choose_device(device)).type == "cuda":
        limits.append((torch.cuda.get_device_properties(chosen).total_memory, "the GPU has"))
    needed, (lowest, holder) = memory_needed(stored, engine) + beside, min(limits)
    if needed > lowest:
        who = f"With the other models, {stored.source}" if beside else stored.source
        raise NotEnoughMemory(
            f"{who} needs about {size_text(needed)} of memory on {engine}, and {holder} {size_text(lowest)}."
        )
    if chosen.type == "cpu" and needed * copies > lowest:
        raise NotEnoughMemory(
            f"Each of {copies} workers needs about {size_text(needed)} of memory, and {holder} {size_text(lowest)}. "
            f"Give fewer {argument('devices', None)}."
        )


def _count_weights(stored: Stored) -> int:
    if stored.state is not None:
        return sum({tensor.data_ptr(): tensor.numel() for tensor in stored.state.values()}.values())  # tied ones once
    own = (stored.path / WEIGHTS).stat().st_size // 4
    if not (base := stored.spec.get("base")):
        return own
    config = stored.spec["text"]["config"]
    is_in_16_bits = is_decoder_only(config) and config.get("dtype") in ("bfloat16", "float16")  # see nn/narrow.py
    return own + base["bytes"] // (2 if is_in_16_bits else 4)
