"""Anchors: box coding, assignment, the detection loss and NMS. Boxes are corners, as shares of the picture."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

import torch
import torch.nn.functional as F
from torch import Tensor, nn
from torchvision import ops

from sarcasm_suite.msti.backbones import STRIDES
from sarcasm_suite.msti.detectors.neck import ANCHORS_A_SCALE

_YOLO_PIXELS = ((12, 16), (19, 36), (40, 28), (36, 75), (76, 55), (72, 146), (142, 110), (192, 243), (459, 401))
YOLO_SIZES = [[width / 608, height / 608] for width, height in _YOLO_PIXELS]

LOWEST_SCORE, MOST_BOXES = 0.001, 30  # what every detector keeps, for AP
_IGNORE_IOU = 0.5
_NEAR_RATIO = 4.0
_LARGEST_LOG_RATIO = 6.0
_BEFORE_NMS = 300
_VOTES_SCALE = 3.0  # maps a total of votes into 0 to 1, and doesn't change their order


class GoldBoxes(NamedTuple):
    corners: Tensor  # [batch, box, 4]
    mask: Tensor  # [batch, box]


class Assignment(NamedTuple):
    """The anchors that answer for a gold box."""

    picture: Tensor  # [positive]
    anchor: Tensor  # [positive]
    corners: Tensor  # [positive, 4]


def fit_sizes(sizes: Tensor) -> list[list[float]]:
    """Nine (width, height) pairs by k-means on the boxes' log sizes, or YOLOv4's where there are too few boxes."""
    from sklearn.cluster import KMeans

    if len(sizes.unique(dim=0)) < len(YOLO_SIZES):
        return YOLO_SIZES
    centres = torch.tensor(KMeans(len(YOLO_SIZES), n_init=4, random_state=0).fit(sizes.log().numpy()).cluster_centers_)
    return centres[centres.sum(1).argsort()].exp().tolist()


class Anchors(nn.Module):
    """The grid of anchors for one picture size. It has no weights, and computes in float32.

    With the ``best`` assignment a box goes to the one anchor of its cell that fits it best, as in the paper. With
    ``near`` it also goes to every size within a factor of 4, and to the two nearest neighbouring cells; objectness
    then learns the IoU, so that it ranks boxes by how well they fit.
    """

    sizes: Tensor  # [9, 2]
    size_sides: Tensor  # [9]: the side of the grid that each size is on
    size_starts: Tensor  # [9]: the index of each size's first anchor
    priors: Tensor  # [anchor, 5]: column, row, grid side, width, height

    def __init__(
        self,
        sizes: Sequence[Sequence[float]],
        image_size: int,
        assignment: Literal["best", "near"] = "best",
        box_loss: Literal["mse", "ciou"] = "mse",
    ) -> None:
        super().__init__()
        self.near, self.box_loss = assignment == "near", box_loss
        self.reach = 2.0 if self.near else 1.0  # how many cells a centre can range over
        shapes, sides, starts = torch.tensor(sizes, dtype=torch.float32), [], []
        priors: list[Tensor] = []
        for stride, own in zip(STRIDES, shapes.split(ANCHORS_A_SCALE), strict=True):
            side = image_size // stride
            row, column, size = torch.cartesian_prod(*map(torch.arange, (side, side, ANCHORS_A_SCALE))).T
            starts += [sum(len(each) for each in priors) + index for index in range(ANCHORS_A_SCALE)]
            sides += [side] * ANCHORS_A_SCALE
            priors.append(torch.column_stack([column, row, torch.full_like(row, side), own[size]]))
        tensors = {"sizes": shapes, "size_sides": torch.tensor(sides), "size_starts": torch.tensor(starts)}
        for name, tensor in (tensors | {"priors": torch.cat(priors)}).items():
            self.register_buffer(name, tensor, persistent=False)

    def decode(self, raw: Tensor, priors: Tensor | None = None) -> Tensor:
        """[..., anchor, 4] corners from the head's output."""
        cell, side, size = (self.priors if priors is None else priors).split([2, 1, 2], dim=-1)
        centre = (cell + 0.5 + (raw[..., :2].sigmoid() - 0.5) * self.reach) / side
        half = size * raw[..., 2:4].clamp(-_LARGEST_LOG_RATIO, _LARGEST_LOG_RATIO).exp() / 2
        return torch.cat([centre - half, centre + half], dim=-1)

    def encode(self, corners: Tensor, priors: Tensor) -> Tensor:
        """The σ(t_x), σ(t_y), t_w and t_h that decode to these corners."""
        cell, side, size = priors.split([2, 1, 2], dim=-1)
        centre, extent = ops.box_convert(corners, "xyxy", "cxcywh").chunk(2, dim=-1)
        return torch.cat([(centre * side - cell - 0.5) / self.reach + 0.5, (extent / size).log()], dim=-1)

    def assign(self, gold: GoldBoxes) -> Assignment:
        """An anchor that several boxes want goes to the smallest."""
        picture, corners = gold.mask.nonzero()[:, 0], gold.corners[gold.mask]
        order = ops.box_area(corners).argsort(stable=True)
        picture, corners = picture[order], corners[order]
        centre, extent = ops.box_convert(corners, "xyxy", "cxcywh")[:, None].chunk(2, dim=-1)  # [box, 1, 2]
        shared = torch.minimum(extent, self.sizes).prod(-1)
        fit = shared / (extent.prod(-1) + self.sizes.prod(-1) - shared)  # [box, size]
        chosen = F.one_hot(fit.argmax(1), len(self.sizes)).bool()
        sides = self.size_sides[:, None]
        position = centre * sides  # [box, size, 2], in cells
        cells = torch.minimum(position.long(), sides - 1)[:, :, None]  # [box, size, cell, 2]
        if self.near:
            chosen |= torch.maximum(extent / self.sizes, self.sizes / extent).amax(-1) < _NEAR_RATIO
            towards = torch.where(position[:, :, None] - cells < 0.5, -1, 1)
            cells = cells + towards * cells.new_tensor([[0, 0], [1, 0], [0, 1]])
        inside = ((cells >= 0) & (cells < sides[..., None])).all(-1)
        anchors = self.size_starts[:, None] + (cells[..., 1] * sides + cells[..., 0]) * ANCHORS_A_SCALE
        wanted = chosen[..., None] & inside
        box, anchors = wanted.nonzero()[:, 0], anchors[wanted]
        slots, order = (picture[box] * len(self.priors) + anchors).sort(stable=True)
        is_first = slots != F.pad(slots, (1, 0), value=-1)[:-1]  # not scatter_reduce, which is wrong for int64 on MPS
        winner = box[order][is_first]
        return Assignment(picture[winner], slots[is_first] % len(self.priors), corners[winner])

    def loss(self, raw: Tensor, gold: GoldBoxes) -> Tensor:
        """L_b + L_o (equation 5), summed over a picture's anchors and averaged over the batch."""
        picture, anchor, corners = self.assign(gold)
        positive, priors = raw[picture, anchor], self.priors[anchor]
        boxes = self.decode(positive, priors)
        if self.box_loss == "ciou":
            box_loss = 4 * ops.complete_box_iou_loss(boxes, corners, "sum", eps=1e-9)  # as heavy as MSE's four terms
        else:
            offsets = torch.cat([positive[:, :2].sigmoid(), positive[:, 2:4]], dim=1)
            box_loss = F.mse_loss(offsets, self.encode(corners, priors), reduction="sum")
        with torch.no_grad():
            overlaps = paired_iou(self.decode(raw)[:, :, None], gold.corners[:, None]) * gold.mask[:, None]
            counted = ~(overlaps > _IGNORE_IOU).any(-1)  # a good box from another anchor is no mistake
            counted[picture, anchor] = True
            wanted = torch.zeros_like(raw[..., 4])
            wanted[picture, anchor] = paired_iou(boxes, corners) if self.near else 1.0
        object_loss = F.binary_cross_entropy_with_logits(raw[..., 4], wanted, counted.float(), reduction="sum")
        return (box_loss + object_loss) / len(raw) / (9 if self.near else 1)  # near has about 9 anchors a box

    def detect(self, raw: Tensor, lowest_score: float, nms_iou: float, most: int, voting: bool = False) -> list[Tensor]:
        """For each picture, [box, 5] corners and scores, best first."""
        found = []
        for own in raw:
            scores, anchor = own[:, 4].sigmoid().topk(min(_BEFORE_NMS, len(own)))
            corners = self.decode(own[anchor], self.priors[anchor]).clamp(0, 1)
            real = (scores >= lowest_score) & (ops.box_area(corners) > 0)
            corners, scores = corners[real], scores[real]
            if voting:
                corners, scores = vote(corners, scores)
            found.append(torch.column_stack([corners, scores])[ops.nms(corners, scores, nms_iou)[:most]])
        return found


def vote(corners: Tensor, scores: Tensor) -> tuple[Tensor, Tensor]:
    """Move each box to the weighted mean of those that agree with it, and score it by their total.

    A large target's objectness is spread thinly over many cells, so by its best cell alone it ranks too low.
    """
    weights = (ops.box_iou(corners, corners) > _IGNORE_IOU) * scores
    total = weights.sum(1)
    return weights @ corners / total[:, None], 1 - (-total / _VOTES_SCALE).exp()


def paired_iou(first: Tensor, second: Tensor) -> Tensor:
    """IoU with broadcasting, which torchvision's all-pairs version lacks."""
    low, high = torch.maximum(first[..., :2], second[..., :2]), torch.minimum(first[..., 2:], second[..., 2:])
    shared = (high - low).clamp_min(0).prod(-1)
    areas = sum((each[..., 2:] - each[..., :2]).prod(-1) for each in (first, second))
    return shared / (areas - shared).clamp_min(1e-12)
