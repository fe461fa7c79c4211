"""Minimum-Bayes-risk choice among candidate explanations."""

from collections.abc import Sequence

from sarcasm_suite.metrics.explanations import rouge


def most_agreed(beams: Sequence[str], samples: Sequence[str]) -> str:
    """The beam with the highest ROUGE against the samples. Ties go to the likelier beam."""
    return max(beams, key=lambda beam: sum(sum(rouge(beam, sample)) for sample in samples))
