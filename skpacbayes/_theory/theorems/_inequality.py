"""PAC-Bayes inequalities, which bound one mean, and the theorems that are built on one of them."""

from collections.abc import Mapping
from typing import Any, ClassVar

import numpy as np

from skpacbayes._data.domains import SLACK, Numbers, option
from ._inputs import KL, RISK, Input, N
from ._theorem import THEOREMS, Mean, Theorem

USUAL_INEQUALITY = "catoni_mixture"
"""What the votes and the Gaussian models build on: it has no constant to choose."""


class Inequality(Theorem):
    """A bound on the Gibbs risk: the mean loss of a voter drawn from the posterior."""

    inputs: ClassVar[tuple[Input, ...]] = (RISK, KL, N)
    constant: ClassVar[str | None] = None
    """The input, if any, that must be fixed without the bound rows."""
    fits_any_posterior = True
    """Whether it needs no more than a risk, a KL term and that constant."""
    is_two_sided = False

    def mean(self, risk: float, **others: Any) -> Mean:
        return Mean(risk, is_two_sided=self.is_two_sided)

    def lower_bound(self, nats: Numbers, risk: Numbers, **others: Any) -> Numbers:
        """One minus the upper bound on the complement."""
        return np.maximum(1 - self.bound(nats, risk=1 - risk, **others) - SLACK, 0.0)


def inequalities() -> dict[str, Inequality]:
    return {name: each for name, each in THEOREMS.items() if isinstance(each, Inequality)}


def inequality_named(name: str) -> Inequality:
    found = THEOREMS[name]
    assert isinstance(found, Inequality)
    return found


INEQUALITY = Input(
    "inequality",
    lambda name, value: option(name, value, inequalities()),
    "the underlying PAC-Bayes bound",
)


class OnAnyInequality(Theorem):
    """Takes the name of an inequality and all of that inequality's inputs, beside its own."""

    def inputs_for(self, given: Mapping[str, Any]) -> tuple[Input, ...]:
        inner = inequality_named(INEQUALITY.checked(given.get(INEQUALITY.name)))
        return (INEQUALITY, *inner.inputs, *self.inputs)
