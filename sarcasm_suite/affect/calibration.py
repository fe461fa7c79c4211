"""Probabilities that can be taken at their word, softmax(logits / temperature + bias), and labels from them."""

from collections.abc import Sequence

import numpy as np
from scipy.optimize import minimize
from scipy.special import log_softmax

_TEMPERATURES = (0.1, 20.0)
_BIAS_SPREAD = 0.5  # the prior's standard deviation, so that a handful of records can't swing a class
_RARITY_POWERS = (0.0, 0.25, 0.5, 0.75, 1.0)  # of equals, the first wins


def calibrate(logits: np.ndarray, labels: np.ndarray, expected_bias: np.ndarray) -> tuple[float, np.ndarray]:
    """The temperature and each class's bias with the lowest log loss on [record, class] logits.

    The labels are smoothed by one record's worth, so that a small set with no mistakes doesn't ask for certainty.
    """
    records, classes = logits.shape
    targets = (records * np.eye(classes)[labels] + 1 / classes) / (records + 1)

    def loss(values: np.ndarray) -> tuple[float, np.ndarray]:
        log_chances, strayed = log_softmax(values[0] * logits + values[1:], axis=1), values[1:] - expected_bias
        errors = np.exp(log_chances) - targets
        total = -(targets * log_chances).sum() + strayed @ strayed / (2 * _BIAS_SPREAD**2)
        return total, np.r_[(errors * logits).sum(), errors.sum(0) + strayed / _BIAS_SPREAD**2]

    bounds = [(1 / _TEMPERATURES[1], 1 / _TEMPERATURES[0]), *[(None, None)] * classes]
    best = minimize(loss, np.r_[1.0, expected_bias], jac=True, bounds=bounds).x
    return 1 / best[0], best[1:]


def choose(chances: np.ndarray, class_counts: Sequence[int], rarity_power: float) -> np.ndarray:
    """Return each record's class. A power of 0 gives the likeliest, and 1 treats all classes as equally common."""
    return (chances / np.power(class_counts, rarity_power)).argmax(axis=-1)


def best_rarity_power(chances: np.ndarray, labels: np.ndarray, class_counts: Sequence[int]) -> float:
    """The power with the highest macro-F1. A weak model's likeliest class is nearly always the commonest one."""

    def macro_f1(power: float) -> float:
        chosen = choose(chances, class_counts, power)
        pairs = [(chosen == each, labels == each) for each in np.unique(labels)]
        return float(np.mean([2 * (ours & gold).sum() / (ours.sum() + gold.sum()) for ours, gold in pairs]))

    return max(_RARITY_POWERS, key=macro_f1)
