"""Training with the frozen linear layers in 8-bit integers, forwards and backwards. The adapters stay in float32.

On a CPU without bfloat16, nearly all the time of LoRA training goes to products with weights that never change.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache, partial
from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from sarcasm_suite.nn.adapters import is_adapted
from sarcasm_suite.nn.integers import largest_weight, quantise


class FrozenInt8:
    """Keeps each frozen layer's integer weights from one step to the next."""

    def __init__(self) -> None:
        self._products: dict[tuple[nn.Module, bool], _Product] = {}

    @contextmanager
    def applied_to(self, network: nn.Module) -> Iterator[None]:
        layers = [
            layer
            for layer in network.modules()
            if is_adapted(layer) or (isinstance(layer, nn.Linear) and not layer.weight.requires_grad)
        ]
        for layer in layers:
            vars(layer)["forward"] = partial(self._forward, layer)
        try:
            yield
        finally:
            for layer in layers:
                del layer.forward

    def _forward(self, layer: Any, inputs: Tensor) -> Tensor:
        rows = inputs.flatten(0, -2)
        down, up = rows.new_empty(0, layer.in_features), rows.new_empty(layer.out_features, 0)
        if is_adapted(layer):
            down, up = layer.lora_A["default"].weight * layer.scaling["default"], layer.lora_B["default"].weight
        outputs = _AdaptedLinear.apply(rows, down, up, partial(self._product, layer))
        return outputs.unflatten(0, inputs.shape[:-1])

    def _product(self, layer: nn.Linear, sample: Tensor, backwards: bool) -> "_Product":
        if (layer, backwards) not in self._products:
            weight = layer.weight.detach().float()
            # Gradients change in size as the model learns, so they have no lasting centre.
            self._products[layer, backwards] = (
                _Product(weight.T, None, torch.zeros_like(sample[0]), sample)
                if backwards
                else _Product(weight, layer.bias, sample.mean(0), sample)
            )
        return self._products[layer, backwards]


class _Product:
    """A linear map in integers. A transformer has a few channels that are far larger than the rest, and they would
    leave the others no bits. So their ``centre`` moves into the bias, and half of the excess that is left in ``sample``
    moves into the matrix (SmoothQuant, Xiao et al., ICML 2023)."""

    def __init__(self, matrix: Tensor, bias: Tensor | None, centre: Tensor, sample: Tensor) -> None:
        peaks = (sample - centre).abs().amax(0)
        self.centre, self.damping = centre, (peaks / peaks.mean().clamp_min(1e-30)).clamp_min(1).rsqrt()
        whole, scales = quantise((matrix / self.damping).contiguous(), largest_weight())
        self.packed = torch.ops.onednn.qlinear_prepack(whole, list(sample.shape))
        self.scales, self.zeros = scales.flatten(), torch.zeros(len(matrix), dtype=torch.long)
        self.offsets = torch.stack([whole.sum(1) * self.scales, F.linear(centre, matrix, bias)])

    def __call__(self, rows: Tensor, left: Tensor, right: Tensor) -> Tensor:
        """The mapped rows, plus ``left @ right``."""
        whole, step, low = _compiled()(rows.detach(), self.centre, self.damping)
        product = torch.ops.onednn.qlinear_pointwise(
            whole, 1.0, 0, self.packed, self.scales, self.zeros, None, 1.0, 0, torch.float32, "none", [], ""
        )
        left = torch.cat([left, low, torch.ones_like(low)], dim=1)
        return product.mul_(step).addmm_(left, torch.cat([right, self.offsets]))


def _as_bytes(rows: Tensor, centre: Tensor, damping: Tensor) -> tuple[Tensor, Tensor, Tensor]:
    rows = (rows - centre) * damping
    low = rows.amin(1, keepdim=True)
    step = (rows.amax(1, keepdim=True) - low).clamp_min(1e-12) / 255
    return ((rows - low) * (1 / step)).round().to(torch.uint8), step, low


@cache
def _compiled() -> Callable[..., tuple[Tensor, Tensor, Tensor]]:
    """Uncompiled, its eight passes over memory take as long as the product."""
    return torch.compile(_as_bytes, dynamic=True)


class _AdaptedLinear(torch.autograd.Function):
    """x Wᵀ + b + x Aᵀ Bᵀ, where W and b are frozen."""

    @staticmethod
    def forward(ctx: Any, rows: Tensor, down: Tensor, up: Tensor, product: Callable[..., _Product]) -> Tensor:
        narrow = rows @ down.T
        ctx.product = product
        ctx.save_for_backward(rows, narrow, down, up)
        return product(rows, backwards=False)(rows, narrow, up.T)

    @staticmethod
    def backward(ctx: Any, *gradients: Tensor) -> tuple[Tensor | None, ...]:
        rows, narrow, down, up = ctx.saved_tensors
        gradient = gradients[0].contiguous()
        of_narrow, of_rows = gradient @ up, None
        if ctx.needs_input_grad[0]:
            of_rows = ctx.product(gradient, backwards=True)(gradient, of_narrow, down)
        return of_rows, of_narrow.T @ rows, (narrow.T @ gradient).T, None
