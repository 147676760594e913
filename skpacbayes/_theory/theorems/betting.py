"""A test-set bound that, unlike Gaffke's, also holds for a mean of many histograms."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from skpacbayes._data.domains import Numbers, confidence_nats, non_negative, positive, rate
from skpacbayes._theory.numerics.betting import first_ruled_out, histogram
from ._inputs import RISK, Input, N
from ._theorem import TRIVIAL, Claim, Mean, Theorem


class Betting(Theorem):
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

    def bound(
        self, nats: float, risk: float, levels: Sequence[float], counts: Sequence[float], n: int
    ) -> float:
        gains, rows = 1 - np.asarray(levels), np.asarray(counts)

        def log_wealth(mean: float, bets: Numbers) -> Numbers:
            factors = 1 - bets[:, None] + np.outer(bets, gains / (1 - mean))
            return np.where(rows > 0, np.log(factors), 0) @ rows

        return first_ruled_out(log_wealth, n, nats)

    def mean(self, risk: float, **others: Any) -> Mean:
        return Mean(risk)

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
    limit, numbers = float(positive("max_loss", max_loss)), non_negative("losses", losses)
    if numbers.ndim != 1 or not numbers.size or numbers.max() > limit:
        raise ValueError(f"losses must be a non-empty list of numbers up to max_loss={limit:g}.")
    claim = Betting.of_histogram(*histogram(numbers / limit))
    return limit * claim.value_at(float(confidence_nats(delta)))
