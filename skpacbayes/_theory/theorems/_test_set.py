"""The test-set bound: on one predictor that was fixed without the rows that score it."""

from typing import NamedTuple

import numpy as np

from skpacbayes._data.tables import Array
from skpacbayes._data.units import Units
from skpacbayes._theory.numerics.betting import histogram
from ._theorem import Claim
from .betting import Betting
from .betting_ratio import BettingRatio
from .binomial_tail import BinomialTail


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

    @classmethod
    def of(cls, units: Units, weights: Array | None = None) -> "Weighing":
        """`weights` are divided by the largest that is possible."""
        if weights is None and not units.has_groups:
            return cls()
        weight = units.counts if weights is None else units.counts * weights
        return cls(None, units.of_row, weight, is_even=weights is None)

    def where(self, rows: Array) -> "Weighing":
        repeats, unit, weight = (None if each is None else each[rows] for each in self[:3])
        return Weighing(repeats, unit, weight)

    def claim(self, losses: Array) -> Claim:
        """Bound the mean of `losses`, shape (n_rows,): booleans, or numbers in [0, 1].

        The exact binomial tail needs each loss to be 0 or 1. Only the type can promise that, not
        the values, and a group's mean is no such loss.
        """
        if self.unit is not None:
            unit = np.unique(self.unit, return_inverse=True)[1]
            lost = np.minimum(np.bincount(unit, self.weight * losses), 1.0)
            if not self.is_even:
                return BettingRatio.of(lost, np.bincount(unit, self.weight))
            return Betting.of_histogram(*histogram(lost))
        repeats = np.ones(1) if self.repeats is None else self.repeats
        if losses.dtype != bool:
            return Betting.of_histogram(*histogram(losses, repeats))
        errors = round(float(np.sum(losses * repeats)))
        n = len(losses) if self.repeats is None else round(float(repeats.sum()))
        return BinomialTail.claim(errors=errors, n=n).with_estimate(errors / n if n else None)


def fixed_predictor_claim(losses: Array, units: Units) -> Claim:
    return Weighing.of(units).claim(losses)


def forecast_claim(losses: Array, units: Units, n: int) -> Claim:
    """About what n units would certify, of which these are a sample. It only steers a search."""
    if losses.dtype == bool and not units.has_groups:
        return BinomialTail.claim(errors=round(units.mean(losses) * n), n=n)
    return Betting.of(units.means(losses), n)
