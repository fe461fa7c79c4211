"""The blocks of the MOSES paper, each a plain module."""

import math
from contextvars import ContextVar

import torch
import torch.nn.functional as F
from torch import Tensor, nn

NEARLY_SHUT = -4.0  # a gate's first bias: σ(-4) = 0.018, so fusion starts close to the identity

# While this thread has set a list here, each GIF adds itself and its gate's opening to it.
OPENINGS: ContextVar[list[tuple[nn.Module, Tensor]]] = ContextVar("openings")


def attend(query: Tensor, key: Tensor, value: Tensor, mask: Tensor) -> Tensor:
    """Single-head scaled dot-product attention over the [batch, token] positions that ``mask`` marks."""
    scores = (query @ key.mT) / math.sqrt(query.shape[-1])
    return scores.masked_fill(~mask[:, None], -math.inf).softmax(-1) @ value


class MCA2(nn.Module):
    """Multimodal context-aware attention (equations 1 to 3).

    The primary modality gives queries, keys and values. The context is mixed into the keys and values, by as much
    as a learned λ for each position allows.

    Args:
        primary_width: The primary modality's features.
        context_width: The context's features.
        width: Those of the queries, keys, values and result.
    """

    def __init__(self, primary_width: int, context_width: int, width: int) -> None:
        super().__init__()
        self.qkv = nn.Linear(primary_width, 3 * width, bias=False)  # W_q, W_k, W_v
        self.context = nn.Linear(context_width, 2 * width, bias=False)  # U_k, U_v
        self.key_gate = nn.Linear(2 * width, 1, bias=False)  # W_k1 beside W_k2
        self.value_gate = nn.Linear(2 * width, 1, bias=False)  # W_v1 beside W_v2

    def forward(self, primary: Tensor, context: Tensor, mask: Tensor) -> Tensor:
        """[batch, token, width], from two [batch, token, ·] sequences and the mask of real tokens."""
        query, key, value = self.qkv(primary).chunk(3, dim=-1)
        context_key, context_value = self.context(context).chunk(2, dim=-1)
        key = torch.lerp(key, context_key, self.key_gate(torch.cat([key, context_key], -1)).sigmoid())
        value = torch.lerp(value, context_value, self.value_gate(torch.cat([value, context_value], -1)).sigmoid())
        return attend(query, key, value, mask)


class Gate(nn.Linear):
    """σ(xW + b), starting at about σ(``bias``) whatever x is."""

    def __init__(self, in_width: int, width: int, bias: float = NEARLY_SHUT) -> None:
        super().__init__(in_width, width)
        nn.init.normal_(self.weight, std=0.1 / math.sqrt(in_width))
        nn.init.constant_(self.bias, bias)

    def forward(self, input: Tensor) -> Tensor:
        return super().forward(input).float().sigmoid()  # bf16 is too coarse for a gate near 1


class GIF(nn.Module):
    """Global information fusion: g = σ([H ⊕ H_m]W + b) (equation 4), and H + g ⊙ H_m (equation 5).

    Args:
        width: The features of the text, and of what is fused into it.
    """

    def __init__(self, width: int) -> None:
        super().__init__()
        self.gate = Gate(2 * width, width)

    def term(self, text: Tensor, other: Tensor, present: Tensor) -> Tensor:
        """g ⊙ H_m, and zero where ``present``, [batch, 1] or [batch, token], is false."""
        opening = self.gate(torch.cat([text.to(other.dtype), other], -1))
        OPENINGS.get([]).append((self, opening))
        return opening * (other * present[..., None])

    def forward(self, text: Tensor, other: Tensor, present: Tensor) -> Tensor:
        return text + self.term(text, other, present)


class Standardise(nn.Module):
    """Scales features by the training split's statistics, which are stored with the weights."""

    mean: Tensor
    std: Tensor

    def __init__(self, width: int) -> None:
        super().__init__()
        self.register_buffer("mean", torch.zeros(width))
        self.register_buffer("std", torch.ones(width))

    def forward(self, features: Tensor) -> Tensor:
        return (features - self.mean) / self.std


class ModalityEncoder(nn.Module):
    """A Transformer over a clip's frames.

    Args:
        features: The features of a frame.
        width: What they are projected to first. None keeps their own width.
        layers: The Transformer's depth.
        heads: Its attention heads, reduced to a number that divides the width.
        dropout: Its dropout.
    """

    def __init__(self, features: int, width: int | None, layers: int, heads: int, dropout: float) -> None:
        super().__init__()
        self.width = width or features
        self.project = nn.Linear(features, width) if width else nn.Identity()
        heads = math.gcd(heads, self.width)
        inner = min(4 * self.width, 2048)
        self.layers = nn.ModuleList(
            nn.TransformerEncoderLayer(self.width, heads, inner, dropout, batch_first=True) for _ in range(layers)
        )

    def forward(self, frames: Tensor, mask: Tensor) -> Tensor:
        """[batch, frame, self.width] from [batch, frame, feature] and the mask of real frames."""
        hidden = self.project(frames) + _sinusoids(frames.shape[1], self.width, frames.device)
        for layer in self.layers:
            hidden = layer(hidden, src_key_padding_mask=~mask)
        return hidden


def align(frames: Tensor, frame_mask: Tensor, token_mask: Tensor) -> Tensor:
    """Bring each clip to its own dialogue's length: [batch, frame, ·] to [batch, token, ·].

    Frames and tokens each divide the same stretch evenly, and a token takes the mean of what it overlaps.
    """
    scale = (token_mask.sum(1) / frame_mask.sum(1))[:, None, None]  # tokens a frame
    token = torch.arange(token_mask.shape[1], device=frames.device)[:, None]
    frame = torch.arange(frame_mask.shape[1], device=frames.device)
    overlap = F.relu(torch.minimum(token + 1, (frame + 1) * scale) - torch.maximum(token, frame * scale))
    weights = overlap * frame_mask[:, None] * token_mask[..., None]  # [batch, token, frame]
    return weights.to(frames.dtype) @ frames.masked_fill(~frame_mask[..., None], 0)


def _sinusoids(length: int, width: int, device: torch.device) -> Tensor:
    channel = torch.arange(width, device=device)
    angles = torch.arange(length, device=device)[:, None] / 10_000 ** (channel // 2 * 2 / width)
    return torch.where(channel % 2 == 0, angles.sin(), angles.cos())
