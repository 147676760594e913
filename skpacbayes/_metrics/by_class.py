"""Metrics that are put together from a bound on each class, and from how common each is."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from skpacbayes._data.domains import rate
from skpacbayes._data.tables import Array
from skpacbayes._theory.theorems import Claim
from skpacbayes._theory.theorems.chernoff import Chernoff
from skpacbayes._theory.theorems.combined import Combined
from .evidence import (
    FALSE_NEGATIVE,
    FALSE_POSITIVE,
    TRUE_NEGATIVE,
    TRUE_POSITIVE,
    Evidence,
    Loss,
    is_among,
    is_wrong,
)

_MOST_CLASSES = 1000
_FEW_CLASSES = 20


class NotCoveredError(ValueError):
    def __init__(self, *ignored: Any) -> None:
        super().__init__(
            "The bound rows have shaped this model, so they can bound only its error rate and, "
            "without groups, what follows from each class's error rate: recall, specificity, "
            "precision, npv, f1, balanced accuracy and cost, on their unfavourable side and with "
            "no subgroups or weights. Pass rows that it has not seen, or fit a model that the "
            "prior rows fix, such as one with prior='learned' and objective='occam'."
        )


@dataclass(frozen=True)
class ByClass:
    """A `Source` for another balance of classes than the rows', or for a model they shaped."""

    on_class: Callable[[int, Array], Claim]
    """From a class, and the loss of each prediction for it, to the claim on that loss's mean."""
    known_prevalence: Array | list[Claim] | None
    """How common each class is in use: a number, or a claim that bounds it."""
    evidence: Evidence | None = None
    overall: Claim | None = None
    """A claim on the plain error rate, which is tighter than the sum of the classes' claims."""
    is_shifted = True

    @classmethod
    def shifted(cls, evidence: Evidence, prevalence: Array) -> "ByClass":
        def on_class(code: int, losses: Array) -> Claim:
            return evidence.where(evidence.true == code).mean(lambda _, values: losses[values])

        return cls(on_class, prevalence, evidence)

    @property
    def prevalence(self) -> Array | list[Claim]:
        if self.known_prevalence is None:
            raise NotCoveredError
        return self.known_prevalence

    def scored_rows(self) -> Evidence:
        if self.evidence is None:
            raise NotCoveredError
        return self.evidence

    def error_rate(self) -> Claim:
        return self.overall or self.mean(is_wrong)

    def mean(self, loss: Loss) -> Claim:
        table = self._table(loss).astype(float)
        least, spans = table.min(axis=1), np.ptp(table, axis=1)

        def excess(code: int) -> Claim:
            scaled = (table[code] - least[code]) / spans[code]
            return self.on_class(code, scaled == 1 if np.isin(scaled, (0, 1)).all() else scaled)

        if isinstance(self.prevalence, np.ndarray):
            codes = np.flatnonzero(self.prevalence * spans).tolist()
            weights = [*(self.prevalence * spans)[codes], min(self.prevalence @ least, 1.0)]
            return Combined.of("sum", list(map(excess, codes)), weights)
        terms = [(self.prevalence[code], least[code]) for code in np.flatnonzero(least)]
        for code in np.flatnonzero(spans).tolist():
            terms.append(
                (Combined.of("product", [self.prevalence[code], excess(code)]), spans[code])
            )
        return Combined.of("sum", [term[0] for term in terms], [*(term[1] for term in terms), 0.0])

    def rate(self, target: int, events: tuple[int, ...], others: tuple[int, ...]) -> Claim:
        outcomes, codes = set(events + others), np.arange(len(self.prevalence))
        is_of_negatives = outcomes == {TRUE_NEGATIVE, FALSE_POSITIVE} and len(codes) == 2
        if outcomes == {TRUE_POSITIVE, FALSE_NEGATIVE} or is_of_negatives:
            code = 1 - target if is_of_negatives else target  # prevalence plays no part here
            return self.on_class(code, is_among(target, events, np.array(code), codes))
        not_others = tuple(each for each in range(4) if each not in others)
        return Combined.of("share", [self._chance(target, each) for each in (events, not_others)])

    def _chance(self, target: int, outcomes: tuple[int, ...]) -> Claim:
        """The chance of one of these outcomes in use.

        With many classes, all the negative ones get one bound: Chernoff's needs independent rows,
        not alike ones. A bound on each would be looser, and take time for each pair of classes.
        """
        rows, prevalence, codes = self.evidence, self.prevalence, np.arange(len(self.prevalence))
        can_pool = rows is not None and rows.is_by_row and len(codes) > _FEW_CLASSES
        if not (can_pool and rows is not None and isinstance(prevalence, np.ndarray)):
            return self.mean(partial(is_among, target, outcomes))
        terms, constant, own = [], 0.0, is_among(target, outcomes, np.array(target), codes)
        if own.all():
            constant += prevalence[target]
        elif own.any():
            terms.append((self.on_class(target, own), prevalence[target]))
        sizes = np.bincount(rows.true, rows.sizes, len(codes))
        others = prevalence * (codes != target)
        kinds = (TRUE_NEGATIVE in outcomes) + (FALSE_POSITIVE in outcomes)
        constant += others.sum() if kinds == 2 else others[sizes == 0].sum() * kinds
        if kinds == 1 and (weights := others / np.maximum(sizes, 1) * (sizes > 0)).any():
            n = round(sizes[weights > 0].sum())
            lost = is_among(target, outcomes, rows.true, rows.values)
            most = n * weights.max()
            risk = min(float(np.sum(weights[rows.true] * rows.sizes * lost) / most), 1.0)
            terms.append((Chernoff.claim(risk=risk, n=n).with_estimate(risk), most))
        return Combined.of(
            "sum", [each[0] for each in terms], [*(each[1] for each in terms), constant]
        )

    def mean_value(self, *, is_flipped: bool) -> Claim:
        evidence, codes = self.scored_rows(), np.flatnonzero(np.asarray(self.prevalence))
        rows = (evidence.where(evidence.true == code) for code in codes)
        parts = [own.mean_value(is_flipped=is_flipped) for own in rows]
        return Combined.of("sum", parts, [*np.asarray(self.prevalence)[codes], 0.0])

    def _table(self, loss: Loss) -> Array:
        """Rows are true classes, and columns predicted ones."""
        if (size := len(self.prevalence)) > _MOST_CLASSES:
            raise ValueError(
                f"This metric is put together from each class's bound, and {size:,} classes are "
                f"more than the limit of {_MOST_CLASSES:,}. Merge classes, or certify the plain "
                "error rate."
            )
        return loss(*np.indices((size, size)))


