"""The C-bound with the joint error and the disagreement in one confidence region.

Its supremum over the region is computed from the dual. With s = −μ/(1 − μ) in (−1, 1) and
u = (1 − μ)²/ν in (0, 1), a pair of voters pays a = (1, s, s²) when both, one or neither errs, and

    4/(1 + s)² · (1 − e^(−c) Π (1 − u aₖ)^(qₖ)) / u

is a valid bound at every such (s, u), so an imperfect search can only loosen it.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import expit

from ._numbers import SLACK, Numbers, confidence_nats, non_negative, rate, round_up, size
from ._xi import xi

_POINTS = np.linspace(0, 1, 21)
_EDGE = 1e-6


class JointBound(NamedTuple):
    """The bound and its partial derivatives."""

    value: float
    per_joint_error: float = 0.0
    per_disagreement: float = 0.0
    per_nat: float = 0.0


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
    complexity = 2 * non_negative("kl", kl) + confidence_nats(delta)
    solve = np.vectorize(lambda *numbers: solve_joint(*numbers).value, otypes=[float])
    return solve(joint_error, disagreement, complexity, size("n", n))[()]


def solve_joint(
    joint_error: float, disagreement: float, complexity: float, n: float, monotone: bool = False
) -> JointBound:
    """`monotone` keeps to μ ≤ 0, which stays valid when the moments are only upper bounds."""
    radius = (complexity + np.log(xi(n) + n)) / n
    if radius > 40:
        return JointBound(1.0)
    neither = max(1 - joint_error - disagreement, 0.0)

    def dual(s: Numbers, logit: Numbers) -> Numbers:
        u = expit(logit)
        both = radius - joint_error * np.log1p(-u) - neither * np.log1p(-u * s * s)
        one = -disagreement * np.log1p(-u * s)
        exponent = both + one + SLACK * (both + np.abs(one))
        return -4 * np.expm1(-exponent) / (u * (1 + s) ** 2)

    def best_logit(s: Numbers) -> Numbers:
        edge = np.full(np.shape(s), 30.0)
        return _zoom(lambda logit: dual(np.expand_dims(s, -1), logit), -edge, edge, steps=6)

    lowest = 0.0 if monotone else -1 + _EDGE
    s = _zoom(lambda s: dual(s, best_logit(s)), np.array(lowest), np.array(1 - _EDGE), steps=6)
    logit = best_logit(s)
    value = float(dual(s, logit))
    if not 0 <= value < 1:  # below 0, the region holds no possible distribution
        return JointBound(1.0)
    # At the optimum the dual's own partial derivatives are the bound's.
    u = expit(logit)
    per_exponent = 4 / (u * (1 + s) ** 2) - value
    both, one, neither = -np.log1p(-u * s ** np.arange(3))
    return JointBound(
        float(round_up(value)),
        per_exponent * (both - neither),
        per_exponent * (one - neither),
        per_exponent / n,
    )


def _zoom(f: Callable[[Numbers], Numbers], low: Numbers, high: Numbers, steps: int) -> Numbers:
    """Minimise unimodal functions side by side, each on a grid that closes in on its best point."""
    for _ in range(steps):
        spacing = (high - low) * _POINTS[1]
        best = low + spacing * f(low[..., None] + (high - low)[..., None] * _POINTS).argmin(-1)
        low, high = np.maximum(best - spacing, low), np.minimum(best + spacing, high)
    return best
