"""ONNX by tracing a torch network. That suits any architecture, and takes up to a minute."""

import logging
import warnings
from collections import defaultdict
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import cast

import torch
from torch import Tensor, nn
from transformers import PreTrainedModel

from sarcasm_suite._utils.extras import require
from sarcasm_suite.engines.rounding import SMALLEST_STEP, plan_inputs, round_layer


def write_onnx(network: nn.Module, inputs: Sequence[str], output: str, path: Path) -> None:
    """Export a network that takes a [batch, token] tensor of whole numbers for each of ``inputs``."""
    require("engines", "onnxscript")
    shape = {0: "batch", 1: "token"}
    example = tuple(torch.ones(2, 5, dtype=torch.long) for _ in inputs)
    logging.getLogger("torch.onnx").setLevel(logging.ERROR)
    with warnings.catch_warnings(action="ignore"):  # about the exporter's own insides
        torch.onnx.export(
            network.eval(),
            example,
            path,
            input_names=list(inputs),
            output_names=[output],
            dynamic_shapes=[shape] * len(inputs),
            verbose=False,
        )


@torch.no_grad()
def write_encoder(encoder: PreTrainedModel, sample_ids: Tensor, path: Path) -> None:
    """Write an encoder with its linear layers in int8. ``encoder`` is of no other use afterwards."""
    for name, sample in _inputs(encoder, sample_ids).items():
        encoder.set_submodule(name, _Int8Linear(cast(nn.Linear, encoder.get_submodule(name)), sample))
    encoder.set_attn_implementation("eager")
    write_onnx(_Vectors(encoder), ("ids", "mask"), "vectors", path)


def _inputs(encoder: nn.Module, sample_ids: Tensor) -> dict[str, Tensor]:
    """Return the [token, channel] inputs of each linear layer. A layer that is shared is called several times."""
    found: dict[str, list[Tensor]] = defaultdict(list)

    def note(name: str, _layer: nn.Module, inputs: tuple[Tensor]) -> None:
        found[name].append(inputs[0].flatten(0, -2))

    for name, layer in encoder.named_modules():
        if type(layer) is nn.Linear:
            layer.register_forward_pre_hook(partial(note, name))
    encoder(input_ids=sample_ids)
    return {name: torch.cat(calls) for name, calls in found.items()}


class _Vectors(nn.Module):
    def __init__(self, encoder: nn.Module) -> None:
        super().__init__()
        self.encoder = encoder

    def forward(self, ids: Tensor, mask: Tensor) -> Tensor:
        return self.encoder(input_ids=ids, attention_mask=mask).last_hidden_state


class _Int8Linear(nn.Module):
    """A linear layer as ``rounding.py`` describes it. It can only be exported."""

    def __init__(self, layer: nn.Linear, sample: Tensor) -> None:
        super().__init__()
        plan = plan_inputs(sample, follows_activation=layer.in_features > layer.out_features)
        self.whole, self.steps, self.bias = map(nn.Buffer, round_layer([layer.weight], layer.bias, plan))
        self.mean, self.share = nn.Buffer(plan.mean), None if plan.share is None else nn.Buffer(plan.share)
        self.one, self.zero = nn.Buffer(torch.tensor(1.0)), nn.Buffer(torch.tensor(plan.zero, dtype=torch.uint8))
        self.above, self.below = 255 - plan.zero, -plan.zero

    def forward(self, tokens: Tensor) -> Tensor:
        if self.share is not None:
            tokens = (tokens - self.mean) / self.share
        upwards, downwards = tokens.amax(-1, keepdim=True) / self.above, tokens.amin(-1, keepdim=True) / self.below
        step = upwards.maximum(downwards).clamp_min(SMALLEST_STEP)
        operator, shape = torch.onnx.ops.symbolic, (*tokens.shape[:-1], len(self.steps))
        whole = operator("QuantizeLinear", (tokens / step, self.one, self.zero), dtype=torch.uint8, shape=tokens.shape)
        factors = (whole, self.whole, self.one, self.steps, self.zero)
        product = operator("com.microsoft::MatMulIntegerToFloat", factors, dtype=torch.float32, shape=shape, version=1)
        return product * step + self.bias
