"""Which of a model's claims it reports."""

from collections.abc import Mapping
from typing import NamedTuple

from skpacbayes._theory.shares import Budget
from ._theorem import TRIVIAL, Claim, best_of


class Choice(NamedTuple):
    """An estimator's `bound` setting, with what "auto" needs in order to be valid."""

    bound: str
    budget: Budget
    delta: float

    def pick(self, claims: Mapping[str, Claim]) -> Claim:
        """The claim called `bound`, or for "auto" the smallest, each at its fixed part of δ."""
        if self.bound != "auto":
            return claims.get(self.bound, TRIVIAL)
        offered = [(name, claims.get(name, TRIVIAL)) for name, _ in self.budget.items()]
        if "coalition" in claims:  # it holds whenever factor2 does, so it costs nothing more
            offered.append(("factor2", claims["coalition"]))
        paid = (claim.record.within(self.budget, name, claim) for name, claim in offered)
        return best_of(paid, self.delta)

    def value(self, claims: Mapping[str, Claim]) -> float:
        return self.pick(claims).value(self.delta)
