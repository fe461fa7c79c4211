"""Minimum-Bayes-risk choice among candidate explanations."""

from collections.abc import Sequence
from itertools import combinations

from sarcasm_suite.metrics.explanations import rouge


def most_agreed(candidates: Sequence[str]) -> str:
    """The candidate with the highest ROUGE against the others. Ties go to the earlier one."""
    support = [0.0] * len(candidates)
    for first, second in combinations(range(len(candidates)), 2):
        agreement = sum(rouge(candidates[first], candidates[second]))
        support[first] += agreement
        support[second] += agreement
    return candidates[support.index(max(support))]
