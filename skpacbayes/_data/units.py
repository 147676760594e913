"""The independent units of a sample: its rows, or its groups of rows."""

from dataclasses import dataclass
from functools import cached_property
from numbers import Real
from typing import Any

import numpy as np

from .columns import read_column
from .labels import as_column
from .tables import Array


def check_groups(groups: Any, n_rows: int) -> Array:
    """Check `groups`, and number such names as dates, periods, tuples and UUIDs."""
    values, is_null = read_column(groups)
    if values.ndim == 0 or values.size != len(values):
        raise ValueError(
            "groups must hold one value for each row: a column itself, not its name or a table."
        )
    kinds = set(map(type, values.flat)) if values.dtype == object else set()
    is_named = len(kinds) == 1 and not issubclass(kinds.pop(), str | Real | list)
    if is_null.any() and values.dtype.kind != "f":
        raise ValueError("groups has missing values. Drop those rows, or give each a group.")
    if is_named:
        numbers: dict[Any, int] = {}
        values = np.array([numbers.setdefault(name, len(numbers)) for name in values.flat])
    return as_column(values, "groups", n_rows)


@dataclass(frozen=True)
class Units:
    """What is drawn independently, and so counts towards n: rows, or else whole groups of rows."""

    of_row: Array
    """For each row, its unit, numbered from 0 without gaps."""
    n: int
    has_groups: bool = False
    """Whether groups were given. Even groups of one row each rule out the binomial tail."""
    emphasis: Array | float = 1.0
    """A factor on each row's weight, for class weights. No certificate may be computed with one."""

    @classmethod
    def from_groups(cls, groups: Any, n_rows: int) -> "Units":
        if groups is None:
            return cls(np.arange(n_rows), n_rows)
        # Numbered by first row, so that the names of the groups play no part.
        _, first, of_row = np.unique(
            check_groups(groups, n_rows), return_index=True, return_inverse=True
        )
        return cls(first.argsort().argsort()[of_row], len(first), has_groups=True)

    @property
    def has_shared_units(self) -> bool:
        """Whether some unit holds more than one row."""
        return self.n < len(self.of_row)

    @cached_property
    def weights(self) -> Array:
        """Row weights that sum to 1 and weigh all units equally."""
        return self.emphasis / (self.n * np.bincount(self.of_row)[self.of_row])

    @cached_property
    def counts(self) -> Array:
        """Row weights that sum to 1 within each unit."""
        return 1 / np.bincount(self.of_row)[self.of_row]

    def subset(self, rows: Array) -> "Units":
        """The units of some rows, given as a mask or as positions."""
        of_row = self.of_row[rows]
        if 20 * len(of_row) < self.n:  # one class of many must not cost a pass over all units
            kept, of_row = np.unique(of_row, return_inverse=True)
            return Units(of_row, len(kept), self.has_groups)
        present = np.bincount(of_row, minlength=self.n) > 0
        return Units((np.cumsum(present) - 1)[of_row], int(present.sum()), self.has_groups)

    def means(self, losses: Array) -> Array:
        """Each unit's mean of losses in [0, 1], shape (n,)."""
        return np.minimum(np.bincount(self.of_row, losses) / np.bincount(self.of_row), 1.0)

    def mean(self, losses: Array) -> float:
        """The mean over units of each unit's mean loss, from losses in [0, 1], shape (n_rows,)."""
        # Not BLAS, whose threads would go on spinning while the booster's own want the cores.
        return float(min(np.einsum("i,i", self.weights, losses), 1.0))
