"""Thresholds on single features, taken from the prior rows."""

import numpy as np

from skpacbayes._data.tables import Array


def quantile_thresholds(column: Array, count: int) -> Array:
    """Up to `count` values for the test "x > threshold", at evenly spaced quantiles.

    They are values that occur, never midpoints, so rescaling a feature moves no row across one.
    """
    values = np.sort(column[~np.isnan(column)])
    distinct = np.unique(values)
    if len(distinct) <= count + 1:
        return distinct[: max(len(distinct) - 1, 1)]
    positions = (np.arange(1, count + 1) * len(values)) // (count + 1)
    return np.unique(np.minimum(values[positions], distinct[-2]))


def threshold_text(value: float) -> str:
    """The fewest digits that give this very number, so that a printed rule decides as it does."""
    return repr(float(value)).removesuffix(".0")
