"""Bounds on the majority vote, from bounds on the moments of the weight on wrong answers."""

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import bdtrc

from .._numerics.domains import SLACK, Numbers, level, non_negative, rate, round_up, size
from .gibbs import seeger


def factor2(
    risk: ArrayLike, *, kl: ArrayLike, n: ArrayLike, delta: ArrayLike = 0.05, constant: str = "xi"
) -> Numbers:
    """Twice `seeger`: where the vote errs, at least half of the weight is wrong."""
    return np.minimum(2 * seeger(risk, kl=kl, n=n, delta=delta, constant=constant), 1.0)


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
    joint_error, pair_kl = rate("joint_error", joint_error), 2 * non_negative("kl", kl)
    return np.minimum(4 * seeger(joint_error, kl=pair_kl, n=n, delta=delta, constant=constant), 1.0)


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
    half = level("delta", delta) / 2
    most_risk = seeger(risk, kl=kl, n=n, delta=half, constant=constant)
    least_disagreement = seeger(
        rate("disagreement", disagreement),
        kl=2 * non_negative("kl", kl),
        n=n if n_unlabeled is None else size("n_unlabeled", n_unlabeled),
        delta=half,
        constant=constant,
        side="lower",
    )
    return cantelli(most_risk, least_disagreement)


def cantelli(risk: Numbers, disagreement: Numbers) -> Numbers:
    """The C-bound from an upper bound on the risk and a lower bound on the disagreement."""
    variance = 4 * risk * (1 - risk) * (1 + SLACK) - 2 * disagreement
    # No distribution has a negative variance: the two bounds cannot both be true.
    applies = (risk < 0.5) & (disagreement < 0.5) & (variance >= 0)
    ratio = variance / np.where(applies, 1 - 2 * disagreement, 1.0)
    return np.where(applies, round_up(ratio), 1.0)[()]


def panel_error(wrong_weight: Numbers, draws: int, quorum: int) -> Numbers:
    """The chance that at least `quorum` of `draws` voters err, each with this probability."""
    return bdtrc(quorum - 1, draws, wrong_weight)
