"""The PAC-Bayes theorem for any convex divergence."""

import numpy as np
from numpy.typing import ArrayLike

from skpacbayes._data.domains import Numbers, finite, gibbs_arguments, rate
from skpacbayes._theory.numerics.convex_divergence import Divergence, check_divergence
from skpacbayes._theory.numerics.general_moment import Ray, general_bound, log_moment
from ._inequality import Inequality
from ._inputs import KL, RISK, Input, N


class General(Inequality):
    """A file cannot hold the user's function, so a certificate keeps a straight line below it."""

    name = "general"
    wording = "The general PAC-Bayes theorem, with a convex divergence supplied by the user."
    inputs = (
        RISK,
        KL,
        N,
        Input("log_moment", finite, "what that divergence costs, in nats"),
        Input("edge", rate, "the risk at which a straight line touches the divergence"),
        Input("height", finite, "the divergence there"),
        Input("slope", finite, "the slope of that line"),
    )
    fits_any_posterior = False

    def bound(
        self, nats: float, risk: float, kl: float, n: int, log_moment: float, **line: float
    ) -> Numbers:
        return max(Ray(**line).crossing((kl + nats + log_moment) / n), risk)


def general(
    risk: ArrayLike, *, divergence: Divergence, kl: ArrayLike, n: ArrayLike, delta: ArrayLike = 0.05
) -> Numbers:
    """The largest r with Δ(risk, r) ≤ (KL + ln(I(n)/δ))/n, after Germain et al. and Bégin et al.

    The moment I(n) = supₚ Σₖ Bin(k; n, p) exp(nΔ(k/n, p)) is bounded from above, never sampled.
    That takes up to a few seconds for each distinct `n`.

    Parameters
    ----------
    risk, kl, n, delta : array-like
        See `skpacbayes.bounds`. `n` is at most 100,000.
    divergence : callable
        Δ(q, p), jointly convex, on arrays that broadcast, and fixed without the bound rows.

    Examples
    --------
    >>> bound = general(0.1, divergence=lambda q, p: 2 * (q - p) ** 2, kl=2, n=100)
    >>> print(f"{bound:.3f}")
    0.280
    """
    nats, risk, kl, n = gibbs_arguments(risk, kl, n, delta)
    check_divergence(divergence)
    sizes, which = np.unique(n, return_inverse=True)
    moments = np.array([log_moment(divergence, int(size)) for size in sizes])
    return general_bound(divergence, risk, (kl + nats + moments[which].reshape(n.shape)) / n)
