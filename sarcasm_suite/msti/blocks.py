"""The converters and the cross-modality encoder of the MSTI paper (sections 3.3 to 3.5 and 4.6)."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import torch
import torch.nn.functional as F
from torch import Tensor, nn

GRID = 5
VISUAL_TOKENS = 3 * GRID * GRID

# Table 1, from the fine scale to the coarse one: each convolution's (kernel, stride).
_CONVOLUTIONS = (((5, 4), (3, 2)), ((3, 2), (3, 2)), ((3, 2),))


class B2M(nn.Module):
    """Backbone to MCE (table 1): strided convolutions and max pooling bring each scale to 5 × 5 × width.

    At 608 px the pooling is the paper's 2 × 2. At other sizes it adapts, so that there are always 75 tokens.

    Args:
        channels: The channels of the backbone's three maps, from the fine one to the coarse one.
        width: The MCE's width.
    """

    def __init__(self, channels: Sequence[int], width: int) -> None:
        super().__init__()
        self.scales = nn.ModuleList()
        for own, convolutions in zip(channels, _CONVOLUTIONS, strict=True):
            layers: list[nn.Module] = []
            for index, (kernel, stride) in enumerate(convolutions):
                convolution = nn.Conv2d(width if index else own, width, kernel, stride, kernel // 2, bias=False)
                layers += [convolution, nn.BatchNorm2d(width), nn.ReLU(inplace=True)]
            self.scales.append(nn.Sequential(*layers, _MaxPool()))

    def forward(self, maps: Sequence[Tensor]) -> Tensor:
        """Three [batch, channel, row, column] maps to [batch, 75, width]."""
        return torch.cat([scale(each).flatten(2).mT for scale, each in zip(self.scales, maps, strict=True)], dim=1)


class _MaxPool(nn.Module):
    """``AdaptiveMaxPool2d(GRID)``, which on Apple's MPS is wrong where the grid doesn't divide the side."""

    def forward(self, hidden: Tensor) -> Tensor:
        for axis in (2, 3):
            cells = (hidden.narrow(axis, *cell).amax(axis) for cell in _cells(hidden.shape[axis], GRID))
            hidden = torch.stack(list(cells), axis)
        return hidden


def _cells(side: int, number: int) -> list[tuple[int, int]]:
    """The start and length of each cell of an adaptive pooling."""
    starts, ends = ([n * side // number for n in range(number)], [-(-n * side // number) for n in range(1, number + 1)])
    return [(start, end - start) for start, end in zip(starts, ends, strict=True)]


class M2N(nn.Module):
    """MCE to neck (table 1): upsampling and transposed convolutions undo B2M's shapes.

    Args:
        channels: The channels of the backbone's three maps, from the fine one to the coarse one.
        width: The MCE's width.
        gain: The size of its output at the start.
        averaging: Under 288 px a scale has fewer than 5 × 5 places, and this averages its tokens into them.
            Otherwise some are ignored, as in models of revision 1.
    """

    def __init__(self, channels: Sequence[int], width: int, gain: float = 1.0, averaging: bool = True) -> None:
        super().__init__()
        self.averaging = averaging
        self.scales = nn.ModuleList(
            nn.ModuleList(
                _Expand(width, width if index else own, kernel, stride, 1.0 if index else gain)
                for index, (kernel, stride) in reversed(list(enumerate(convolutions)))
            )
            for own, convolutions in zip(channels, _CONVOLUTIONS, strict=True)
        )

    def forward(self, tokens: Tensor, sides: Sequence[int]) -> list[Tensor]:
        """[batch, 75, width] to three [batch, channel, side, side] maps."""
        maps = []
        for layers, convolutions, part, side in zip(self.scales, _CONVOLUTIONS, tokens.chunk(3, 1), sides, strict=True):
            steps = [side]  # the sides that B2M went through
            for _, stride in convolutions:
                steps.append((steps[-1] - 1) // stride + 1)
            hidden, places = part.mT.unflatten(2, (GRID, GRID)), steps.pop()
            for axis in (2, 3) if self.averaging and places < GRID else ():
                hidden = torch.stack([hidden.narrow(axis, *cell).mean(axis) for cell in _cells(GRID, places)], axis)
            hidden = F.interpolate(hidden, size=places, mode="nearest-exact")
            for layer in layers.children():
                hidden = layer(hidden, steps.pop())
            maps.append(hidden)
        return maps


class _Expand(nn.Module):
    def __init__(self, in_channels: int, channels: int, kernel: int, stride: int, gain: float) -> None:
        super().__init__()
        self.convolution = nn.ConvTranspose2d(in_channels, channels, kernel, stride, kernel // 2, bias=False)
        self.norm = nn.BatchNorm2d(channels)
        nn.init.constant_(self.norm.weight, gain)

    def forward(self, hidden: Tensor, side: int) -> Tensor:
        return F.relu(self.norm(self.convolution(hidden, output_size=[side, side])))


class FiLM(nn.Module):
    """Feature-wise linear modulation (Perez et al., AAAI 2018) by the mean word. It starts as the identity."""

    def __init__(self, channels: Sequence[int], width: int) -> None:
        super().__init__()
        self.scales = nn.ModuleList(nn.Linear(width, 2 * own) for own in channels)
        for weight in self.parameters():
            nn.init.zeros_(weight)

    def forward(self, maps: Sequence[Tensor], words: Tensor, mask: Tensor) -> list[Tensor]:
        text = (words * mask[..., None]).sum(1) / mask.sum(1, keepdim=True)
        changes = (scale(text)[..., None, None].chunk(2, dim=1) for scale in self.scales)
        return [each * (1 + gain) + shift for each, (gain, shift) in zip(maps, changes, strict=True)]


class Attention(NamedTuple):
    """Where each modality looks at the other, in the MCE's last layer."""

    text_to_image: Tensor  # equation 8: [batch, 5, 5]
    image_to_text: Tensor  # equation 9: [batch, word]


