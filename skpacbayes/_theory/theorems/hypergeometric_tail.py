"""The exact bound on a fixed predictor's errors within one batch."""

from skpacbayes._data.domains import Numbers
from skpacbayes._theory.numerics.transduction import most_errors
from ._inputs import ERRORS, N_NEW, N
from .binomial_tail import CHOICE_IS_PAID, CountsErrors


class HypergeometricTail(CountsErrors):
    name = "hypergeometric_tail"
    wording = f"The exact hypergeometric tail. {CHOICE_IS_PAID}"
    inputs = (ERRORS, N, N_NEW)

    def bound(self, nats: float, errors: int, n: int, n_new: int) -> Numbers:
        return most_errors(errors, n, n + n_new, nats) / n_new
