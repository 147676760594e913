"""The PAC-Bayes-kl bound."""

from numpy.typing import ArrayLike

from skpacbayes._data.domains import Numbers, gibbs_arguments, option
from skpacbayes._theory.numerics.kl import kl_lower, kl_upper
from skpacbayes._theory.numerics.xi import kl_radius
from ._inequality import Inequality


class Seeger(Inequality):
    name = "seeger"
    wording = "The PAC-Bayes-kl bound of Langford, Seeger and Maurer."
    is_two_sided = True

    def bound(
        self, nats: Numbers, risk: Numbers, kl: Numbers, n: Numbers, constant: str = "xi"
    ) -> Numbers:
        return kl_upper(risk, kl_radius(kl + nats, n, constant))


def seeger(
    risk: ArrayLike,
    *,
    kl: ArrayLike,
    n: ArrayLike,
    delta: ArrayLike = 0.05,
    constant: str = "xi",
    side: str = "upper",
) -> Numbers:
    """kl⁺(risk, (KL + ln(ξ(n)/δ))/n), after Langford, Seeger and Maurer.

    Parameters
    ----------
    risk, kl, n, delta : array-like
        See `skpacbayes.bounds`.
    constant : {"xi", "2sqrt(n)", "n+1"}, default="xi"
        ξ(n), or one of the looser constants that textbooks use.
    side : {"upper", "lower"}, default="upper"
        Both sides hold together at the same δ.

    Examples
    --------
    >>> print(f"{seeger(0.1, kl=2, n=1000):.4f}")
    0.1441
    """
    nats, risk, kl, n = gibbs_arguments(risk, kl, n, delta)
    if option("side", side, ("upper", "lower")) == "lower":
        return kl_lower(risk, kl_radius(kl + nats, n, constant))
    return Seeger().bound(nats, risk, kl, n, constant)
