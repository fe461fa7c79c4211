"""Probabilities that can be taken at their word: softmax(logits / temperature + bias)."""

import numpy as np
from scipy.optimize import minimize
from scipy.special import log_softmax

_TEMPERATURES = (0.1, 20.0)
_BIAS_SPREAD = 0.5  # the prior's standard deviation, so that a handful of records can't swing a class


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
