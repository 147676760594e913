"""Pairs of a lost weight and a weight, summarised on a fixed grid of their rate and weight."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from skpacbayes._data.domains import Numbers
from .bins import SUM_ERROR, blocks, tally

_N_RATES, _N_WEIGHTS = 251, 61  # primes, so that no round number is on the edge of a cell
_REDUCTIONS = np.add, np.add, np.add, np.minimum, np.maximum, np.minimum, np.maximum


class RatioCells(NamedTuple):
    """For each occupied cell: its pairs' number, their two sums, and two ranges.

    A pair's rate is its lost weight over its weight. Each field has shape (n_cells,). The cells of
    parts of the data add up to those of the whole.
    """

    counts: Numbers
    lost: Numbers
    weights: Numbers
    least_rates: Numbers
    greatest_rates: Numbers
    least_weights: Numbers
    greatest_weights: Numbers

    @classmethod
    def of(cls, lost: Numbers, weights: Numbers) -> "RatioCells":
        """From pairs with 0 ≤ lost ≤ weight ≤ 1, both of shape (n,). Weights of 0 are left out."""
        lost, weights = np.asarray(lost, dtype=float), np.asarray(weights, dtype=float)
        return cls.total(cls._one_each(lost[run], weights[run]) for run in blocks(len(weights)))

    @classmethod
    def total(cls, parts: Iterable["RatioCells"]) -> "RatioCells":
        """The cells of all the parts' pairs together."""
        placed = ((part._positions(), part) for part in parts)
        return cls(*tally(placed, _REDUCTIONS, (_N_RATES + 1) * (_N_WEIGHTS + 1)))

    def flipped(self) -> "RatioCells":
        """The cells of the weight that was not lost. Flip a total, not its parts."""
        return self._replace(
            lost=np.maximum(self.weights * (1 + SUM_ERROR) - self.lost, 0.0),
            least_rates=1 - self.greatest_rates,
            greatest_rates=1 - self.least_rates,
        )

    @classmethod
    def _one_each(cls, lost: Numbers, weights: Numbers) -> "RatioCells":
        # Sums of a group's row weights can pass their limits by rounding, but by no more.
        if not np.all((lost >= -1e-9) & (lost <= weights + 1e-9) & (weights <= 1 + 1e-9)):
            raise ValueError("Each pair must have 0 <= lost <= weight <= 1.")
        if not (has_weight := weights > 0).all():
            lost, weights = lost[has_weight], weights[has_weight]
        weights = np.minimum(weights, 1.0)
        lost = np.minimum(np.maximum(lost, 0.0), weights)
        rates = lost / weights
        return cls(None, lost, weights, rates, rates, weights, weights)

    def _positions(self) -> Numbers:
        rows = (np.sqrt(self.least_weights) * _N_WEIGHTS).astype(np.intp)
        return rows * (_N_RATES + 1) + (self.least_rates * _N_RATES).astype(np.intp)
