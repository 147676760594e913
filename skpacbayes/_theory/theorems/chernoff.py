"""The test-set bound that knows only the mean of a loss."""

from skpacbayes._data.domains import Numbers
from skpacbayes._theory.numerics.tails import chernoff
from ._inputs import RISK, N
from ._theorem import BoundsRisk
from .binomial_tail import CHOICE_IS_PAID


class Chernoff(BoundsRisk):
    name = "chernoff"
    wording = f"Chernoff's test-set bound. {CHOICE_IS_PAID}"
    inputs = (RISK, N)

    def bound(self, nats: Numbers, risk: Numbers, n: Numbers) -> Numbers:
        return chernoff(risk, n, nats)
