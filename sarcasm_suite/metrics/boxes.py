"""COCO average precision for targets in pictures."""

import contextlib
import io
import math
from collections.abc import Sequence

import numpy as np
from pycocotools import mask as coco_mask
from pycocotools.coco import COCO
from pycocotools.cocoeval import COCOeval

from sarcasm_suite.io.pictures import picture_size
from sarcasm_suite.metrics.base import RecordMetric, Scores, nest, percent
from sarcasm_suite.records import Box, Post

MOST_BOXES = 100  # COCO's limit for a picture

_SIZES = {"ap": [0, 1e10], "ap_small": [0, 0.015], "ap_medium": [0.015, 0.1], "ap_large": [0.1, 1e10]}  # area shares
_RECALLS = np.linspace(0, 1, 101)
# A row is: picture area, gold count, predicted count, then the predictions' scores and hits, then all corners.
_SCORES = slice(3, 3 + MOST_BOXES)
_HITS = slice(_SCORES.stop, _SCORES.stop + MOST_BOXES)


class BoxScores(RecordMetric):
    """AP, AP50 and AP75 through pycocotools, and AP for the MSTI paper's three sizes. Ties go by gold order.

    A gold box is matched once at most. The sizes are shares of the picture, so they need the pictures.
    """

    def applies_to(self, gold: Post) -> bool:
        return gold.boxes is not None

    def statistics(self, predicted: Post, gold: Post) -> list[float]:
        ours = sorted(predicted.boxes or [], key=lambda box: -_score(box))[:MOST_BOXES]
        theirs = (gold.boxes or [])[:MOST_BOXES]
        source = gold.picture_source
        row = np.zeros(_HITS.stop + 8 * MOST_BOXES)
        row[:3] = math.nan if source is None else math.prod(picture_size(source)), len(theirs), len(ours)
        row[_SCORES][: len(ours)] = [_score(box) for box in ours]
        row[_HITS][: len(ours)] = match(ours, theirs)
        corners = [corner for box in (*theirs, *ours) for corner in box.box]
        row[_HITS.stop :][: len(corners)] = corners
        return row.tolist()

    def summarise(self, rows: np.ndarray, weights: np.ndarray) -> dict[str, float]:
        """AP50 alone, from the stored matches, which is quick enough for a bootstrap."""
        real = np.arange(MOST_BOXES) < rows[:, 2:3]
        order = np.argsort(-rows[:, _SCORES][real], kind="stable")
        counted = np.broadcast_to(weights[:, None], real.shape)[real][order]
        hits = np.cumsum(rows[:, _HITS][real][order] * counted)
        if not (wanted := weights @ rows[:, 1]):
            return {"ap50": math.nan}
        precision = np.maximum.accumulate((hits / np.maximum(np.cumsum(counted), 1))[::-1])[::-1]
        reached = np.searchsorted(hits / wanted, _RECALLS)
        return {"ap50": percent(precision[reached[reached < len(hits)]].sum(), len(_RECALLS))}

    def compute(self) -> Scores:
        rows = self.table()
        if not len(rows):
            return {}
        gold, predicted = zip(*map(_corners, rows), strict=True)
        undefined = dict.fromkeys(["ap", "ap50", "ap75", *_SIZES], math.nan)
        return nest(undefined | _coco(gold, predicted, rows) if rows[:, 1].any() else undefined)


def match(ranked: Sequence[Box], gold: Sequence[Box]) -> list[bool]:
    """For boxes in order of score, whether each takes a gold box that is still free, at IoU 0.5."""
    if not ranked or not gold:
        return [False] * len(ranked)
    ours, theirs = (_with_sizes(np.array([box.box for box in boxes], float)) for boxes in (ranked, gold))
    overlaps = coco_mask.iou(ours, theirs, [0] * len(gold))[:, ::-1].copy()  # of equals, COCO takes the last
    hits = []
    for row in overlaps:
        hits.append(bool(row.max() >= 0.5))
        if hits[-1]:
            overlaps[:, row.argmax()] = -1
    return hits


def _score(box: Box) -> float:
    return 1.0 if box.score is None else box.score


def _corners(row: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    corners, gold, predicted = row[_HITS.stop :].reshape(-1, 4), int(row[1]), int(row[2])
    return corners[:gold], corners[gold : gold + predicted]


def _with_sizes(corners: np.ndarray) -> np.ndarray:
    return np.concatenate([corners[:, :2], corners[:, 2:] - corners[:, :2]], axis=1)


def _coco(gold: Sequence[np.ndarray], predicted: Sequence[np.ndarray], rows: np.ndarray) -> dict[str, float]:
    """torchmetrics fixes the sizes at COCO's, in pixels, so these come from its backend directly."""
    areas = np.nan_to_num(rows[:, 0], nan=1)

    def collection(pictures: Sequence[np.ndarray]) -> COCO:
        boxes = [
            {"image_id": index, "bbox": box.tolist(), "area": box[2] * box[3] / areas[index], "score": score}
            for index, (corners, row) in enumerate(zip(pictures, rows, strict=True))
            for box, score in zip(_with_sizes(corners), row[_SCORES], strict=False)
        ]
        coco = COCO()
        coco.dataset = {
            "images": [{"id": index} for index in range(len(rows))],
            "categories": [{"id": 0}],
            "annotations": [box | {"id": n, "category_id": 0, "iscrowd": 0} for n, box in enumerate(boxes, 1)],
        }
        coco.createIndex()
        return coco

    with contextlib.redirect_stdout(io.StringIO()):
        evaluation = COCOeval(collection(gold), collection(predicted), "bbox")
        evaluation.params.areaRng, evaluation.params.maxDets = list(_SIZES.values()), [MOST_BOXES]
        evaluation.evaluate()
        evaluation.accumulate()
    precision = 100 * evaluation.eval["precision"][:, :, 0, :, 0].mean(axis=1)  # [IoU, size]; below 0 without gold
    sized = zip(_SIZES, precision.mean(0), strict=True)
    known = {name: value for name, value in sized if value >= 0 and (name == "ap" or not np.isnan(rows[:, 0]).any())}
    return known | {"ap50": precision[0, 0], "ap75": precision[5, 0]}
