"""Sums, minima and maxima of rows, for each cell of a fixed grid, in one pass and with no sort."""

from collections.abc import Iterable, Iterator, Sequence

import numpy as np

from skpacbayes._data.domains import Numbers

_BLOCK = 2**15
SUM_ERROR = 1e-11
"""More than the relative rounding error of a sum that was taken block by block."""


def blocks(n_rows: int) -> Iterator[slice]:
    """Runs of rows that are short enough to stay in the processor's cache."""
    return (slice(start, start + _BLOCK) for start in range(0, n_rows, _BLOCK))


def tally(
    parts: Iterable[tuple[Numbers, Sequence[Numbers]]], reductions: Sequence[np.ufunc], n_cells: int
) -> list[Numbers]:
    """Reduce each column within each cell, and return the columns of the occupied cells.

    A part is its rows' cells and their columns. Each column has one of the `reductions`: add,
    minimum or maximum. The first column holds counts, and None there counts every row once.
    """
    starts: dict[np.ufunc, float] = {np.add: 0.0, np.minimum: np.inf, np.maximum: -np.inf}
    totals = [np.full(n_cells, starts[how]) for how in reductions]
    for cells, columns in parts:
        for how, total, column in zip(reductions, totals, columns, strict=True):
            if how is np.add:
                total += np.bincount(cells, column, n_cells)
            else:
                how.at(total, cells, column)
    occupied = np.flatnonzero(totals[0])
    return [total[occupied] for total in totals]
