"""The test-set bound for the mean of a loss that can lie between 0 and its maximum."""

import math
from collections.abc import Sequence
from typing import Any, ClassVar

import numpy as np
from numpy.typing import ArrayLike

from skpacbayes._data.domains import Numbers, confidence_nats, count, rate, scaled_losses
from skpacbayes._theory.numerics.bins import Bins
from skpacbayes._theory.numerics.gaffke import Bootstrap
from skpacbayes._theory.numerics.shared_levels import shared_histograms
from skpacbayes._theory.numerics.tails import invert_binomial
from ._inputs import RISK, Input, N
from ._theorem import TRIVIAL, BoundsRisk, Claim

LEVELS = Input("levels", rate, "a histogram's losses, as parts of the largest one", is_list=True)
HIGHEST_MOVED = Input(
    "highest_moved", rate, "losses up to this were moved apart to shorten the histogram; 0 if none"
)


class OnBootstrap(BoundsRisk):
    """A theorem whose bound is a quantile of one Bayesian bootstrap."""

    def bootstrap(self, *args: Any, **inputs: Any) -> Bootstrap:
        raise NotImplementedError

    def bound(self, nats: float, **inputs: Any) -> float:
        return self.bootstrap(**inputs).bound(nats)


class Gaffke(OnBootstrap):
    name = "gaffke"
    wording = (
        "Gaffke's bound: the Bayesian bootstrap with one worst-case row added, for a predictor "
        "fixed without these rows."
    )
    inputs: ClassVar[tuple[Input, ...]] = (
        RISK,
        LEVELS,
        Input("counts", count, "how many rows are at each", is_list=True),
        HIGHEST_MOVED,
        N,
    )

    @classmethod
    def of(cls, losses: Numbers, n: int | None = None, *, repeats: Numbers | None = None) -> Claim:
        """The claim on the mean of independent losses in [0, 1], shape (n_losses,).

        A difference d of two such losses goes in as (1 + d)/2, and 2·bound − 1 then bounds it.
        `repeats`, whole numbers of the same shape, says how many rows have each loss. With `n`, the
        result is a forecast for n such losses. A search can steer by it, but it proves nothing.
        """
        return cls.of_bins(Bins.of(losses, repeats), n)

    @classmethod
    def of_bins(cls, bins: Bins, n: int | None = None) -> Claim:
        """Make the same claim from the losses' bins, which add up over parts of the data."""
        if not (n_rows := int(bins.counts.sum())):
            return TRIVIAL
        levels, counts, highest_moved = bins.histogram()
        risk, n = min(float(bins.sums.sum()) / n_rows, 1.0), n or n_rows
        counts = counts if n == n_rows else counts * (n / n_rows)
        claim = cls.claim(risk=risk, levels=levels, counts=counts, highest_moved=highest_moved, n=n)
        return claim.with_estimate(risk)

    def bootstrap(
        self, levels: Sequence[float], counts: Sequence[int], highest_moved: float, **others: Any
    ) -> Bootstrap:
        return Bootstrap.of_mean(levels, counts, highest_moved)

    def bound(self, nats: float, **inputs: Any) -> float:
        # For losses of 0 or 1 the two bounds are one. The binomial tail underflows at a tiny δ.
        is_binary = len(inputs["levels"]) <= 2 and set(inputs["levels"]) <= {0, 1}
        if is_binary and not inputs["highest_moved"] and nats < 500:
            return invert_binomial(np.dot(inputs["levels"], inputs["counts"]), inputs["n"], nats)
        return super().bound(nats, **inputs)

    def check(
        self, risk: float, levels: Numbers, counts: Numbers, highest_moved: float, n: int
    ) -> None:
        check_histograms(levels, counts, highest_moved, [n])
        if not math.isclose(np.dot(levels, counts) / n, risk, abs_tol=1e-9):
            raise ValueError("risk must be the mean of the histogram.")


def histogram_inputs(samples: Sequence[Numbers], n_levels: int) -> dict[str, Any]:
    """Reduce several samples of losses to the inputs that `check_histograms` takes."""
    levels, counts, highest_moved = shared_histograms(samples, n_levels)
    return {"levels": levels, "counts": counts.ravel(), "highest_moved": highest_moved}


def check_histograms(
    levels: Sequence[float], counts: Sequence[int], highest_moved: float, sizes: Sequence[int]
) -> None:
    """Raise unless `counts` holds a histogram on `levels` for each of `sizes`, in turn."""
    is_table = len(counts) == len(levels) * len(sizes)
    if not is_table or np.any(np.reshape(counts, (len(sizes), -1)).sum(axis=1) != sizes):
        raise ValueError(
            "counts must hold one number for each of the levels, and sum to the histogram's rows."
        )
    if np.any(np.diff(levels) <= 0) or highest_moved > max(levels) + 1e-9:
        raise ValueError("levels must rise, and highest_moved must not be above them all.")


def gaffke(losses: ArrayLike, *, max_loss: float = 1.0, delta: float = 0.05) -> float:
    """An upper bound on the mean of independent losses, after Gaffke.

    It is the Bayesian bootstrap's upper limit, after one row with the largest possible loss has
    been added. Unlike a bootstrap, it holds for any number of rows. For losses that are all 0 or
    `max_loss` it equals `binomial_tail`.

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
    >>> print(f"{gaffke([2.0, 3.0] * 100, max_loss=10):.2f}")
    2.63
    """
    limit, scaled = scaled_losses(losses, max_loss)
    return limit * Gaffke.of(scaled).value_at(float(confidence_nats(delta)))
