"""YOLOv4's neck (SPP and PANet) and its three-scale head, without class scores."""

import math
from collections.abc import Sequence

import torch
import torch.nn.functional as F
from torch import Tensor, nn

ANCHORS_A_SCALE = 3

_OBJECT_PRIOR = 0.005  # every anchor starts at this objectness, so that the background doesn't swamp the first steps


def _convolution(in_channels: int, channels: int, kernel: int = 1, stride: int = 1) -> nn.Sequential:
    return nn.Sequential(
        nn.Conv2d(in_channels, channels, kernel, stride, kernel // 2, bias=False),
        nn.BatchNorm2d(channels),
        nn.LeakyReLU(0.1, inplace=True),
    )


def _stack(in_channels: int, channels: int, pairs: int) -> nn.Sequential:
    """A 1 × 1 convolution, then pairs of a widening 3 × 3 and a narrowing 1 × 1."""
    layers = [_convolution(in_channels, channels)]
    for _ in range(pairs):
        layers += [_convolution(channels, 2 * channels, 3), _convolution(2 * channels, channels)]
    return nn.Sequential(*layers)


class SPP(nn.Module):
    """Spatial pyramid pooling over 5, 9 and 13 cells, as three 5 × 5 poolings in a row."""

    def forward(self, hidden: Tensor) -> Tensor:
        pooled = [hidden]
        for _ in range(3):
            pooled.append(F.max_pool2d(pooled[-1], 5, 1, 2))
        return torch.cat(pooled, dim=1)


class Neck(nn.Module):
    """YOLOv4's neck: spatial pyramid pooling, and then a path down the scales and one back up (PANet).

    Args:
        channels: The channels of the backbone's three maps, from the fine one to the coarse one.
        width: The fine scale's channels, doubled at each coarser one. YOLOv4's is 128.
    """

    def __init__(self, channels: Sequence[int], width: int) -> None:
        super().__init__()
        self.channels = fine, middle, coarse = width, 2 * width, 4 * width
        self.pyramid = nn.Sequential(_stack(channels[2], coarse, 1), SPP(), _stack(4 * coarse, coarse, 1))
        self.lateral = nn.ModuleList([_convolution(channels[0], fine), _convolution(channels[1], middle)])
        self.narrow = nn.ModuleList([_convolution(middle, fine), _convolution(coarse, middle)])
        self.top_down = nn.ModuleList([_stack(2 * fine, fine, 2), _stack(2 * middle, middle, 2)])
        self.shrink = nn.ModuleList([_convolution(fine, middle, 3, 2), _convolution(middle, coarse, 3, 2)])
        self.bottom_up = nn.ModuleList([_stack(2 * middle, middle, 2), _stack(2 * coarse, coarse, 2)])

    def forward(self, maps: Sequence[Tensor]) -> list[Tensor]:
        levels = [*maps[:2], self.pyramid(maps[2])]
        for scale in (1, 0):
            above = F.interpolate(self.narrow[scale](levels[scale + 1]), scale_factor=2.0)
            levels[scale] = self.top_down[scale](torch.cat([self.lateral[scale](maps[scale]), above], dim=1))
        for scale in (0, 1):
            below = self.shrink[scale](levels[scale])
            levels[scale + 1] = self.bottom_up[scale](torch.cat([below, levels[scale + 1]], dim=1))
        return levels


class Head(nn.Module):
    """YOLO's head, which gives t_x, t_y, t_w, t_h and an objectness logit for three anchors in each cell.

    Args:
        channels: The channels of the neck's three maps.
    """

    def __init__(self, channels: Sequence[int]) -> None:
        super().__init__()
        self.scales = nn.ModuleList()
        for own in channels:
            output = nn.Conv2d(2 * own, ANCHORS_A_SCALE * 5, 1)
            assert output.bias is not None
            nn.init.normal_(output.weight, std=0.01)
            nn.init.zeros_(output.bias)
            nn.init.constant_(output.bias[4::5], math.log(_OBJECT_PRIOR / (1 - _OBJECT_PRIOR)))
            self.scales.append(nn.Sequential(_convolution(own, 2 * own, 3), output))

    def forward(self, levels: Sequence[Tensor]) -> Tensor:
        """[batch, anchor, 5], with anchors in the order of scale, row, column and size."""
        outputs = [scale(level).permute(0, 2, 3, 1) for scale, level in zip(self.scales, levels, strict=True)]
        return torch.cat([output.reshape(len(output), -1, 5) for output in outputs], dim=1)
