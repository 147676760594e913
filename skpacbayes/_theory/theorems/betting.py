"""A test-set bound that, unlike Gaffke's, also holds for a mean of many histograms."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from skpacbayes._data.domains import Numbers, confidence_nats, non_negative, rate, scaled_losses
from skpacbayes._theory.numerics.betting import first_ruled_out, histogram
from ._inputs import RISK, Input, N
from ._theorem import TRIVIAL, BoundsRisk, Claim


class Betting(BoundsRisk):
    name = "betting"
    wording = (
        "The betting bound of Waudby-Smith and Ramdas, which gains where the losses vary little, "
        "for a predictor fixed without these rows."
    )
    inputs = (
        RISK,
        Input(
            "levels", rate, "a histogram's losses, as parts of the largest possible", is_list=True
        ),
        Input("counts", non_negative, "how many rows are at each", is_list=True),
        N,
    )

    @classmethod
    def of_histogram(cls, levels: Numbers, counts: Numbers) -> Claim:
        """The claim from losses in [0, 1] and how many rows have each, with its estimate."""
        if not (n := round(float(np.sum(counts)))):
            return TRIVIAL
        risk = min(float(levels @ counts) / n, 1.0)
        return cls.claim(risk=risk, levels=levels, counts=counts, n=n).with_estimate(risk)

    def bound(self, nats: float, levels: Numbers, counts: Numbers, n: int, **others: Any) -> float:
        def factors(mean: float, bets: Numbers) -> Numbers:
            return 1 - bets[:, None] + np.outer(bets, (1 - np.asarray(levels)) / (1 - mean))

        return first_ruled_out(factors, counts, n, nats)

    def check(self, risk: float, levels: Sequence[float], counts: Sequence[float], n: int) -> None:
        if len(levels) != len(counts) or not math.isclose(sum(counts), n, rel_tol=1e-9):
            raise ValueError("counts must hold one number for each of the levels, and sum to n.")
        if not math.isclose(np.dot(levels, counts) / n, risk, abs_tol=1e-9):
            raise ValueError("risk must be the mean of the histogram.")


def betting(losses: ArrayLike, *, max_loss: float = 1.0, delta: float = 0.05) -> float:
    """An upper bound on the mean of independent losses, after Waudby-Smith and Ramdas.

    It adapts to their variance. At a number of rows that is fixed beforehand, `gaffke` is tighter.

    Parameters
    ----------
    losses : array-like of shape (n,)
        One predictor's losses, on rows that played no part in fitting or choosing it.
    max_loss : float, default=1.0
        The largest loss that is possible, not the largest that occurred. It is the vacuous bound.
    delta : float, default=0.05
        The probability with which the bound may fail.

    Examples
    --------
    >>> print(f"{betting([2.0, 3.0] * 100, max_loss=10):.2f}")
    2.69
    """
    limit, scaled = scaled_losses(losses, max_loss)
    claim = Betting.of_histogram(*histogram(scaled))
    return limit * claim.value_at(float(confidence_nats(delta)))


class BettingRatio(BoundsRisk):
    """Betting on a ratio of two means. Only stored certificates use it: Gaffke's is tighter."""

    name = "betting_ratio"
    wording = (
        "The betting bound of Waudby-Smith and Ramdas on a weighted mean, for a predictor fixed "
        "without these rows."
    )
    inputs = (
        RISK,
        Input("losses", rate, "for each bar of a histogram: the weight that is lost", is_list=True),
        Input("gains", rate, "the rest of the weight", is_list=True),
        Input("counts", non_negative, "and how many rows, or groups, are at it", is_list=True),
        N,
    )

    def bound(self, nats: float, losses: Numbers, gains: Numbers, **bars: Any) -> float:
        def factors(ratio: float, bets: Numbers) -> Numbers:
            return 1 + np.outer(bets, np.asarray(gains) * ratio / (1 - ratio) - np.asarray(losses))

        return first_ruled_out(factors, bars["counts"], bars["n"], nats)

    def check(self, risk: float, losses: Numbers, gains: Numbers, counts: Numbers, n: int) -> None:
        if not len(losses) == len(gains) == len(counts) or not math.isclose(sum(counts), n):
            raise ValueError("losses, gains and counts must be equally long, and counts sum to n.")
        lost, gained = np.dot(losses, counts), np.dot(gains, counts)
        if not math.isclose(lost, risk * (lost + gained), abs_tol=1e-9 * n):
            raise ValueError("risk must be the ratio that the histogram gives.")
