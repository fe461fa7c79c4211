"""The paper's detector: YOLOv4's neck and head, over a grid of anchors."""

from collections.abc import Sequence

from torch import Tensor, nn

from sarcasm_suite.msti.detectors.anchors import LOWEST_SCORE, MOST_BOXES, Anchors, GoldBoxes
from sarcasm_suite.msti.detectors.neck import Head, Neck
from sarcasm_suite.msti.options import MSTIOptions


class YOLO(nn.Module):
    def __init__(self, options: MSTIOptions, channels: Sequence[int], sizes: Sequence[Sequence[float]]) -> None:
        super().__init__()
        self.neck, self.options = Neck(channels, options.neck_width), options
        self.head = Head(self.neck.channels)
        self.anchors = Anchors(sizes, options.image_size, options.assignment, options.box_loss)

    def forward(self, maps: Sequence[Tensor]) -> Tensor:
        """[picture, anchor, 5]."""
        return self.head(self.neck(maps)).float()

    def loss(self, raw: Tensor, rows: Tensor, corners: Tensor, mask: Tensor) -> Tensor:
        return self.anchors.loss(raw[rows], GoldBoxes(corners[rows], mask[rows]))

    def detect(self, raw: Tensor) -> list[Tensor]:
        return self.anchors.detect(raw, LOWEST_SCORE, self.options.nms_iou, MOST_BOXES, self.options.box_voting)
