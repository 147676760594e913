"""Catoni's bound, averaged over its constant.

The mean of the exponentiated divergences is convex too, and its moment is at most 1. Averaging
costs about two nats where KL is small and 5.5 at KL = 1,000, where Seeger's costs three to seven.
"""

from numpy.typing import ArrayLike

from skpacbayes._data.domains import Numbers, gibbs_arguments
from skpacbayes._theory.numerics.mixture import solve_mixture
from ._inequality import Inequality


class CatoniMixture(Inequality):
    name = "catoni_mixture"
    wording = "Catoni's PAC-Bayes bound, averaged over its constant."

    def bound(self, nats: Numbers, risk: Numbers, kl: Numbers, n: Numbers) -> Numbers:
        return solve_mixture(risk, kl + nats, n).value


def catoni_mixture(
    risk: ArrayLike, *, kl: ArrayLike, n: ArrayLike, delta: ArrayLike = 0.05
) -> Numbers:
    """Catoni's bound with its moment averaged over a fixed grid of C.

    Like `seeger` it has no constant to choose, and in place of ln ξ(n) it pays about two nats,
    or more if KL is large. It is one-sided.
    """
    return CatoniMixture().bound(*gibbs_arguments(risk, kl, n, delta))