def check_prevalence(prevalence: Any, classes: Array) -> Array:
    """The user's `prevalence`, in the order of `classes`. Of two classes, one may be left out."""
    given, labels = prevalence_dict(prevalence), classes.tolist()
    if len(labels) == 2 and len(given) == 1:
        other = labels[labels[0] in given]
        given[other] = 1 - float(rate("prevalence", sum(given.values())))
    if set(given) != set(labels):
        raise ValueError(
            f"prevalence must give a fraction for each of the labels {labels[:10]}; it has "
            f"{list(given)[:10]}."
        )
    prevalence = rate("Each value in prevalence", [given[label] for label in labels])
    if abs(prevalence.sum() - 1) > 1e-6:
        raise ValueError(
            f"The values in prevalence must sum to 1; they sum to {prevalence.sum():g}."
        )
    return prevalence / prevalence.sum()


def prevalence_dict(prevalence: Any) -> dict[Any, float]:
    if not (isinstance(prevalence, Mapping) or hasattr(prevalence, "iloc")):
        raise ValueError(
            "prevalence must map each label to its fraction in use, as in {0: 0.99, 1: 0.01}; got "
            f"{prevalence!r}."
        )
    return dict(prevalence.items())


def prevalence_fact(prevalence: Array | None, classes: Array) -> Any:
    """As `Sampling` holds it."""
    if prevalence is None:
        return None
    return tuple(zip(classes.tolist(), prevalence.tolist(), strict=True))
