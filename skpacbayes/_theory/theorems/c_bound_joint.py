"""The C-bound with the joint error and the disagreement in one confidence region."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from skpacbayes._data.domains import SLACK, Numbers, confidence_nats, non_negative, rate, size
from skpacbayes._theory.moments import Moments
from skpacbayes._theory.numerics.joint_dual import solve_joint
from ._inputs import DISAGREEMENT, JOINT_ERROR, KL, Input, N
from ._theorem import Claim
from ._vote_bound import Slopes, VoteBound, VoteTheorem


class CBoundJoint(VoteTheorem):
    name = "c_bound_joint"
    wording = "The C-bound, with joint error and disagreement in one confidence region."
    inputs = (
        JOINT_ERROR,
        DISAGREEMENT,
        KL,
        N,
        Input("monotone", rate, "whether those two are only upper bounds"),
    )

    def __init__(self, monotone: bool = False) -> None:
        self.monotone = monotone

    def bound(
        self, nats: float, joint_error: float, disagreement: float, kl: float, n: int, **form: bool
    ) -> float:
        return solve_joint(joint_error, disagreement, 2 * kl + nats, n, **form).value

    def slopes(self, moments: Moments, kl: float, nats: float) -> Slopes:
        given = moments.joint_error, moments.disagreement, 2 * kl + nats, moments.n_pairs
        value, per_joint_error, per_disagreement, per_nat = solve_joint(*given, self.monotone)
        return Slopes(value, 0.0, per_joint_error, per_disagreement, 2 * per_nat)

    def for_upper_bounds(self) -> VoteBound:
        return CBoundJoint(monotone=True)

    def _claim(self, moments: Moments, kl_term: Mapping[str, Any]) -> Claim:
        pairs = {"joint_error": moments.joint_error, "n": moments.n_pairs, **kl_term}
        return self.claim(disagreement=moments.disagreement, monotone=self.monotone, **pairs)


def c_bound_joint(
    joint_error: ArrayLike,
    disagreement: ArrayLike,
    *,
    kl: ArrayLike,
    n: ArrayLike,
    delta: ArrayLike = 0.05,
) -> Numbers:
    """The largest C-bound within one confidence region for both moments, after Germain et al.

    Both are measured on the same `n` rows, so their sum is at most 1.

    Examples
    --------
    >>> print(f"{c_bound_joint(0.1, 0.4, kl=5, n=1000):.4f}")
    0.6785
    """
    joint_error, disagreement = rate("joint_error", joint_error), rate("disagreement", disagreement)
    if np.any(joint_error + disagreement > 1 + SLACK):
        raise ValueError("joint_error + disagreement must be at most 1: the two are exclusive.")
    arguments = joint_error, disagreement, non_negative("kl", kl), size("n", n)
    return np.vectorize(CBoundJoint().bound, otypes=[float])(confidence_nats(delta), *arguments)[()]
