"""The C-bound: Cantelli's inequality on the weight that a vote puts on wrong answers."""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from skpacbayes._data.domains import SLACK, Numbers, gibbs_arguments, rate, round_up, size
from skpacbayes._theory.moments import Moments
from skpacbayes._theory.numerics.mixture import solve_mixture
from skpacbayes._theory.shares import C_BOUND, Budget
from ._inequality import INEQUALITY, USUAL_INEQUALITY, inequality_named
from ._inputs import DISAGREEMENT, KL, N_DISAGREEMENT, RISK, RISK_SHARE, N
from ._theorem import Claim
from ._vote_bound import Slopes, VoteBound, VoteTheorem
from .c_bound_joint import CBoundJoint


class CBound(VoteTheorem):
    name = "c_bound"
    wording = "The C-bound: a vote gains from its voters' disagreement."
    inputs = (INEQUALITY, RISK, DISAGREEMENT, KL, N, N_DISAGREEMENT, RISK_SHARE)
    uses_unlabeled = True

    def __init__(self, inequality: str = USUAL_INEQUALITY) -> None:
        self.inequality = inequality

    def bound(
        self,
        nats: Numbers,
        inequality: str,
        risk: Numbers,
        disagreement: Numbers,
        kl: Numbers,
        n: Numbers,
        n_disagreement: Numbers,
        risk_share: float,
        **constant: str,
    ) -> Numbers:
        inner = inequality_named(inequality)
        most_risk = inner.bound(nats - math.log(risk_share), risk=risk, kl=kl, n=n, **constant)
        pairs = {"kl": 2 * kl, "n": n_disagreement, **constant}
        least = inner.lower_bound(nats - math.log1p(-risk_share), disagreement, **pairs)
        return cantelli(most_risk, least)

    def within(self, budget: Budget, part: str, claim: Claim) -> Claim:
        """Reuse factor2's bound on the risk, so that `part` pays only for the disagreement."""
        both = Budget(both=budget["factor2"] + budget[part])
        shared = claim.with_inputs(risk_share=budget["factor2"] / both["both"])
        return shared.paying(both.share("both", "theorem"))

    def slopes(self, moments: Moments, kl: float, nats: float) -> Slopes:
        """Continue the bound above 1, so that an optimiser can leave a vacuous start."""
        risk = solve_mixture(moments.risk, kl + (nats + C_BOUND.nats("risk")), moments.n)
        complexity = 2 * kl + (nats + C_BOUND.nats("disagreement"))
        agreement = solve_mixture(1 - moments.disagreement, complexity, moments.n_disagreement)
        first, second = 1 - 2 * risk.value, max(2 * agreement.value - 1, 1e-12)  # of the margin
        gain = first * abs(first) / second
        per_risk, per_agreement = 4 * abs(first) / second, 2 * gain / second
        return Slopes(
            1 - gain,
            risk=per_risk * risk.per_risk,
            disagreement=-per_agreement * agreement.per_risk,
            kl=per_risk * risk.per_nat + 2 * per_agreement * agreement.per_nat,
        )

    def for_upper_bounds(self) -> VoteBound:
        return CBoundJoint(monotone=True)

    def _claim(self, moments: Moments, kl_term: Mapping[str, Any]) -> Claim:
        return self.claim(
            inequality=self.inequality,
            risk=moments.risk,
            disagreement=moments.disagreement,
            n=moments.n,
            n_disagreement=moments.n_disagreement,
            risk_share=C_BOUND["risk"],
            **kl_term,
        )


def c_bound(
    risk: ArrayLike,
    disagreement: ArrayLike,
    *,
    kl: ArrayLike,
    n: ArrayLike,
    delta: ArrayLike = 0.05,
    n_unlabeled: ArrayLike | None = None,
    constant: str = "xi",
) -> Numbers:
    """1 − (1 − 2r)²/(1 − 2d), with r bounded above and d below at δ/2 each.

    After Lacasse et al. and Germain et al.

    Parameters
    ----------
    risk, kl, n, delta : array-like
        See `skpacbayes.bounds`.
    disagreement : array-like
        The rate at which exactly one of two voters drawn from the posterior errs.
    n_unlabeled : array-like, default=None
        The number of rows on which `disagreement` was measured, if that is not `n`.
    constant : {"xi", "2sqrt(n)", "n+1"}, default="xi"
        As in `seeger`.

    Examples
    --------
    >>> print(f"{c_bound(0.3, 0.4, kl=5, n=1000):.4f}")
    0.8340
    """
    nats, risk, kl, n = gibbs_arguments(risk, kl, n, delta)
    n_pairs = n if n_unlabeled is None else size("n_unlabeled", n_unlabeled)
    arguments = risk, rate("disagreement", disagreement), kl, n, n_pairs, C_BOUND["risk"]
    return CBound().bound(nats, "seeger", *arguments, constant=constant)


def cantelli(risk: Numbers, disagreement: Numbers) -> Numbers:
    """The C-bound from an upper bound on the risk and a lower bound on the disagreement."""
    variance = 4 * risk * (1 - risk) * (1 + SLACK) - 2 * disagreement
    # No distribution has a negative variance: the two bounds cannot both be true.
    applies = (risk < 0.5) & (disagreement < 0.5) & (variance >= 0)
    ratio = variance / np.where(applies, 1 - 2 * disagreement, 1.0)
    return np.where(applies, round_up(ratio), 1.0)[()]
