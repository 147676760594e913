"""A metric that is one mean or one rate, as the loss of each row that it counts."""

from dataclasses import dataclass, field
from typing import NoReturn

import numpy as np

from skpacbayes._data.tables import Array
from skpacbayes._theory.theorems import TRIVIAL, Claim
from .answers import Answers
from .base import Column, Labelling, Metric, is_averaged
from .counted import Rate
from .evidence import Loss, is_among, is_wrong


def is_single_mean(metric: Metric) -> bool:
    """Whether it is the mean of a loss over all rows, or over those that a rate counts."""
    is_rate = isinstance(metric, Rate) and len(metric.bad) == 1
    return is_rate or (metric.is_mean and not is_averaged(metric, Labelling(np.arange(2))))


def row_losses(
    metric: Metric, y: Array, true: Array, answers: Answers, labelling: Labelling, *, is_upper: bool
) -> tuple[Array, Array]:
    """The positions of the rows that count, and their losses in [0, 1]. `true` has y's codes."""
    columns = metric.columns(y, answers, labelling)
    found: list[tuple[Array, Array]] = []

    def sheet(key: Column) -> _Recorder:
        return _Recorder(true, columns[key](), found)

    metric.claim(sheet, labelling, is_upper=is_upper)
    ((rows, losses),) = found
    return rows, losses.astype(float)


@dataclass(frozen=True)
class _Recorder:
    """A `Source` that keeps the losses that it is asked about, and bounds nothing."""

    true: Array
    values: Array
    found: list[tuple[Array, Array]] = field(repr=False)
    is_shifted = has_independent_parts = False

    def error_rate(self) -> Claim:
        return self.mean(is_wrong)

    def mean(self, loss: Loss) -> Claim:
        return self._keep(np.arange(len(self.true)), loss(self.true, self.values))

    def mean_value(self, *, is_flipped: bool) -> Claim:
        return self.mean(lambda _, values: 1 - values if is_flipped else values)

    def rate(self, target: int, events: tuple[int, ...], others: tuple[int, ...]) -> Claim:
        rows = np.flatnonzero(is_among(target, events + others, self.true, self.values))
        return self._keep(rows, is_among(target, events, self.true[rows], self.values[rows]))

    def scored_rows(self) -> NoReturn:
        raise NotImplementedError

    def _keep(self, rows: Array, losses: Array) -> Claim:
        self.found.append((rows, losses))
        return TRIVIAL
