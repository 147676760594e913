"""The vote bounds as smooth functions of the moments and the KL term.

They are not capped at 1, so that an optimiser can find its way out of a vacuous start.
"""

import math
from collections.abc import Callable
from typing import NamedTuple, TypeAlias

from .._numerics.joint_dual import solve_joint
from .._numerics.mixture import solve_mixture
from .._statistics.moments import Moments


class Slopes(NamedTuple):
    """A bound's partial derivatives."""

    risk: float = 0.0
    joint_error: float = 0.0
    disagreement: float = 0.0
    kl: float = 0.0


Objective: TypeAlias = Callable[[Moments, float, float], tuple[float, Slopes]]
"""From the moments, the KL term and ln(1/δ)."""


def factor2(moments: Moments, kl: float, nats: float) -> tuple[float, Slopes]:
    bound = solve_mixture(moments.risk, kl + nats, moments.n)
    return 2 * bound.value, Slopes(risk=2 * bound.per_risk, kl=2 * bound.per_nat)


def tandem(moments: Moments, kl: float, nats: float) -> tuple[float, Slopes]:
    bound = solve_mixture(moments.joint_error, 2 * kl + nats, moments.n_pairs)
    return 4 * bound.value, Slopes(joint_error=4 * bound.per_risk, kl=8 * bound.per_nat)


def c_bound(moments: Moments, kl: float, nats: float) -> tuple[float, Slopes]:
    nats += math.log(2)
    risk = solve_mixture(moments.risk, kl + nats, moments.n)
    agreement = solve_mixture(1 - moments.disagreement, 2 * kl + nats, moments.n_disagreement)
    first, second = 1 - 2 * risk.value, max(2 * agreement.value - 1, 1e-12)  # of the margin
    gain = first * abs(first) / second
    per_risk, per_agreement = 4 * abs(first) / second, 2 * gain / second
    return 1 - gain, Slopes(
        risk=per_risk * risk.per_risk,
        disagreement=-per_agreement * agreement.per_risk,
        kl=per_risk * risk.per_nat + 2 * per_agreement * agreement.per_nat,
    )


def c_bound_joint(
    moments: Moments, kl: float, nats: float, monotone: bool = False
) -> tuple[float, Slopes]:
    pairs = moments.joint_error, moments.disagreement
    bound = solve_joint(*pairs, 2 * kl + nats, moments.n_pairs, monotone)
    return bound.value, Slopes(
        0.0, bound.per_joint_error, bound.per_disagreement, 2 * bound.per_nat
    )


OBJECTIVES: dict[str, Objective] = {
    "factor2": factor2,
    "tandem": tandem,
    "c_bound": c_bound,
    "c_bound_joint": c_bound_joint,
}
