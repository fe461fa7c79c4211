"""Weights as 8-bit integers, for the engines and for int8 training."""

import torch
from torch import Tensor


def quantise(rows: Tensor, largest: int) -> tuple[Tensor, Tensor]:
    """Return a matrix as whole numbers up to ``largest``, and the [row, 1] size of one step in each row."""
    steps = torch.maximum(rows.amax(1, keepdim=True), -rows.amin(1, keepdim=True)).clamp_min(1e-12) / largest
    return (rows / steps).round_().to(torch.int8), steps


def largest_weight() -> int:
    """Return the largest integer weight that this CPU can multiply.

    On x86 without VNNI, the sum of two products must fit in 16 bits, or it overflows in silence. Weights have 7 bits
    there.
    """
    return 63 if has_onednn() and not has_vnni() else 127


def has_onednn() -> bool:
    return torch.backends.mkldnn.is_available() and torch.backends.cpu.get_cpu_capability() in ("AVX2", "AVX512")


def has_vnni() -> bool:
    return getattr(torch.cpu, "_is_vnni_supported", bool)()
