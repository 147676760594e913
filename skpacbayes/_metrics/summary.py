"""`Evidence` reduced to counts, which add up over parts of the data and do not grow with it."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from skpacbayes._data.tables import Array
from skpacbayes._theory.numerics.betting import between_levels
from skpacbayes._theory.theorems import Weighing
from .base import Column
from .evidence import Evidence

_MANTISSA_BITS = 12
_CELL_BITS = 26


class Summary(NamedTuple):
    """An entry for each pair of a true class and a cell: a label, a loss, or a range of scores."""

    keys: Array
    counts: Array
    lowest: Array
    highest: Array

    @classmethod
    def of(cls, key: Column, rows: Evidence) -> "Summary":
        """The rows have no groups or weights."""
        true, values, counts = rows.true.astype(np.int64), rows.values, rows.sizes
        if key.kind in ("truth", "labels"):
            cells = values
        elif key.kind == "scores":
            cells = _score_cells(values)
        else:  # the very split that the betting bound would make
            cells, values, counts = between_levels(values)
            true = np.tile(true, 2)
        return cls((true << _CELL_BITS) + cells, counts, values, values)._merged()

    @classmethod
    def total(cls, parts: Sequence["Summary"]) -> "Summary":
        return cls(*map(np.concatenate, zip(*parts, strict=True)))._merged()

    def evidence(self, key: Column) -> Evidence:
        is_scores = key.kind == "scores"
        values = np.column_stack([self.lowest, self.highest]) if is_scores else self.lowest
        return Evidence(self.keys >> _CELL_BITS, values, Weighing(self.counts))

    def _merged(self) -> "Summary":
        order = np.argsort(self.keys)
        starts = np.flatnonzero(np.diff(self.keys[order], prepend=-1))
        reductions = np.minimum, np.add, np.minimum, np.maximum
        return Summary(
            *(how.reduceat(own[order], starts) for how, own in zip(reductions, self, strict=True))
        )


EMPTY = Summary(np.zeros(0, np.int64), np.zeros(0), np.zeros(0, np.intp), np.zeros(0, np.intp))


def _score_cells(scores: Array) -> Array:
    """A fixed grid, of nearly four digits. Below 1, where probabilities crowd, of 1 − s."""
    is_high = (scores > 0.5) & (scores < 1)
    leading = np.where(is_high, 1 - scores, scores).view(np.uint64) >> np.uint64(
        52 - _MANTISSA_BITS
    )
    return 2 * leading.astype(np.int64) + is_high
