"""How an encoder's linear layers are rounded to int8, for ONNX Runtime.

Its own quantisation has one scale for a whole batch, so an answer would depend on the other records, and RoBERTa's few
huge channels leave the others almost no precision. Here:

1. Each input channel loses its mean, which moves into the bias.
2. Part of each channel's size moves into the weights (SmoothQuant: Xiao et al., ICML 2023).
3. Each token gets a scale of its own, as it is read. So nothing is clipped, however unlike the sample a text is.

The means and sizes come from a few of the sample's dialogues. The wide input after an activation function skips the
first two steps, since single tokens stand out there, and not channels.
"""

import random
from collections.abc import Iterable
from typing import NamedTuple

import torch
from torch import Tensor

from sarcasm_suite.nn import TextDescription, Tokenizer, window
from sarcasm_suite.nn.integers import largest_weight, quantise

_SAMPLE_ROWS, _SAMPLE_TOKENS = 10, 24
_BELOW_ZERO = 16  # of the 255 steps, after an activation function whose values are hardly negative
SMALLEST_STEP = 1e-9  # for a token whose channels are all zero


class InputRounding(NamedTuple):
    """A token becomes ``(token - mean) / share``, then a whole number from 0 to 255 in which ``zero`` stands for 0."""

    mean: Tensor
    share: Tensor | None  # None leaves the token as it is, with its mean
    zero: int


class Int8Layer(NamedTuple):
    whole: Tensor  # [input, output]
    steps: Tensor  # [output]
    bias: Tensor  # [output]


def sample_ids(text: TextDescription) -> Tensor:
    """Return [row, token] ids of the sample's dialogues, with and without context, cut to need no padding."""
    from sarcasm_suite.data.sample.dialogues import drafts

    tokenizer = Tokenizer(text)
    room = window(text, _SAMPLE_TOKENS) - len(tokenizer.prefix) - len(tokenizer.suffix)
    rows: list[list[int]] = []
    for turns, *_ in drafts(random.Random(0)):
        first, last = (tokenizer.pieces(str(turn) if len(rows) % 3 else turn.text).ids for turn in turns)
        ids = [*first, *tokenizer.middle, *last] if len(rows) % 2 else [*tokenizer.middle, *first, *last]
        if len(ids) >= room:
            rows.append([*tokenizer.prefix, *ids[:room], *tokenizer.suffix])
        if len(rows) == _SAMPLE_ROWS:
            break
    return torch.tensor(rows)


def plan_inputs(sample: Tensor, follows_activation: bool) -> InputRounding:
    """Choose how a layer's inputs are rounded, from what it gets for the sample."""
    tokens = sample.flatten(0, -2)
    mean = tokens.mean(0)
    if follows_activation:
        return InputRounding(mean, None, _BELOW_ZERO if tokens.min() > -1 else 128)
    sizes = (tokens - mean).abs().amax(0).clamp_min(1e-6)
    return InputRounding(mean, sizes.clamp_min(sizes.median()).sqrt(), 128)


def round_layer(blocks: Iterable[Tensor], bias: Tensor | None, inputs: InputRounding) -> Int8Layer:
    """Round a matrix that comes a few rows at a time. The bias makes the result exact at the mean input."""
    wholes, steps, shifts = [], [], []
    for block in blocks:
        whole, step = quantise(block if inputs.share is None else block * inputs.share, largest_weight())
        lost = block - whole * step if inputs.share is None else block
        wholes.append(whole.T)
        steps.append(step[:, 0])
        shifts.append(lost @ inputs.mean)
    shift = torch.cat(shifts)
    return Int8Layer(torch.cat(wholes, dim=1), torch.cat(steps), shift if bias is None else bias + shift)
