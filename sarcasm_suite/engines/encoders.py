"""A text encoder in ONNX Runtime, with its linear layers in int8."""

import logging
import random
import warnings
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import NamedTuple, cast

import torch
from torch import Tensor, nn
from transformers import PretrainedConfig, PreTrainedModel
from transformers.modeling_outputs import BaseModelOutput

from sarcasm_suite.nn import Tokenizer
from sarcasm_suite.nn.integers import largest_weight, quantise

FILE = "encoder.onnx"

_SHOWN, _HEADROOM = 96, 1.2  # dialogues from which ranges are taken, and the factor by which those are widened
_BELOW_ZERO = 16  # of the 255 steps, after an activation function whose values are hardly negative


class _Seen(NamedTuple):
    """For each input channel of a linear layer."""

    low: Tensor
    high: Tensor
    total: Tensor
    tokens: int


def write_onnx(network: nn.Module, inputs: Sequence[str], output: str, path: Path) -> None:
    """Export a network that takes a [batch, token] tensor of whole numbers for each of ``inputs``."""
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
def convert(encoder: PreTrainedModel, tokenizer: Tokenizer, longest: int, folder: Path) -> None:
    """``encoder`` is of no other use afterwards."""
    for name, seen in _inputs(encoder, tokenizer, longest).items():
        encoder.set_submodule(name, _Int8Linear(cast(nn.Linear, encoder.get_submodule(name)), seen))
    encoder.set_attn_implementation("eager")
    write_onnx(_Vectors(encoder), ("ids", "mask"), "vectors", folder / FILE)


def _inputs(encoder: nn.Module, tokenizer: Tokenizer, longest: int) -> dict[str, _Seen]:
    """What each linear layer gets from the sample's dialogues."""
    from sarcasm_suite.data.sample.dialogues import drafts

    found: dict[str, _Seen] = {}

    def note(name: str, _layer: nn.Module, inputs: tuple[Tensor]) -> None:
        rows = inputs[0].flatten(0, -2)
        low, high, total, tokens = found.get(name, (rows[0], rows[0], 0, 0))
        low, high = low.minimum(rows.amin(0)), high.maximum(rows.amax(0))
        found[name] = _Seen(low, high, total + rows.sum(0), tokens + len(rows))

    for name, layer in encoder.named_modules():
        if type(layer) is nn.Linear:
            layer.register_forward_pre_hook(partial(note, name))
    for number, (turns, *_) in enumerate(drafts(random.Random(0))[:_SHOWN]):
        first, last = (tokenizer.pieces(str(turn) if number % 2 else turn.text).ids for turn in turns)
        before = [[], tokenizer.middle, [*first, *tokenizer.middle]][number % 3]
        encoder(input_ids=torch.tensor([[*tokenizer.prefix, *before, *last, *tokenizer.suffix][:longest]]))
    return found


class OnnxEncoder(nn.Module):
    """Answers as the transformers model that it was converted from."""

    def __init__(self, folder: Path, config: PretrainedConfig) -> None:
        import onnxruntime

        super().__init__()
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads, options.log_severity_level = torch.get_num_threads(), 3
        options.add_session_config_entry("session.force_spinning_stop", "1")  # the next model needs the cores
        options.enable_mem_pattern = False  # it keeps a plan for every shape that it has seen
        self.config = config
        slower = ["SkipLayerNormFusion"]  # than the two operators that it replaces
        self.session = onnxruntime.InferenceSession(
            folder / FILE, options, ["CPUExecutionProvider"], disabled_optimizers=slower
        )

    def forward(self, input_ids: Tensor, attention_mask: Tensor) -> BaseModelOutput:
        (vectors,) = self.session.run(None, {"ids": input_ids.numpy(), "mask": attention_mask.long().numpy()})
        return BaseModelOutput(torch.from_numpy(vectors))


class _Vectors(nn.Module):
    def __init__(self, encoder: nn.Module) -> None:
        super().__init__()
        self.encoder = encoder

    def forward(self, ids: Tensor, mask: Tensor) -> Tensor:
        return self.encoder(input_ids=ids, attention_mask=mask).last_hidden_state


class _Int8Linear(nn.Module):
    """For export only. ONNX Runtime's own quantisation has one scale for a whole batch, so an answer would depend on
    the other records, and RoBERTa's few huge channels leave the others almost no precision.

    Here part of each channel's size moves into the weights (SmoothQuant: Xiao et al., ICML 2023), and the scale is
    fixed. Only after the activation function, where single tokens stand out, has each token a scale of its own.
    The bias makes up for the weights' rounding, at the mean input. The inputs aren't centred on that mean, since the
    narrower range would clip texts that are unlike the sample.
    """

    def __init__(self, layer: nn.Linear, seen: _Seen) -> None:
        super().__init__()
        self.by_token, (low, high, total, tokens) = layer.in_features > layer.out_features, seen
        sizes = torch.maximum(high, -low).clamp_min(1e-6)
        share = torch.ones_like(sizes) if self.by_token else sizes.clamp_min(sizes.median()).sqrt()
        least, most = _HEADROOM * (low / share).min().clamp_max(-1e-6), _HEADROOM * (high / share).max().clamp_min(0)
        if self.by_token:
            step, zero = torch.tensor(1.0), torch.tensor(_BELOW_ZERO if least > -1 else 128)
            self.smallest_scale, self.steps = float(-least / zero), 255 - int(zero)
        else:
            step, zero = (most - least) / 255, 255 * least / (least - most)
        whole, scales = quantise(layer.weight * share, largest_weight())
        self.whole, self.scales = nn.Buffer(whole.T.contiguous()), nn.Buffer(scales[:, 0])
        self.step, self.zero = nn.Buffer(step), nn.Buffer(zero.round().to(torch.uint8))
        self.shrink, mean = nn.Buffer(1 / share), total / tokens
        self.bias = nn.Buffer(layer.forward(mean) - (whole * scales) @ (mean / share))

    def forward(self, inputs: Tensor) -> Tensor:
        if not self.by_token:
            return self._product(inputs * self.shrink, self.bias)
        scale = (inputs.amax(-1, keepdim=True) / self.steps).clamp_min(self.smallest_scale)
        return self._product(inputs / scale, None) * scale + self.bias

    def _product(self, inputs: Tensor, bias: Tensor | None) -> Tensor:
        operator, shape = torch.onnx.ops.symbolic, (*inputs.shape[:-1], len(self.scales))
        rows = operator("QuantizeLinear", (inputs, self.step, self.zero), dtype=torch.uint8, shape=inputs.shape)
        factors = (rows, self.whole, self.step, self.scales, self.zero, None, bias)
        return operator("com.microsoft::MatMulIntegerToFloat", factors, dtype=torch.float32, shape=shape, version=1)
