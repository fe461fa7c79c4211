"""torchvision's Faster R-CNN and Mask R-CNN, on a feature pyramid over our backbone's maps."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn
from torchvision import ops
from torchvision.models import detection
from torchvision.models.detection.anchor_utils import AnchorGenerator
from torchvision.models.detection.faster_rcnn import FastRCNNPredictor, TwoMLPHead
from torchvision.models.detection.image_list import ImageList
from torchvision.models.detection.mask_rcnn import MaskRCNNHeads, MaskRCNNPredictor
from torchvision.ops.feature_pyramid_network import LastLevelMaxPool

from sarcasm_suite._utils.json_types import JsonObject
from sarcasm_suite.msti.detectors.anchors import LOWEST_SCORE, MOST_BOXES
from sarcasm_suite.msti.options import MSTIOptions

_LEVELS = ["0", "1", "2"]
_SHAPES = (0.15, 0.4, 1.0, 2.0)  # height over width. Lines of words are flat


class RCNN(nn.Module):
    """The pyramid is twice ``neck_width`` wide. The data has no masks, so Mask R-CNN learns each box, filled."""

    def __init__(self, options: MSTIOptions, channels: Sequence[int]) -> None:
        super().__init__()
        width, self.side = 2 * options.neck_width, options.image_size
        self.pyramid = ops.FeaturePyramidNetwork(list(channels), width, LastLevelMaxPool())
        self.pyramid.out_channels = width
        sizes = [(self.side / part, 1.4 * self.side / part) for part in (14, 7, 3.5, 1.75)]
        parts: JsonObject = {
            "rpn_anchor_generator": AnchorGenerator(sizes, [_SHAPES] * len(sizes)),
            "box_roi_pool": ops.MultiScaleRoIAlign(_LEVELS, 7, 2),
            "box_head": TwoMLPHead(width * 7 * 7, 4 * width),
            "box_predictor": FastRCNNPredictor(4 * width, 2),
            **{f"rpn_pre_nms_top_n_{stage}": 300 for stage in ("train", "test")},
            **{f"rpn_post_nms_top_n_{stage}": 100 for stage in ("train", "test")},
            "box_batch_size_per_image": 48,
            "box_score_thresh": LOWEST_SCORE,
            "box_nms_thresh": options.nms_iou,
            "box_detections_per_img": MOST_BOXES,
        }
        if masks := options.detector == "mask-rcnn":
            parts["mask_roi_pool"] = ops.MultiScaleRoIAlign(_LEVELS, 14, 2)
            parts["mask_head"] = MaskRCNNHeads(width, [width] * 4, 1)
            parts["mask_predictor"] = MaskRCNNPredictor(width, width, 2)
        model = (detection.MaskRCNN if masks else detection.FasterRCNN)(self.pyramid, **parts)
        self.rpn, self.heads = model.rpn, model.roi_heads

    def forward(self, maps: Sequence[Tensor]) -> dict[str, Tensor]:
        return {name: each.float() for name, each in self.pyramid(dict(zip(_LEVELS, maps, strict=True))).items()}

    def loss(self, raw: dict[str, Tensor], rows: Tensor, corners: Tensor, mask: Tensor) -> Tensor:
        targets = [self._target(own[real] * self.side) for own, real in zip(corners[rows], mask[rows], strict=True)]
        return torch.stack(list(self._run({name: each[rows] for name, each in raw.items()}, targets)[1].values())).sum()

    def detect(self, raw: dict[str, Tensor]) -> list[Tensor]:
        return [torch.column_stack([each["boxes"] / self.side, each["scores"]]) for each in self._run(raw, None)[0]]

    def _run(
        self, levels: dict[str, Tensor], targets: list[dict[str, Tensor]] | None
    ) -> tuple[list[dict[str, Tensor]], dict[str, Tensor]]:
        sizes = [(self.side, self.side)] * len(levels["0"])
        pictures = ImageList(levels["0"].new_empty(len(sizes), 0, self.side, self.side), sizes)  # for its shape
        proposals, first = self.rpn(pictures, levels, targets)
        found, second = self.heads(levels, proposals, sizes, targets)
        return found, first | second

    def _target(self, boxes: Tensor) -> dict[str, Tensor]:
        centres = torch.arange(self.side, device=boxes.device) + 0.5
        across, down = ((boxes[:, [n]] < centres) & (centres < boxes[:, [n + 2]]) for n in (0, 1))
        masks = (down[:, :, None] & across[:, None]).to(torch.uint8)
        return {"boxes": boxes, "labels": boxes.new_ones(len(boxes), dtype=torch.long), "masks": masks}
