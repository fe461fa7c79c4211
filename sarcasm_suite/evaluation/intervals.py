"""The seeded bootstrap over records: intervals for one system, and a paired test between two."""

import numpy as np

from sarcasm_suite.metrics import RecordMetric
from sarcasm_suite.records import Fields

RESAMPLES = 1000


def resampled(metric: RecordMetric, seed: int) -> dict[str, np.ndarray]:
    """Each score on every resample. The same seed and number of records give the same resamples."""
    rows, rng = metric.table(), np.random.default_rng(seed)
    if not len(rows):
        return {}
    draws = (np.bincount(rng.integers(len(rows), size=len(rows)), minlength=len(rows)) for _ in range(RESAMPLES))
    scores = [metric.summarise(rows, weights.astype(float)) for weights in draws]
    return {name: np.array([each[name] for each in scores]) for name in scores[0]}


def interval(values: np.ndarray) -> list[float] | None:
    """The middle 95 % of the resamples on which the score is defined."""
    defined = values[~np.isnan(values)]
    return np.percentile(defined, [2.5, 97.5]).tolist() if len(defined) else None


def paired_test(ours: float, theirs: float, differences: np.ndarray) -> Fields:
    """``p`` is two-sided: twice the share of resamples in which the difference is on the rarer side of zero."""
    defined = differences[~np.isnan(differences)]
    rarer = min((defined <= 0).sum(), (defined >= 0).sum())
    p = min(2 * float(rarer + 1) / (len(defined) + 1), 1.0)
    return {"other": theirs, "difference": ours - theirs, "interval": interval(defined), "p": p}
