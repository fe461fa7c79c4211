"""Linear layers for inference, with their weights prepared once for the fastest kernel at hand."""

from collections.abc import Callable
from functools import partial
from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor, nn
from torch.overrides import TorchFunctionMode

from sarcasm_suite.nn.adapters import effective_weight
from sarcasm_suite.nn.devices import has_fast_bf16

_Kernel = Callable[[Tensor], Tensor]
_TYPICAL_ROWS = 128  # oneDNN picks a weight layout for a number of rows, and it serves for any other


class FastLinears:
    """Applies ``nn.Linear`` layers at a precision: ``32``, ``bf16`` or ``int8``. A layer is prepared again if its
    weights have changed."""

    def __init__(self, precision: str) -> None:
        self.precision = precision
        self._kernels: dict[nn.Linear, tuple[tuple[int, int], _Kernel]] = {}

    def __call__(self, layer: nn.Linear, inputs: Tensor) -> Tensor:
        state = (layer.weight.data_ptr(), layer.weight._version)
        if layer not in self._kernels or self._kernels[layer][0] != state:
            weight, bias = effective_weight(layer).detach(), None if layer.bias is None else layer.bias.detach()
            dtype = torch.bfloat16 if self.precision == "bf16" else torch.float32
            self._kernels[layer] = (
                state,
                _int8(weight, bias) if self.precision == "int8" else _float(weight, bias, dtype),
            )
        return self._kernels[layer][1](inputs)

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.precision,)

    def applied_to(self, module: nn.Module | None) -> TorchFunctionMode:
        """A context in which this thread runs the module's plain linear layers through these kernels."""
        layers = module.modules() if module else ()
        return _Redirect({id(layer.weight): partial(self, layer) for layer in layers if type(layer) is nn.Linear})


class _Redirect(TorchFunctionMode):
    def __init__(self, kernels: dict[int, _Kernel]) -> None:
        super().__init__()
        self.kernels = kernels

    def __torch_function__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        kernel = self.kernels.get(id(args[1])) if func is F.linear and len(args) == 3 else None
        return kernel(args[0]) if kernel else func(*args, **kwargs or {})


def _float(weight: Tensor, bias: Tensor | None, dtype: torch.dtype) -> _Kernel:
    weight, bias = weight.to(dtype), None if bias is None else bias.to(dtype)
    if weight.is_cpu and has_onednn() and (dtype == torch.float32 or has_fast_bf16(weight.device)):
        onednn = torch.ops.mkldnn
        packed = onednn._reorder_linear_weight(weight, _TYPICAL_ROWS)
        return lambda inputs: onednn._linear_pointwise(inputs.to(dtype), packed, bias, "none", [], "")
    return lambda inputs: F.linear(inputs.to(dtype), weight, bias)


def _int8(weight: Tensor, bias: Tensor | None) -> _Kernel:
    """Each output channel and each input row has its own scale, so a row's result doesn't depend on its batch."""
    whole, scale = quantise(weight, largest := largest_weight())
    multiply = partial(torch._int_mm, mat2=whole.T) if largest == 127 else _onednn_product(whole)  # quick without VNNI
    offset = weight.new_zeros(()) if bias is None else bias

    def kernel(inputs: Tensor) -> Tensor:
        rows, row_scale = quantise(inputs.flatten(0, -2), 127)
        product = multiply(rows).float().mul_(row_scale)
        return torch.addcmul(offset, product, scale.T, out=product).unflatten(0, inputs.shape[:-1])

    return kernel


def _onednn_product(weight: Tensor) -> _Kernel:
    onednn, (outputs, inputs) = torch.ops.onednn, weight.shape
    packed = onednn.qlinear_prepack(weight, [_TYPICAL_ROWS, inputs])
    scales, zeros = torch.ones(outputs), torch.zeros(outputs, dtype=torch.long)
    # It takes unsigned inputs. Flipping the top bit adds 128, which is then given as the zero point.
    return lambda rows: onednn.qlinear_pointwise(
        rows.view(torch.uint8) ^ 128, 1.0, 128, packed, scales, zeros, None, 1.0, 0, torch.float32, "none", [], ""
    )


def quantise(rows: Tensor, largest: int) -> tuple[Tensor, Tensor]:
    scale = torch.maximum(rows.amax(1, keepdim=True), -rows.amin(1, keepdim=True)).clamp_min(1e-12) / largest
    return (rows / scale).round_().to(torch.int8), scale


def largest_weight() -> int:
    """In int8. On x86 without VNNI, sums of two products must fit in 16 bits."""
    return 63 if has_onednn() and not has_vnni() else 127


def has_onednn() -> bool:
    return torch.backends.mkldnn.is_available() and torch.backends.cpu.get_cpu_capability() in ("AVX2", "AVX512")


def has_vnni() -> bool:
    return getattr(torch.cpu, "_is_vnni_supported", bool)()