class MCE(nn.Module):
    """The multi-scale cross-modality encoder: a Transformer encoder over the words and visual tokens (equation 2).

    Args:
        width: The features of a token.
        heads: Attention heads, which must divide ``width``.
        layers: The encoder's depth.
        dropout: Its dropout.
    """

    def __init__(self, width: int, heads: int, layers: int, dropout: float) -> None:
        super().__init__()
        self.layers = nn.ModuleList(
            nn.TransformerEncoderLayer(width, heads, 4 * width, dropout, batch_first=True) for _ in range(layers)
        )

    def forward(self, tokens: Tensor, mask: Tensor) -> Tensor:
        """[batch, token, width], attending only to the tokens that ``mask`` marks."""
        for layer in self.layers:
            tokens = layer(tokens, src_key_padding_mask=~mask)
        return tokens

    def attention(self, tokens: Tensor, mask: Tensor) -> Attention:
        """The maps for a sequence of words followed by the 75 visual tokens."""
        words = tokens.shape[1] - VISUAL_TOKENS
        crossing = self.crossing(tokens, mask, words)
        return Attention(crossing[:, words:].unflatten(1, (3, GRID, GRID)).mean(1), crossing[:, :words] / 3)

    def crossing(self, tokens: Tensor, mask: Tensor, words: int) -> Tensor:
        """[batch, token]: the share of each token's attention, in the last layer, that goes to the other modality.

        It attends to values that are 1 for a visual token, so no [token, token] table of weights is ever held.
        """
        *earlier, last = self.layers
        for layer in earlier:
            tokens = layer(tokens, src_key_padding_mask=~mask)
        own: Any = last.self_attn
        projected = F.linear(tokens, own.in_proj_weight, own.in_proj_bias).float()
        query, key, _ = projected.unflatten(2, (3, own.num_heads, -1)).permute(2, 0, 3, 1, 4)
        is_visual = torch.arange(tokens.shape[1], device=tokens.device) >= words
        values = is_visual[:, None].expand_as(key).float()
        with torch.autocast(tokens.device.type, enabled=False):
            on_visual = F.scaled_dot_product_attention(query, key, values, mask[:, None, None])[..., 0].mean(1)
        return torch.where(is_visual, 1 - on_visual, on_visual)
