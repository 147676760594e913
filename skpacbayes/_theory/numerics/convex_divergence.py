"""A user's divergence: checking it, and inverting it safely."""

from collections.abc import Callable
from typing import TypeAlias

import numpy as np

from skpacbayes._data.domains import Numbers

Divergence: TypeAlias = Callable[[Numbers, Numbers], Numbers]


def check_divergence(divergence: Divergence) -> Divergence:
    """Refuse what is plainly not a convex function of two arrays. This is no proof that it is."""
    if not callable(divergence):
        raise ValueError(f"divergence must be a function of (q, p); got {divergence!r}.")
    q, p = np.random.default_rng(0).uniform(0.001, 0.999, (2, 2, 1000))
    q[0, :20], q[1, 10:30] = 0.0, 1.0
    try:
        with np.errstate(all="ignore"):
            ends, middle = divergence(q, p), divergence(q.mean(0), p.mean(0))
    except (TypeError, ValueError) as error:
        raise ValueError(
            "divergence must take two arrays (q, p) and broadcast; wrap a function of two "
            "numbers in numpy.vectorize."
        ) from error
    if np.shape(ends) != q.shape or np.isnan(ends).any():
        raise ValueError(
            "divergence must give one number for each (q, p), also at q = 0 and q = 1; "
            "scipy.special.rel_entr gives q·ln(q/p) there."
        )
    if np.any(middle > ends.mean(0) + 1e-9 * (1 + np.abs(middle))):
        raise ValueError("divergence must be jointly convex in (q, p), or the theorem is false.")
    return divergence


def invert(divergence: Divergence, q: Numbers, radius: Numbers, top: Numbers) -> Numbers:
    """The largest p ≤ top with divergence(q, p) ≤ radius, by a bisection that keeps the far end."""
    q, radius, high = np.broadcast_arrays(q, radius + 1e-14 * (1 + np.abs(radius)), top)
    with np.errstate(all="ignore"):
        # Convexity rules out what lies beyond a rejected point only if q itself is accepted.
        low = np.where(divergence(q, q) <= radius, q, high)
        for _ in range(60):
            middle = (low + high) / 2
            rejected = divergence(q, middle) > radius
            low, high = np.where(rejected, low, middle), np.where(rejected, middle, high)
    return high[()]
