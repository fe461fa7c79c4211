"""Exact match and word F1 for targets in text."""

import re

import numpy as np

from sarcasm_suite.metrics.base import RecordMetric, percent
from sarcasm_suite.records import Post, Span


class TargetScores(RecordMetric):
    """Each whitespace-separated word is a target or not. A post with no target matches when none is predicted."""

    def applies_to(self, gold: Post) -> bool:
        return gold.targets is not None

    def statistics(self, predicted: Post, gold: Post) -> list[float]:
        ours, theirs = marked_words(gold.text, predicted.targets or []), marked_words(gold.text, gold.targets or [])
        return [ours == theirs, len(ours & theirs), len(ours), len(theirs)]

    def summarise(self, rows: np.ndarray, weights: np.ndarray) -> dict[str, float]:
        exact, hits, ours, theirs = weights @ rows
        return {
            "exact_match": percent(exact, weights.sum()),
            "f1": percent(2 * hits, ours + theirs),
            "precision": percent(hits, ours),
            "recall": percent(hits, theirs),
        }


def marked_words(text: str, spans: list[Span]) -> set[int]:
    words = re.finditer(r"\S+", text)
    return {word.start() for word in words if any(s.start < word.end() and word.start() < s.end for s in spans)}
