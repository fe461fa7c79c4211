"""What the hardware at hand is good at."""

from typing import TypeVar

import torch
from lightning_utilities.core.apply_func import apply_to_collection
from pytorch_lightning.utilities import rank_zero_only

from sarcasm_suite.errors import SarcasmError

T = TypeVar("T")


def choose_device(name: str | torch.device = "auto") -> torch.device:
    if name == "auto":
        return torch.accelerator.current_accelerator(check_available=True) or torch.device("cpu")
    try:
        return torch.empty(0, device=name).device
    except (RuntimeError, AssertionError) as error:
        raise SarcasmError(f"The device {name!r} can't be used: {str(error).splitlines()[0]}") from None


def has_fast_bf16(device: torch.device) -> bool:
    """Whether the device has bfloat16 instructions. Without them, bf16 is much slower than float32."""
    if device.type == "cuda":
        return torch.cuda.is_bf16_supported(including_emulation=False)
    return device.type == "cpu" and getattr(torch.cpu, "_is_avx512_bf16_supported", bool)()


def is_first_process() -> bool:
    """Whether this process is the one that writes and speaks, as far as its launcher's environment says."""
    return getattr(rank_zero_only, "rank", 0) == 0


def moved(batch: T, device: torch.device) -> T:
    return apply_to_collection(batch, torch.Tensor, lambda tensor: tensor.to(device))
