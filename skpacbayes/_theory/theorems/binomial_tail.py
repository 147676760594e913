"""The exact test-set bound for errors that are counted."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from skpacbayes._data.domains import Numbers, confidence_nats, count, size
from skpacbayes._theory.numerics.tails import invert_binomial
from ._inputs import ERRORS, N
from ._theorem import Mean, Theorem

CHOICE_IS_PAID = "If these rows helped to pick the model, its part of delta pays for that."


class CountsErrors(Theorem):
    """A theorem whose inputs include the `errors` of the certified predictor among `n` rows."""

    def mean(self, errors: int, n: int, **others: Any) -> Mean | None:
        return Mean(errors / n)

    def check(self, errors: Numbers, n: Numbers, **others: Any) -> None:
        if np.any(errors > n):
            raise ValueError("errors must be at most n: it counts the rows that were wrong.")


class BinomialTail(CountsErrors):
    name = "binomial_tail"
    wording = f"A test-set bound: the exact binomial tail. {CHOICE_IS_PAID}"
    inputs = (ERRORS, N)

    def bound(self, nats: Numbers, errors: Numbers, n: Numbers) -> Numbers:
        return invert_binomial(errors, n, nats)


def binomial_tail(errors: ArrayLike, *, n: ArrayLike, delta: ArrayLike = 0.05) -> Numbers:
    """The one-sided Clopper–Pearson bound: the largest risk under which `errors` is plausible.

    Examples
    --------
    >>> print(f"{binomial_tail(0, n=100):.4f}")
    0.0295
    """
    errors, n = count("errors", errors), size("n", n)
    BinomialTail().check(errors, n)
    return BinomialTail().bound(confidence_nats(delta), errors, n)
