"""The exact bound on a fixed predictor's errors within one batch."""

from typing import Any

from skpacbayes._data.domains import Numbers
from skpacbayes._theory.numerics.transduction import most_errors
from ._inputs import ERRORS, N_NEW, N
from .binomial_tail import CountsErrors


class HypergeometricTail(CountsErrors):
    name = "hypergeometric_tail"
    wording = "The exact hypergeometric tail for a predictor fixed without these rows."
    inputs = (ERRORS, N, N_NEW)

    def bound(self, nats: float, errors: int, n: int, n_new: int) -> Numbers:
        return most_errors(errors, n, n + n_new, nats) / n_new

    def batch_size(self, n_new: int, **others: Any) -> int:
        return n_new
