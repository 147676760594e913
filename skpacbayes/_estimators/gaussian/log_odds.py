"""From a Gaussian classifier's scores to probabilities, without changing which class leads."""

import numpy as np
from scipy.optimize import minimize_scalar
from scipy.special import log_softmax, softmax

from skpacbayes._data.tables import Array
from .margins import winners


def _by_class(scores: Array) -> Array:
    return scores * [-0.5, 0.5] if scores.shape[1] == 1 else scores


def log_odds_factor(scores: Array, labels: Array, row_weights: Array | None) -> float:
    """The positive factor on `scores`, (n_rows, n_scores), that has the least log loss."""
    size = float(np.abs(scores).max())
    if size == 0:
        return 1.0
    scores = _by_class(scores / size)
    # As in Platt's method, labels are doubted a little, or no factor would be large enough.
    doubt = 1 / (len(labels) + 2)
    targets = np.full(scores.shape, doubt / (scores.shape[1] - 1))
    targets[np.arange(len(labels)), labels] = 1 - doubt
    if row_weights is not None:
        targets *= row_weights[:, None]

    def loss(log_factor: float) -> float:
        return -np.sum(targets * log_softmax(np.exp(log_factor) * scores, axis=1))

    return float(np.exp(minimize_scalar(loss, bounds=(-4, 12), method="bounded").x)) / size


def probabilities(scores: Array, factor: float) -> Array:
    """Shape (n_rows, n_classes). The class that `winners` names has the largest."""
    chances = softmax(factor * _by_class(scores), axis=1)
    best = winners(scores)
    blurred = np.flatnonzero(chances.argmax(axis=1) != best)  # a lead below rounding
    chances[blurred, best[blurred]] = np.nextafter(chances[blurred].max(axis=1), 1)
    return chances
