"""The bound for a posterior that keeps the prior's weight on each voter and its opposite."""

from numpy.typing import ArrayLike

from skpacbayes._data.domains import Numbers, confidence_nats, rate, size
from ._inequality import Inequality
from ._inputs import RISK, N
from .seeger import Seeger


class Aligned(Inequality):
    name = "aligned"
    wording = "The PAC-Bayes-kl bound for aligned posteriors, which pay no KL term."
    inputs = (RISK, N)
    fits_any_posterior = False
    is_two_sided = True

    def bound(self, nats: Numbers, risk: Numbers, n: Numbers) -> Numbers:
        return Seeger().bound(nats, risk, 0.0, n)


def aligned(risk: ArrayLike, *, n: ArrayLike, delta: ArrayLike = 0.05) -> Numbers:
    """The Gibbs bound of a posterior aligned on its prior: `seeger` with no KL term."""
    return Aligned().bound(confidence_nats(delta), rate("risk", risk), size("n", n))
