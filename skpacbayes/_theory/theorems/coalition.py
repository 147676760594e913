"""The first-order bound on a hard vote, which gains where the voters are few."""

import math
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from skpacbayes._data.domains import Numbers, gibbs_arguments, level, non_negative, round_up
from ._inequality import OnAnyInequality, inequality_named
from ._inputs import Input
from ._theorem import TRIVIAL, Claim, Mean
from .seeger import Seeger

_MOST_ENUMERATED = 24
_ROUNDING = 1e-9  # far more than the vote's own sums can be off by

COALITION = Input("coalition", level, "the least weight of voters that can make the vote err")


class Coalition(OnAnyInequality):
    name = "coalition"
    wording = (
        "The bound of Leblanc and Germain: a hard vote errs only where voters with at least the "
        "weight of its smallest losing coalition err."
    )
    inputs = (COALITION,)

    @classmethod
    def of(cls, gibbs: Claim, coalition: float) -> Claim:
        """The claim about a hard vote that follows from a claim about its Gibbs classifier."""
        if gibbs.theorem == TRIVIAL.theorem:
            return TRIVIAL
        claim = cls.claim(inequality=gibbs.theorem, coalition=coalition, **gibbs.inputs)
        return claim.paying(*gibbs.ledger)

    def bound(self, nats: Numbers, inequality: str, coalition: float, **inner: Any) -> Numbers:
        return inequality_named(inequality).bound(nats, **inner) / coalition

    def mean(self, risk: float, coalition: float, **others: Any) -> Mean:
        return Mean(risk, "error rate of one random voter", 1 / coalition)

    def empirical(self, nats: float, risk: float, coalition: float, **others: Any) -> float:
        return risk / coalition


def smallest_losing_coalition(weights: Numbers) -> float:
    """The least sum of some of the weights that reaches 1/2, rounded down; 1/2 if that is hard."""
    weights = weights[weights > 0]
    if np.all(weights == weights[0]):
        least = math.ceil(len(weights) / 2) / len(weights)
    elif len(weights) <= _MOST_ENUMERATED:
        # Each sum from one half of the voters, with the least sum from the other that tops it up.
        left, right = _subset_sums(weights[::2]), np.append(_subset_sums(weights[1::2]), np.inf)
        least = np.min(left + right[np.searchsorted(right, 0.5 - _ROUNDING - left)])
    else:
        least = 0.5
    return float(max(least - _ROUNDING, 0.5))


def _subset_sums(weights: Numbers) -> Numbers:
    sums = np.zeros(1)
    for weight in weights:
        sums = np.append(sums, sums + weight)
    return np.sort(sums)


def coalition(
    risk: ArrayLike, *, weights: ArrayLike, kl: ArrayLike, n: ArrayLike, delta: ArrayLike = 0.05
) -> Numbers:
    """`seeger` over the least sum of a hard vote's `weights` that reaches half of them all.

    After Leblanc and Germain. Three equal voters pay a factor of 3/2 where `factor2` pays 2.

    Examples
    --------
    >>> print(f"{coalition(0.1, weights=[1, 1, 1], kl=2, n=1000):.4f}")
    0.2162
    """
    nats, risk, kl, n = gibbs_arguments(risk, kl, n, delta)
    given = non_negative("weights", weights)
    if given.ndim != 1 or not 0 < given.sum() < np.inf:
        raise ValueError("weights must be a list of finite numbers, not all of them zero.")
    least = smallest_losing_coalition(given / given.sum())
    return round_up(Seeger().bound(nats, risk, kl, n) / least)
