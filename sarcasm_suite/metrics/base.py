"""A metric as one row of statistics a record, so that any resample of the records can be scored at once."""

import math
from abc import abstractmethod
from collections.abc import Sequence
from typing import Any, Generic, TypeAlias

import numpy as np
import torch
from torchmetrics import Metric
from torchmetrics.utilities import dim_zero_cat
from typing_extensions import TypeVar

from sarcasm_suite.records import Record

Scores: TypeAlias = dict[str, Any]  # by name: a number, None where it is undefined, or further scores
RecordT = TypeVar("RecordT", bound=Record, default=Any)


class RecordMetric(Metric, Generic[RecordT]):
    """Subclasses say which records they score, each one's statistics, and the scores that sums of those give.

    Args:
        **options: Those of a torchmetrics ``Metric``, such as ``sync_on_compute``.
    """

    is_differentiable = False
    higher_is_better = True
    full_state_update = False
    rows: list[torch.Tensor]

    def __init__(self, **options: object) -> None:
        super().__init__(**options)
        self.add_state("rows", default=[], dist_reduce_fx="cat")

    @abstractmethod
    def applies_to(self, gold: RecordT) -> bool:
        """Whether the gold record is annotated for this metric."""

    @abstractmethod
    def statistics(self, predicted: RecordT, gold: RecordT) -> Sequence[float]:
        """One record's row."""

    @abstractmethod
    def summarise(self, rows: np.ndarray, weights: np.ndarray) -> dict[str, float]:
        """Scores from [record, statistic] rows, each counted ``weights`` times. NaN where undefined."""

    def update(self, predictions: Sequence[RecordT], gold: Sequence[RecordT]) -> None:
        """Add records to those that are scored.

        Args:
            predictions: The predicted records.
            gold: The true ones, in the same order. Those that aren't annotated for this metric are passed over.

        Raises:
            ValueError: The two differ in length.
        """
        pairs = zip(predictions, gold, strict=True)
        rows = [self.statistics(predicted, true) for predicted, true in pairs if self.applies_to(true)]
        if rows:
            self.rows.append(torch.tensor(rows, dtype=torch.float64, device=self.device))

    def table(self) -> np.ndarray:
        """The rows so far."""
        return dim_zero_cat(self.rows).cpu().numpy() if len(self.rows) else np.zeros((0, 0))

    def compute(self) -> Scores:
        """Return the scores of all the records so far, by name."""
        rows = self.table()
        return nest(self.summarise(rows, np.ones(len(rows)))) if len(rows) else {}


def percent(part: float, whole: float) -> float:
    return 100 * part / whole if whole else math.nan


def nest(flat: dict[str, float]) -> Scores:
    """Turn ``published.bleu4`` into a nested key, and NaN into None."""
    scores: Scores = {}
    for name, value in flat.items():
        outer, _, inner = name.rpartition(".")
        (scores.setdefault(outer, {}) if outer else scores)[inner] = None if math.isnan(value) else float(value)
    return scores
