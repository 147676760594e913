"""A vote's error on another domain, from which there are only unlabelled rows."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from skpacbayes._data.domains import (
    Numbers,
    confidence_nats,
    non_negative,
    positive,
    rate,
    round_up,
    size,
)
from skpacbayes._theory.shares import DOMAINS
from ._inputs import DISAGREEMENT, JOINT_ERROR, KL, Input, N
from ._theorem import Theorem
from .seeger import Seeger


class DomainAdaptation(Theorem):
    name = "domain_adaptation"
    wording = (
        "The bound of Germain et al.: on the target, a vote errs at most as often as two random "
        "voters disagree there, plus twice max_ratio times how often both err on the source."
    )
    inputs = (
        DISAGREEMENT,
        JOINT_ERROR,
        KL,
        N,
        Input("n_target", size, "target rows that measured the disagreement", counts_rows=True),
        Input("max_ratio", positive, "how much denser the target can be than the source"),
    )

    def bound(
        self,
        nats: Numbers,
        disagreement: Numbers,
        joint_error: Numbers,
        kl: Numbers,
        n: Numbers,
        n_target: Numbers,
        max_ratio: Numbers,
    ) -> Numbers:
        target = Seeger().bound(nats + DOMAINS.nats("target"), disagreement, 2 * kl, n_target)
        source = Seeger().bound(nats + DOMAINS.nats("source"), joint_error, 2 * kl, n)
        return round_up(target + 2 * max_ratio * source)

    def check(self, max_ratio: Numbers, **others: Any) -> None:
        if np.any(max_ratio < 1):
            raise ValueError("max_ratio must be at least 1: both densities integrate to 1.")


def domain_adaptation(
    disagreement: ArrayLike,
    joint_error: ArrayLike,
    *,
    kl: ArrayLike,
    n: ArrayLike,
    n_target: ArrayLike,
    max_ratio: ArrayLike,
    delta: ArrayLike = 0.05,
) -> Numbers:
    """d + 2βe for a two-class vote on a target domain, each term by `seeger` with 2·KL at δ/2.

    After Germain et al. (2016).

    Parameters
    ----------
    disagreement : array-like
        How often two voters drawn from the posterior disagree, on the `n_target` target rows.
    joint_error : array-like
        How often both err, on the `n` source rows.
    max_ratio : array-like
        β: the most by which the target's density of (x, y) exceeds the source's. No data can tell.
    kl, n, n_target, delta : array-like
        See `skpacbayes.bounds`.

    Examples
    --------
    >>> print(f"{domain_adaptation(0.05, 0.01, kl=5, n=5000, n_target=5000, max_ratio=2):.3f}")
    0.155
    """
    ratio = positive("max_ratio", max_ratio)
    DomainAdaptation().check(ratio)
    means = rate("disagreement", disagreement), rate("joint_error", joint_error)
    sizes = size("n", n), size("n_target", n_target)
    nats, kl = confidence_nats(delta), non_negative("kl", kl)
    return DomainAdaptation().bound(nats, *means, kl, *sizes, ratio)
