"""What a Gibbs classifier can lose because equal rows share a draw.

The Gibbs risk averages over a fresh draw for each row. A row that makes up much of the data gets
one draw for good, and the error rate then moves with that draw's luck.
"""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from skpacbayes._data.tables import Array
from skpacbayes._data.units import Units

# Shared draws matter once their luck can use up this part of the certificate's slack.
_TOLERATED = 1 / 3


class Repeats(NamedTuple):
    """The inputs of the theorem "shared_draws". g is the drawn label's loss minus the mean loss."""

    excess: float
    """The mean of g over the scored rows, counting only the repeats that matter."""
    excess_norm: float
    """The length of g as a vector, with an entry for each such row and each label."""
    collision: float
    """The length of the vector of the distinct rows' frequencies."""


def find_repeats(
    draws: Array,
    distribution: Callable[[Array], Array],
    labels: Array,
    units: Units,
    allowance: float,
) -> Repeats | None:
    """The cost of the repeats among the scored rows, or None if they are too rare to matter.

    `draws` holds each row's uniform number, which equal rows share, and `distribution` gives the
    label probabilities of some of the rows. `allowance` is the standard deviation, between seeds,
    at which the error rate would use up the certificate's slack.
    """
    _, first, kind = np.unique(draws, return_index=True, return_inverse=True)
    mass = np.bincount(kind, units.weights)
    # Two independent units that hold the same row: copies within one group prove nothing.
    pairs, pair_of_row = np.unique(kind * units.n + units.of_row, return_inverse=True)
    own_squares = np.bincount(pairs // units.n, np.bincount(pair_of_row, units.weights) ** 2)
    is_repeated = np.bincount(pairs // units.n) > 1
    coincidence = np.where(is_repeated, mass**2 - own_squares, 0.0)
    tolerated = (_TOLERATED * allowance) ** 2
    if coincidence.sum() / 4 <= tolerated:  # whatever the voters say of those rows
        return None

    rows = np.flatnonzero(is_repeated[kind])
    chances = distribution(rows)
    usual = chances[np.searchsorted(rows, first[kind[rows]])]
    # Rows that are equal only in float32 share a draw though the voters can tell them apart.
    is_mixed = np.bincount(kind[rows], np.abs(chances - usual).max(1) > 1e-6, len(mass)) > 0
    doubt = np.zeros(len(mass))
    np.maximum.at(doubt, kind[rows], np.minimum(1 - chances.max(axis=1), 0.25))
    variances = coincidence * doubt
    order = np.argsort(variances)
    matters = np.zeros(len(mass), bool)
    matters[order] = np.cumsum(variances[order]) > tolerated
    if not matters.any():
        return None

    excess = chances - np.eye(chances.shape[1])[drawn_labels(chances, draws[rows])]
    excess[is_mixed[kind[rows]]] = 1.0
    excess *= matters[kind[rows], None]
    one_of_each = np.searchsorted(rows, first[matters])
    return Repeats(
        float(np.clip(units.weights[rows] @ excess[np.arange(len(rows)), labels[rows]], 0, 1)),
        float(np.linalg.norm(excess[one_of_each])),
        min(math.sqrt(mass @ mass), 1.0),
    )


def drawn_labels(chances: Array, draws: Array) -> Array:
    """The class code that a uniform number picks from each row of probabilities."""
    return (chances.cumsum(axis=1)[:, :-1] <= draws[:, None]).sum(axis=1)
