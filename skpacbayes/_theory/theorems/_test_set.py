"""The test-set bound: on one predictor that was fixed without the rows that score it."""

from typing import Any, NamedTuple

import numpy as np

from skpacbayes._data.tables import Array
from skpacbayes._data.units import Units
from skpacbayes._theory.numerics.bins import Bins
from ._theorem import Claim
from .binomial_tail import BinomialTail
from .gaffke import Gaffke
from .gaffke_ratio import GaffkeRatio


class Weighing(NamedTuple):
    """How much each of some rows counts. By default each is one independent draw."""

    repeats: Array | None = None
    """How many rows each entry stands for, where equal rows were merged."""
    unit: Array | None = None
    """With groups or weights, the independent unit that each row belongs to."""
    weight: Array | None = None
    """Each row's weight. Those of one unit sum to at most 1."""
    is_even: bool = False
    """Whether they sum to exactly 1, whatever rows might have been drawn."""
    has_groups: bool = False
    per_group: bool = False
    """Whether each group that has any of the rows counts once, however many it has."""

    @classmethod
    def of(cls, units: Units, weights: Array | None = None, per_group: bool = False) -> "Weighing":
        """The caller must have divided `weights` by the largest weight that is possible."""
        if weights is None and not units.has_groups:
            return cls()
        weight = units.counts if weights is None else units.counts * weights
        return cls(None, units.of_row, weight, weights is None, units.has_groups, per_group)

    def where(self, rows: Array) -> "Weighing":
        repeats, unit, weight = (None if each is None else each[rows] for each in self[:3])
        return Weighing(repeats, unit, weight, False, self.has_groups, self.per_group)

    def claim(self, losses: Array, *, is_flipped: bool = False) -> Claim:
        """Bound the mean of `losses`, or if `is_flipped` of one minus them.

        They are booleans or numbers in [0, 1], shape (n_rows,). Entries that stand for unequal rows
        give the sum, the least and the greatest of those rows' losses, shape (n_entries, 3).
        """
        if self.unit is not None:
            return self._by_unit(1.0 - losses if is_flipped else losses)
        if losses.dtype == bool:  # only the type can promise that each loss is 0 or 1
            repeats = np.ones(len(losses), bool) if self.repeats is None else self.repeats
            errors, n = round(repeats[losses != is_flipped].sum()), round(repeats.sum())
            return BinomialTail.claim(errors=errors, n=n).with_estimate(errors / n if n else None)
        if losses.ndim == 1:
            bins = Bins.of(losses, self.repeats)
        else:
            bins = Bins.total([Bins(self.repeats, *losses.T)])
        return Gaffke.of_bins(bins.flipped() if is_flipped else bins)

    def _by_unit(self, losses: Array) -> Claim:
        unit: Any = self.unit
        if 20 * len(unit) < unit.max(initial=0):  # a few rows must not cost a pass over all units
            unit = np.unique(unit, return_inverse=True)[1]
        weights, lost = np.bincount(unit, self.weight), np.bincount(unit, self.weight * losses)
        weights, lost = weights[weights > 0], lost[weights > 0]
        if self.is_even or self.per_group:
            return Gaffke.of(np.minimum(lost / weights, 1.0))
        weights = np.minimum(weights, 1.0)
        return GaffkeRatio.of(np.minimum(lost, weights), weights)


def fixed_predictor_claim(losses: Array, units: Units) -> Claim:
    return Weighing.of(units).claim(losses)


def forecast_claim(losses: Array, units: Units, n: int) -> Claim:
    """Estimate what n units would certify from a sample of them. It only steers a search."""
    if losses.dtype == bool and not units.has_groups:
        return BinomialTail.claim(errors=round(units.mean(losses) * n), n=n)
    return Gaffke.of(units.means(losses), n)
