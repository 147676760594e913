"""A theorem with its numbers and its share of δ."""

import math
from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

from .theorems import evaluate


class Share(NamedTuple):
    """One line of the ledger of δ: a choice, and the part of δ that it leaves."""

    reason: str
    nats: float
    """ln(1/fraction), since the fraction left by a large search can underflow."""

    @property
    def fraction(self) -> float:
        return math.exp(-self.nats)


def share(fraction: float, reason: str) -> Share:
    return Share(reason, -math.log(fraction))


def one_of(count: int, things: str) -> Share:
    return Share(f"one of {count} {things}", math.log(count))


def subset_share(chosen: int, total: int, things: str) -> Share:
    """The cost of naming which `chosen` ≥ 1 of `total` things are used, and how many."""
    ways = math.lgamma(total + 1) - math.lgamma(chosen + 1) - math.lgamma(total - chosen + 1)
    return Share(f"{chosen} of {total} {things}", ways + math.log(chosen * (chosen + 1)))


def total_nats(delta: float, ledger: Iterable[Share]) -> float:
    return (sum(line.nats for line in ledger) - math.log(delta)) * (1 + 1e-14)


class Claim(NamedTuple):
    theorem: str
    inputs: Mapping[str, Any]
    ledger: tuple[Share, ...] = ()

    def value(self, delta: float) -> float:
        return evaluate(self.theorem, self.inputs, total_nats(delta, self.ledger))

    def empirical_value(self) -> float:
        """The value if the same means had come from endless rows: the rest is complexity."""
        if "errors" in self.inputs:
            return self.inputs["errors"] / self.inputs["n"]
        if self.theorem == "factor2":
            return min(2 * self.inputs["risk"], 1.0)
        if "risk" in self.inputs and "inequality" not in self.inputs:
            return self.inputs["risk"]
        counts = self.inputs.keys() & {"n", "n_disagreement"}
        return self.with_inputs(**dict.fromkeys(counts, 10**14)).value(0.5)

    def paying(self, *shares: Share) -> "Claim":
        return self._replace(ledger=(*(line for line in shares if line.nats > 0), *self.ledger))

    def with_inputs(self, **inputs: Any) -> "Claim":
        return self._replace(inputs={**self.inputs, **inputs})


TRIVIAL = Claim("trivial", {})


def claim(theorem: str, **inputs: Any) -> Claim:
    """A theorem says nothing without rows, as when every voter was trained on all of them."""
    has_rows = inputs["n"] > 0 and inputs.get("n_disagreement", 1) > 0
    return Claim(theorem, inputs) if has_rows else TRIVIAL


def best_of(claims: Iterable[Claim], delta: float) -> Claim:
    """The smallest of claims that have each paid for being among the others."""
    return min(claims, key=lambda candidate: candidate.value(delta))


def holdout_claim(risk: float, n: int, *, grouped: bool) -> Claim:
    """The bound on one fixed classifier. A group's mean loss is not a coin flip."""
    if grouped:
        return claim("chernoff", risk=risk, n=n)
    return claim("binomial_tail", errors=round(risk * n), n=n)
