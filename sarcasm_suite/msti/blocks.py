"""The converters and the cross-modality encoder of the MSTI paper (sections 3.3 to 3.5 and 4.6)."""

from collections.abc import Sequence
from typing import NamedTuple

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
    """

    def __init__(self, channels: Sequence[int], width: int) -> None:
        super().__init__()
        self.scales = nn.ModuleList()
        for own, convolutions in zip(channels, _CONVOLUTIONS, strict=True):
            layers: list[nn.Module] = []
            for index, (kernel, stride) in enumerate(convolutions):
                convolution = nn.Conv2d(width if index else own, width, kernel, stride, kernel // 2, bias=False)
                layers += [convolution, nn.BatchNorm2d(width), nn.ReLU(inplace=True)]
            self.scales.append(nn.Sequential(*layers, nn.AdaptiveMaxPool2d(GRID)))

    def forward(self, maps: Sequence[Tensor]) -> Tensor:
        """Three [batch, channel, row, column] maps to [batch, 75, width]."""
        return torch.cat([scale(each).flatten(2).mT for scale, each in zip(self.scales, maps, strict=True)], dim=1)


class M2N(nn.Module):
    """MCE to neck (table 1): upsampling and transposed convolutions undo B2M's shapes.

    ``gain`` is the size of its output at the start.
    """

    def __init__(self, channels: Sequence[int], width: int, gain: float = 1.0) -> None:
        super().__init__()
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
            hidden = F.interpolate(part.mT.unflatten(2, (GRID, GRID)), size=steps.pop(), mode="nearest-exact")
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
    """The multi-scale cross-modality encoder: a Transformer encoder over the words and visual tokens (equation 2)."""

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
        *earlier, last = self.layers
        for layer in earlier:
            tokens = layer(tokens, src_key_padding_mask=~mask)
        _, weights = last.get_submodule("self_attn")(tokens, tokens, tokens, key_padding_mask=~mask)  # mean of heads
        words = tokens.shape[1] - VISUAL_TOKENS
        on_blocks = weights[:, words:, :words].sum(-1).unflatten(1, (3, GRID, GRID)).mean(1)
        return Attention(on_blocks, weights[:, :words, words:].sum(-1) / 3)
