"""Scored rows, and the test-set bounds that they give."""

from collections.abc import Callable, Collection
from dataclasses import dataclass, replace
from typing import Protocol, TypeAlias

import numpy as np

from skpacbayes._data.tables import Array
from skpacbayes._data.units import Units
from skpacbayes._theory.numerics.betting import histogram
from skpacbayes._theory.theorems import Claim
from skpacbayes._theory.theorems.betting import Betting
from skpacbayes._theory.theorems.betting_ratio import BettingRatio
from skpacbayes._theory.theorems.binomial_tail import BinomialTail

Loss: TypeAlias = Callable[[Array, Array], Array]
"""From true and predicted class codes to booleans, or to losses in [0, 1]."""


# What can become of a row, when one class is set against the rest.
TRUE_NEGATIVE, FALSE_POSITIVE, FALSE_NEGATIVE, TRUE_POSITIVE = range(4)


def is_among(target: int, outcomes: Collection[int], true: Array, predicted: Array) -> Array:
    """Whether each row has one of these outcomes, when class `target` is the positive one."""
    is_wanted = np.array([each in outcomes for each in range(4)])
    return is_wanted[2 * (true == target) + (predicted == target)]


class Source(Protocol):
    """What a metric asks its questions of. Each answer bounds a number in [0, 1] from above."""

    def mean(self, loss: Loss) -> Claim:
        """The mean of a loss of the predicted labels."""

    def rate(self, target: int, events: tuple[int, ...], others: tuple[int, ...]) -> Claim:
        """The rows whose outcome is among `events`, over those and the ones among `others`."""

    def mean_value(self, *, is_flipped: bool) -> Claim:
        """The mean of losses that were computed row by row, or of one minus them."""


@dataclass(frozen=True)
class Evidence:
    """Each row's true class, and one thing about it: its predicted class, its loss or its score."""

    true: Array
    values: Array
    repeats: Array | None = None
    """How many rows each entry stands for, where equal rows were merged."""
    unit: Array | None = None
    """With groups or weights, the independent unit that each row belongs to."""
    weight: Array | None = None
    """Each row's weight. Those of one unit sum to at most 1."""
    is_even: bool = False
    """Whether they sum to exactly 1, whatever rows might have been drawn."""

    @classmethod
    def of(
        cls, true: Array, values: Array, units: Units, weights: Array | None = None
    ) -> "Evidence":
        """`weights` are as parts of the largest that is possible."""
        if weights is None and not units.has_groups:
            return cls(true, values)
        weight = units.n * units.weights * (1.0 if weights is None else weights)
        return cls(true, values, None, units.of_row, weight, is_even=weights is None)

    @property
    def n_rows(self) -> int:
        return len(self.true) if self.repeats is None else round(float(self.repeats.sum()))

    @property
    def n_units(self) -> int:
        return self.n_rows if self.unit is None else len(np.unique(self.unit))

    @property
    def sizes(self) -> Array:
        """What each entry weighs in an estimate."""
        given = self.weight if self.repeats is None else self.repeats
        return np.ones(len(self.true)) if given is None else given

    def where(self, rows: Array) -> "Evidence":
        """Given which rows these are, they are independent draws from their part of the data."""
        columns = {
            name: getattr(self, name) for name in ("true", "values", "repeats", "unit", "weight")
        }
        kept = {name: column[rows] for name, column in columns.items() if column is not None}
        return replace(self, **kept, is_even=False)

    def merged(self, n_classes: int) -> "Evidence":
        """Predicted labels as a confusion table, unless groups or weights tell rows apart."""
        if self.unit is not None:
            return self
        cells = self.true.astype(np.intp) * n_classes + self.values
        if n_classes**2 <= len(cells):
            found = np.flatnonzero(counts := np.bincount(cells, self.repeats))
            return Evidence(*np.divmod(found, n_classes), counts[found])
        found, positions = np.unique(cells, return_inverse=True)
        return Evidence(*np.divmod(found, n_classes), np.bincount(positions, self.repeats))

    def mean(self, loss: Loss) -> Claim:
        return self.claim_on(loss(self.true, self.values))

    def rate(self, target: int, events: tuple[int, ...], others: tuple[int, ...]) -> Claim:
        rows = self.where(is_among(target, events + others, self.true, self.values))
        return rows.claim_on(is_among(target, events, rows.true, rows.values))

    def mean_value(self, *, is_flipped: bool) -> Claim:
        return self.claim_on(1 - self.values if is_flipped else self.values)

    def claim_on(self, losses: Array) -> Claim:
        """The binomial tail needs losses of 0 or 1. Only their type can promise that."""
        if self.unit is not None:
            unit, weight = np.unique(self.unit, return_inverse=True)[1], self.sizes
            lost = np.minimum(np.bincount(unit, weight * losses), 1.0)
            if not self.is_even:
                return BettingRatio.of(lost, np.bincount(unit, weight))
            return Betting.of_histogram(*histogram(lost))
        repeats = 1.0 if self.repeats is None else self.repeats
        if losses.dtype != bool:
            return Betting.of_histogram(*histogram(losses, repeats))
        errors, n = round(float(np.sum(losses * repeats))), self.n_rows
        return BinomialTail.claim(errors=errors, n=n).with_estimate(errors / n if n else None)
