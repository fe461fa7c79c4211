"""Scores for a task whose label is a list: a record has any number of classes."""

from collections.abc import Iterable

import numpy as np

from sarcasm_suite.metrics.base import RecordMetric, percent
from sarcasm_suite.metrics.labels import LabelScores, ordered
from sarcasm_suite.records import Label, Record, values


class LabelListScores(RecordMetric):
    """Accuracy is the share of records with exactly the right classes. F1, precision and recall weigh by support.

    Args:
        task: The key of the records' labels to score.
        classes: Every class of the gold and the predicted labels.
        **options: Those of a torchmetrics ``Metric``.
    """

    def __init__(self, task: str, classes: Iterable[Label], **options: object) -> None:
        super().__init__(**options)
        self.task, self.classes = task, ordered(classes)

    def applies_to(self, gold: Record) -> bool:
        return self.task in (gold.labels or {})

    def statistics(self, predicted: Record, gold: Record) -> list[float]:
        ours, theirs = (set(values.classes((each.labels or {})[self.task])) for each in (predicted, gold))
        return [ours == theirs, *(name in own for own in (ours & theirs, theirs, ours) for name in self.classes)]

    def summarise(self, rows: np.ndarray, weights: np.ndarray) -> dict[str, float]:
        exact, *sums = weights @ rows
        hits, support, chosen = np.reshape(sums, (3, -1))
        f1 = 2 * hits / np.maximum(support + chosen, 1)
        scores = {
            "accuracy": percent(exact, weights.sum()),
            **dict.fromkeys(("f1", "weighted_f1"), percent(support @ f1, support.sum())),
            "macro_f1": percent(f1.sum(), (support + chosen > 0).sum()),
            "micro_f1": percent(2 * hits.sum(), support.sum() + chosen.sum()),
            "precision": percent(support @ (hits / np.maximum(chosen, 1)), support.sum()),
            "recall": percent(hits.sum(), support.sum()),
        }
        return {f"{self.task}_{name}": value for name, value in scores.items()}


def label_metric(task: str, labels: Iterable[Label | list[Label]], **options: object) -> RecordMetric:
    """The metric that suits these gold and predicted labels."""
    labels = list(labels)
    metric = LabelListScores if any(isinstance(each, list) for each in labels) else LabelScores
    return metric(task, [name for each in labels for name in values.classes(each)], **options)
