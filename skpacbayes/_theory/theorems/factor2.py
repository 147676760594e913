"""The first-order bound on a vote."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from skpacbayes._data.domains import Numbers, gibbs_arguments
from skpacbayes._theory.moments import Moments
from skpacbayes._theory.numerics.mixture import solve_mixture
from ._inequality import USUAL_INEQUALITY, OnAnyInequality, inequality_named
from ._theorem import TRIVIAL, Claim, Mean
from ._vote_bound import Slopes, VoteBound, VoteTheorem


class Factor2(OnAnyInequality, VoteTheorem):
    name = "factor2"
    wording = "A vote errs at most twice as often as a voter drawn at random."
    inputs = ()

    def bound(self, nats: Numbers, inequality: str, **inner: Any) -> Numbers:
        return 2 * inequality_named(inequality).bound(nats, **inner)

    def mean(self, risk: float, **others: Any) -> Mean:
        return Mean(risk, "error rate of one random voter", 2.0)

    def empirical(self, nats: float, risk: float, **others: Any) -> float:
        return 2 * risk

    def slopes(self, moments: Moments, kl: float, nats: float) -> Slopes:
        gibbs = solve_mixture(moments.risk, kl + nats, moments.n)
        return Slopes(2 * gibbs.value, risk=2 * gibbs.per_risk, kl=2 * gibbs.per_nat)

    def for_upper_bounds(self) -> VoteBound:
        return self

    def _claim(self, moments: Moments, kl_term: Mapping[str, Any]) -> Claim:
        return self.claim(inequality=USUAL_INEQUALITY, risk=moments.risk, n=moments.n, **kl_term)


def doubled(gibbs: Claim) -> Claim:
    """The claim about a vote that follows from any claim about its Gibbs classifier."""
    if gibbs.theorem == TRIVIAL.theorem:
        return TRIVIAL
    return Factor2.claim(inequality=gibbs.theorem, **gibbs.inputs).paying(*gibbs.ledger)


def factor2(
    risk: ArrayLike, *, kl: ArrayLike, n: ArrayLike, delta: ArrayLike = 0.05, constant: str = "xi"
) -> Numbers:
    """Twice `seeger`: where the vote errs, at least half of the weight is wrong."""
    nats, risk, kl, n = gibbs_arguments(risk, kl, n, delta)
    value = Factor2().bound(nats, "seeger", risk=risk, kl=kl, n=n, constant=constant)
    return np.minimum(value, 1.0)
