"""What a report holds."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from skpacbayes._certificate import Certificate, claim_of, facts_of
from skpacbayes._certificate.display import limit_in_words
from skpacbayes._certificate.wording import quantity_in_words
from skpacbayes._theory.theorems._parts import row_counts


class Line(NamedTuple):
    """One metric, on one subgroup or on all the rows."""

    metric: str
    subgroup: str | None
    rows: int
    baseline: float | None
    certificate: Certificate

    @property
    def name(self) -> str:
        return self.metric if self.subgroup is None else f"{self.metric} where {self.subgroup}"

    @property
    def title(self) -> str:
        """The certified quantity, without its subgroup."""
        return quantity_in_words(facts_of(self.certificate).quantity._replace(subgroup=None))

    @property
    def guarantee(self) -> str:
        return limit_in_words(self.certificate.value, self.certificate.side)

    @property
    def share(self) -> float:
        """Its part of the report's δ."""
        return math.exp(-sum(line.nats for line in self.certificate.ledger))

    @property
    def note(self) -> str:
        if self.rows == 0:
            return "no rows"
        # So few that even a flawless record would not rule out a coin's.
        if self.rows * math.log(2) < -math.log(self.certificate.delta * self.share or 1e-300):
            return "too few rows"
        return "nothing is guaranteed" if self.certificate.is_vacuous else ""


@dataclass(frozen=True, kw_only=True, repr=False)
class Contents:
    """The fields of `Report`, whose docstring describes them."""

    lines: tuple[Line, ...]
    delta: float
    predictor: str
    n_rows: int
    majority_class: str | None
    majority_share: float | None
    date: str
    versions: Mapping[str, str]
    fingerprint: str
    guarantees: Mapping[str, Certificate] = field(default_factory=dict)

    @property
    def assumptions(self) -> tuple[str, ...]:
        """What must be true of the data for any of them, and cannot be checked from it."""
        every = (each for line in self.lines for each in line.certificate.assumptions)
        return tuple(dict.fromkeys(every))


def agrees_with_certificate(line: Line, n_rows: int) -> bool:
    """Whether a line names the metric, the subgroup and the rows that its certificate is about."""
    quantity, counts = facts_of(line.certificate).quantity, row_counts(claim_of(line.certificate))
    is_named = (line.metric, line.subgroup) == (quantity.name or quantity.kind, quantity.subgroup)
    return is_named and max(counts) <= line.rows <= min(sum(counts), n_rows)
