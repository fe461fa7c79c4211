"""Minimum-Bayes-risk choice among sampled explanations."""

from collections.abc import Sequence
from itertools import combinations

from sarcasm_suite.metrics.explanations import rouge


def most_agreed(samples: Sequence[str]) -> str:
    """The sample with the highest ROUGE against the others. Ties go to the earlier one."""
    support = [0.0] * len(samples)
    for first, second in combinations(range(len(samples)), 2):
        agreement = sum(rouge(samples[first], samples[second]))
        support[first] += agreement
        support[second] += agreement
    return samples[support.index(max(support))]
