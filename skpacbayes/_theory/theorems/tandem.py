"""The second-order bound on a vote."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from skpacbayes._data.domains import Numbers, confidence_nats, non_negative, rate, size
from skpacbayes._theory.moments import Moments
from skpacbayes._theory.numerics.mixture import solve_mixture
from ._inequality import INEQUALITY, USUAL_INEQUALITY, inequality_named
from ._inputs import JOINT_ERROR, KL, N
from ._theorem import Claim, Mean
from ._vote_bound import Slopes, VoteBound, VoteTheorem


class Tandem(VoteTheorem):
    name = "tandem"
    wording = "A vote errs at most four times as often as two random voters err together."
    inputs = (INEQUALITY, JOINT_ERROR, KL, N)

    def bound(
        self, nats: Numbers, inequality: str, joint_error: Numbers, kl: Numbers, **inner: Any
    ) -> Numbers:
        return 4 * inequality_named(inequality).bound(nats, risk=joint_error, kl=2 * kl, **inner)

    def mean(self, joint_error: float, **others: Any) -> Mean:
        return Mean(joint_error, "rate at which two random voters both err", 4.0)

    def slopes(self, moments: Moments, kl: float, nats: float) -> Slopes:
        pairs = solve_mixture(moments.joint_error, 2 * kl + nats, moments.n_pairs)
        return Slopes(4 * pairs.value, joint_error=4 * pairs.per_risk, kl=8 * pairs.per_nat)

    def for_upper_bounds(self) -> VoteBound:
        return self

    def _claim(self, moments: Moments, kl_term: Mapping[str, Any]) -> Claim:
        pairs = {"joint_error": moments.joint_error, "n": moments.n_pairs}
        return self.claim(inequality=USUAL_INEQUALITY, **pairs, **kl_term)


def tandem(
    joint_error: ArrayLike,
    *,
    kl: ArrayLike,
    n: ArrayLike,
    delta: ArrayLike = 0.05,
    constant: str = "xi",
) -> Numbers:
    """4 kl⁺(joint_error, (2 KL + ln(ξ(n)/δ))/n), after Masegosa et al.

    `joint_error` is the rate at which two voters drawn from the posterior both err.
    """
    joint_error, kl = rate("joint_error", joint_error), non_negative("kl", kl)
    nats = confidence_nats(delta)
    value = Tandem().bound(nats, "seeger", joint_error, kl, n=size("n", n), constant=constant)
    return np.minimum(value, 1.0)
