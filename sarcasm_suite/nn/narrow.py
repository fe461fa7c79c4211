"""Frozen matrices that stay in the 16 bits in which they were published, which halves a large base's memory.

All arithmetic is as in float32, since a matrix is widened for each product.
"""

import torch.nn.functional as F
from torch import Tensor, nn


class _NarrowLinear(nn.Linear):
    def forward(self, inputs: Tensor) -> Tensor:
        return F.linear(inputs, self.weight.to(inputs.dtype), self.bias)


def widen_all_but_matrices(model: nn.Module, output_layer: nn.Module) -> None:
    """Turn a model's weights to float32, but for the matrices of its linear layers other than ``output_layer``."""
    for layer in model.modules():
        is_narrow = type(layer) is nn.Linear and layer is not output_layer
        if is_narrow:
            layer.__class__ = _NarrowLinear
        for name, weight in layer.named_parameters(recurse=False):
            if not (is_narrow and name == "weight"):
                weight.data = weight.data.float()


def widen(network: nn.Module) -> None:
    """Make every narrow layer a plain one in float32."""
    for layer in network.modules():
        if isinstance(layer, _NarrowLinear):
            layer.float().__class__ = nn.Linear  # type: ignore[assignment]
