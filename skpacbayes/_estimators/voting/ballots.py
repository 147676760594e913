"""What voters say about rows: class codes (rows × voters), or probabilities (× classes)."""

import numpy as np

from skpacbayes._data.tables import Array

# In float32, probabilities can sum to a hair over 1. Shading them keeps half of the weight on
# wrong answers wherever the vote errs.
_SHADE = 1 - 2.0**-22


def losses_of(ballots: Array, labels: Array) -> Array:
    if ballots.ndim == 2:
        return ballots != labels[:, None]
    return soft_losses(ballots[np.arange(len(labels)), :, labels])


def soft_losses(right_probabilities: Array) -> Array:
    return 1 - np.float32(_SHADE) * right_probabilities


def tally(ballots: Array, weights: Array, n_classes: int) -> Array:
    """The weight that each class gets in each row."""
    if ballots.ndim == 3:
        return np.einsum("ivc,v->ic", ballots, weights)
    if n_classes == 2:
        second = ballots @ weights
        return np.column_stack([weights.sum() - second, second])
    cells = ballots + n_classes * np.arange(len(ballots))[:, None]
    totals = np.bincount(cells.ravel(), np.tile(weights, len(ballots)), n_classes * len(ballots))
    return totals.reshape(-1, n_classes)


def settled(totals: Array) -> Array:
    """Totals rounded so that a tie stays a tie in whatever order they were summed."""
    return np.clip(totals.round(12), 0, 1)
