"""Precision, recall, F1, accuracy, AUC and the confusion matrix of one task."""

import math
from collections.abc import Iterable

import numpy as np

from sarcasm_suite.metrics.base import RecordMetric, Scores, percent
from sarcasm_suite.records import Label, Record


def ordered(classes: Iterable[Label]) -> list[Label]:
    """Distinct classes in a fixed order: numbers, then names."""
    return sorted(set(classes), key=lambda label: (isinstance(label, str), label))


class LabelScores(RecordMetric):
    """For classes 0 and 1, precision, recall and F1 are those of class 1. Otherwise they are weighted by support.

    Macro-F1 is the mean over the classes that occur in the gold data or the predictions. Predictions of 0 and 1 that
    have ``scores`` also get the area under their ROC curve.

    Args:
        task: The key of the records' labels to score.
        classes: Every class of the gold and the predicted labels.
        **options: Those of a torchmetrics ``Metric``.
    """

    def __init__(self, task: str, classes: Iterable[Label], **options: object) -> None:
        super().__init__(**options)
        self.task, self.classes = task, ordered(classes)
        if set(self.classes) <= {0, 1}:
            self.classes = [0, 1]

    def applies_to(self, gold: Record) -> bool:
        return self.task in (gold.labels or {})

    def statistics(self, predicted: Record, gold: Record) -> list[float]:
        chance = (predicted.scores or {}).get(self.task, {}).get("1", math.nan)
        return [*(self.classes.index((record.labels or {})[self.task]) for record in (gold, predicted)), chance]

    def summarise(self, rows: np.ndarray, weights: np.ndarray) -> dict[str, float]:
        matrix = self._confusion(rows, weights)
        hits, support, chosen = matrix.diagonal(), matrix.sum(1), matrix.sum(0)
        f1 = 200 * hits / np.maximum(support + chosen, 1)
        if self.classes == [0, 1]:
            precision, recall = percent(hits[1], chosen[1]), percent(hits[1], support[1])
            headline = percent(2 * hits[1], support[1] + chosen[1])
        else:
            precision = percent(support @ (hits / np.maximum(chosen, 1)), support.sum())
            recall = percent(hits.sum(), support.sum())
            headline = support @ f1 / support.sum() if support.any() else math.nan
        scores = {
            "accuracy": percent(hits.sum(), support.sum()),
            "f1": headline,
            "macro_f1": f1[support + chosen > 0].mean() if support.any() else math.nan,
            "weighted_f1": support @ f1 / support.sum() if support.any() else math.nan,
            "precision": precision,
            "recall": recall,
        }
        if self.classes == [0, 1] and not np.isnan(rows[:, 2]).any():
            scores["auc"] = _auc(rows[:, 0], rows[:, 2], weights)
        return {f"{self.task}_{name}": min(value, 100.0) for name, value in scores.items()}

    def compute(self) -> Scores:
        rows = self.table()
        if not len(rows):
            return {}
        matrix = self._confusion(rows, np.ones(len(rows))).astype(int).tolist()
        return super().compute() | {f"{self.task}_confusion": {"classes": self.classes, "gold_by_predicted": matrix}}

    def _confusion(self, rows: np.ndarray, weights: np.ndarray) -> np.ndarray:
        size = len(self.classes)
        return np.bincount((rows[:, 0] * size + rows[:, 1]).astype(int), weights, size * size).reshape(size, size)


def _auc(gold: np.ndarray, chances: np.ndarray, weights: np.ndarray) -> float:
    """The share of (1, 0) pairs in the right order; ties count half. scikit-learn's is too slow to bootstrap."""
    ranks = np.unique(chances, return_inverse=True)[1]
    ones, zeros = (np.bincount(ranks, weights * (gold == label)) for label in (1, 0))
    return percent(ones @ (zeros.cumsum() - zeros / 2), ones.sum() * zeros.sum())
