"""`Evidence` reduced to counts, which add up over parts of the data and do not grow with it."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from skpacbayes._data.tables import Array
from skpacbayes._theory.numerics.bins import loss_cells
from skpacbayes._theory.theorems import Weighing
from .base import Column
from .evidence import Evidence

_MANTISSA_BITS = 12
_CELL_BITS = 40


class Summary(NamedTuple):
    """An entry for each true class and cell: a label, or a range of losses or of scores."""

    keys: Array
    counts: Array
    sums: Array
    lowest: Array
    highest: Array

    @classmethod
    def of(cls, key: Column, rows: Evidence) -> "Summary":
        """The rows have no groups or weights."""
        values, cells_of = rows.values, _CELLS.get(key.kind, np.asarray)
        keys = (rows.true.astype(np.int64) << _CELL_BITS) + cells_of(values)
        sums = values if key.kind in ("losses", "sizes") else np.zeros(len(values))
        return cls(keys, rows.sizes, sums, values, values)._merged()

    @classmethod
    def total(cls, parts: Sequence["Summary"]) -> "Summary":
        return cls(*map(np.concatenate, zip(*parts, strict=True)))._merged()

    def evidence(self, key: Column) -> Evidence:
        columns = {"losses": self[2:], "sizes": self[2:], "scores": self[3:]}.get(key.kind)
        values = self.lowest if columns is None else np.column_stack(columns)
        return Evidence(self.keys >> _CELL_BITS, values, Weighing(self.counts))

    def _merged(self) -> "Summary":
        order = np.argsort(self.keys)
        starts = np.flatnonzero(np.diff(self.keys[order], prepend=-1))
        reductions = np.minimum, np.add, np.add, np.minimum, np.maximum
        pairs = zip(reductions, self, strict=True)
        return Summary(*(how.reduceat(own[order], starts) for how, own in pairs))


EMPTY = Summary(np.zeros(0, np.int64), np.zeros(0), np.zeros(0), *np.zeros((2, 0), np.intp))


def _score_cells(scores: Array) -> Array:
    """A fixed grid, of nearly four digits. Below 1, where probabilities crowd, of 1 − s."""
    is_high = (scores > 0.5) & (scores < 1)
    leading = np.where(is_high, 1 - scores, scores).view(np.uint64) >> np.uint64(
        52 - _MANTISSA_BITS
    )
    return 2 * leading.astype(np.int64) + is_high


_CELLS: dict[str, Callable[[Array], Array]] = {
    "losses": loss_cells,
    "scores": _score_cells,
    "sizes": lambda sizes: np.zeros(len(sizes), np.intp),
}
