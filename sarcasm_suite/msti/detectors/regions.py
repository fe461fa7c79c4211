"""A detector that can read: it chooses among proposed regions, and adjusts their edges."""

import math
from typing import NamedTuple

import torch
import torch.nn.functional as F
from torch import Tensor, nn
from torchvision import ops

from sarcasm_suite.msti.detectors.anchors import LOWEST_SCORE, MOST_BOXES, paired_iou
from sarcasm_suite.msti.options import MSTIOptions
from sarcasm_suite.msti.regions import FACTS, Regions

_PRIOR = 0.01
_SOFT_FROM, _SOFT_TO = 0.35, 0.65  # the IoUs between which a region's wanted score rises from 0 to 1
_ADJUSTED_FROM = 0.3  # a region that overlaps a gold box this much learns to move onto it
_REACH = 0.5  # the furthest that an edge moves, as a share of the region's side


class Scored(NamedTuple):
    logits: Tensor  # [picture, region]
    corners: Tensor  # [picture, region, 4], adjusted
    mask: Tensor  # [picture, region]


class RegionTokens(nn.Module):
    """A region's token: its place, its look, and its first, last, neighbouring and mean word."""

    def __init__(self, features: int, width: int, reads: bool, dropout: float) -> None:
        super().__init__()
        self.facts = nn.Sequential(nn.Linear(FACTS, width), nn.GELU(), nn.Linear(width, width))
        self.looks = nn.Sequential(nn.LayerNorm(features), nn.Dropout(dropout), nn.Linear(features, width))
        self.words = nn.Sequential(nn.Dropout(dropout), nn.Linear(5 * width, width, bias=False)) if reads else None
        self.norm = nn.LayerNorm(width)

    def forward(self, regions: Regions, words: Tensor) -> Tensor:
        """[picture, region, width], from the picture's words as [picture, picture word, width]."""
        tokens = self.facts(regions.facts)
        tokens = tokens + F.pad(self.looks(regions.looks), (0, 0, 0, tokens.shape[1] - regions.looks.shape[1]))
        if self.words is not None and regions.words.shape[2]:
            holds = regions.words
            first, last = holds & (holds.cumsum(2) == 1), holds & (holds.flip(2).cumsum(2).flip(2) == 1)
            picks = (first, last, F.pad(first, (-1, 1)), F.pad(last, (1, -1)), holds / holds.sum(2, True).clamp_min(1))
            tokens = tokens + self.words(torch.cat([pick.to(words.dtype) @ words for pick in picks], dim=2))
        return self.norm(tokens)


class RegionScorer(nn.Module):
    """With ``region_iou`` it is the binary classifier of the paper's section 4.3, and moves no edge."""

    def __init__(self, options: MSTIOptions, width: int) -> None:
        super().__init__()
        self.options = options
        self.hidden = nn.Sequential(nn.Linear(width + FACTS, width), nn.GELU(), nn.Dropout(options.dropout))
        self.output = nn.Linear(width, 1 if options.region_iou else 5)
        nn.init.normal_(self.output.weight, std=0.01)
        nn.init.zeros_(self.output.bias)
        nn.init.constant_(self.output.bias[0], math.log(_PRIOR / (1 - _PRIOR)))

    def forward(self, tokens: Tensor, regions: Regions) -> Scored:
        raw, corners = self.output(self.hidden(torch.cat([tokens, regions.facts], dim=2))).float(), regions.corners
        if not self.options.region_iou:
            sides = (corners[..., 2:] - corners[..., :2]).repeat(1, 1, 2)
            corners = corners + _REACH * (raw[..., 1:] / 4).tanh() * sides
        return Scored(raw[..., 0], corners, regions.mask)

    def loss(self, raw: Scored, rows: Tensor, corners: Tensor, mask: Tensor) -> Tensor:
        logits, ours, real = (each[rows] for each in raw)
        corners, mask = F.pad(corners[rows], (0, 0, 0, 1)), F.pad(mask[rows], (0, 1))  # a picture may have no box
        overlaps = paired_iou(ours.detach()[:, :, None], corners[:, None]) * mask[:, None] * real[..., None]
        overlap, nearest = overlaps.max(2)
        wanted = ((overlap - _SOFT_FROM) / (_SOFT_TO - _SOFT_FROM)).clamp(0, 1)
        if self.options.region_iou:
            wanted = (overlap > self.options.region_iou).float()
        loss = F.binary_cross_entropy_with_logits(logits[real], wanted[real], reduction="sum") / 3
        if not self.options.region_iou and (near := overlap > _ADJUSTED_FROM).any():
            gold = corners.gather(1, nearest[..., None].expand(-1, -1, 4))
            misses = ops.generalized_box_iou_loss(ours[near], gold[near], eps=1e-9)
            loss = loss + (misses / near.sum(1, keepdim=True).expand_as(near)[near]).sum()
        return loss / len(logits)

    def detect(self, raw: Scored) -> list[Tensor]:
        """Each box has a sixth value: the index of its region."""
        found = []
        for logits, corners, real in zip(*raw, strict=True):
            scores, corners = logits.sigmoid(), corners.clamp(0, 1)
            (index,) = (real & (scores >= LOWEST_SCORE) & (ops.box_area(corners) > 0)).nonzero().T
            scores, corners = scores[index], corners[index]
            kept = ops.nms(corners, scores, self.options.nms_iou)[:MOST_BOXES]
            found.append(torch.column_stack([corners, scores, index])[kept])
        return found
