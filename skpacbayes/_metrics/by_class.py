"""Metrics that are put together from a bound on each class, and from the classes' shares."""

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
from .base import is_wrong
from .evidence import (
    FALSE_NEGATIVE,
    FALSE_POSITIVE,
    TRUE_NEGATIVE,
    TRUE_POSITIVE,
    Evidence,
    Loss,
    is_among,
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
    """A `Source` for other class shares than those of the rows, or for a model they have shaped."""

    on_class: Callable[[int, Array], Claim]
    """From a class, and the loss of each prediction for it, to the claim on that loss's mean."""
    known_shares: Array | list[Claim] | None
    """Each class's share in use: a number, or if there is one, a claim that bounds it."""
    evidence: Evidence | None = None
    error_rate: Claim | None = None
    """A claim on the plain error rate, which is tighter than the sum of the classes' claims."""

    @classmethod
    def shifted(cls, evidence: Evidence, shares: Array) -> "ByClass":
        def on_class(code: int, losses: Array) -> Claim:
            return evidence.where(evidence.true == code).mean(lambda _, values: losses[values])

        return cls(on_class, shares, evidence)

    @property
    def shares(self) -> Array | list[Claim]:
        if self.known_shares is None:
            raise NotCoveredError
        return self.known_shares

    def mean(self, loss: Loss) -> Claim:
        if loss is is_wrong and self.error_rate is not None:
            return self.error_rate
        table = self._table(loss).astype(float)
        least, spans = table.min(axis=1), np.ptp(table, axis=1)

        def excess(code: int) -> Claim:
            scaled = (table[code] - least[code]) / spans[code]
            return self.on_class(code, scaled == 1 if np.isin(scaled, (0, 1)).all() else scaled)

        if isinstance(self.shares, np.ndarray):
            codes = np.flatnonzero(self.shares * spans).tolist()
            weights = [*(self.shares * spans)[codes], min(self.shares @ least, 1.0)]
            return Combined.of("sum", list(map(excess, codes)), weights)
        terms = [(self.shares[code], least[code]) for code in np.flatnonzero(least)]
        for code in np.flatnonzero(spans).tolist():
            terms.append((Combined.of("product", [self.shares[code], excess(code)]), spans[code]))
        return Combined.of("sum", [term[0] for term in terms], [*(term[1] for term in terms), 0.0])

    def rate(self, target: int, events: tuple[int, ...], others: tuple[int, ...]) -> Claim:
        outcomes, codes = set(events + others), np.arange(len(self.shares))
        is_of_negatives = outcomes == {TRUE_NEGATIVE, FALSE_POSITIVE} and len(codes) == 2
        if outcomes == {TRUE_POSITIVE, FALSE_NEGATIVE} or is_of_negatives:
            code = (
                1 - target if is_of_negatives else target
            )  # within one class, shares play no part
            return self.on_class(code, is_among(target, events, np.array(code), codes))
        not_others = tuple(each for each in range(4) if each not in others)
        return Combined.of("share", [self._chance(target, each) for each in (events, not_others)])

    def _chance(self, target: int, outcomes: tuple[int, ...]) -> Claim:
        """The chance of one of these outcomes in use.

        With many classes, all the negative ones get one bound: Chernoff's needs independent rows,
        not alike ones. A bound on each would be looser, and take time for each pair of classes.
        """
        rows, shares, codes = self.evidence, self.shares, np.arange(len(self.shares))
        can_pool = rows is not None and rows.unit is None and len(codes) > _FEW_CLASSES
        if not (can_pool and rows is not None and isinstance(shares, np.ndarray)):
            return self.mean(partial(is_among, target, outcomes))
        terms, constant, own = [], 0.0, is_among(target, outcomes, np.array(target), codes)
        if own.all():
            constant += shares[target]
        elif own.any():
            terms.append((self.on_class(target, own), shares[target]))
        sizes, others = np.bincount(rows.true, rows.sizes, len(codes)), shares * (codes != target)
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
        if (evidence := self.evidence) is None:
            raise NotCoveredError
        codes = np.flatnonzero(np.asarray(self.shares))
        rows = (evidence.where(evidence.true == code) for code in codes)
        parts = [own.mean_value(is_flipped=is_flipped) for own in rows]
        return Combined.of("sum", parts, [*np.asarray(self.shares)[codes], 0.0])

    def _table(self, loss: Loss) -> Array:
        """Rows are true classes, and columns predicted ones."""
        if (size := len(self.shares)) > _MOST_CLASSES:
            raise ValueError(
                f"This metric is put together from each class's bound, and {size:,} classes are "
                f"more than the limit of {_MOST_CLASSES:,}. Merge classes, or certify the plain "
                "error rate."
            )
        return loss(*np.indices((size, size)))


def class_shares(prevalence: Any, classes: Array) -> Array:
    """The user's `prevalence`, in the order of `classes`. Of two classes, one may be left out."""
    given, labels = prevalence_dict(prevalence), classes.tolist()
    if len(labels) == 2 and len(given) == 1:
        other = labels[labels[0] in given]
        given[other] = 1 - float(rate("prevalence", sum(given.values())))
    if set(given) != set(labels):
        raise ValueError(
            f"prevalence must give a share for each of the labels {labels[:10]}; it has "
            f"{list(given)[:10]}."
        )
    shares = rate("Each share in prevalence", [given[label] for label in labels])
    if abs(shares.sum() - 1) > 1e-6:
        raise ValueError(f"The shares in prevalence must sum to 1; they sum to {shares.sum():g}.")
    return shares / shares.sum()


def prevalence_dict(prevalence: Any) -> dict[Any, float]:
    if not (isinstance(prevalence, Mapping) or hasattr(prevalence, "iloc")):
        raise ValueError(
            "prevalence must map each label to its share in use, as in {0: 0.99, 1: 0.01}; got "
            f"{prevalence!r}."
        )
    return dict(prevalence.items())


def shift_in_words(shares: Array, classes: Array, *, grouped: bool) -> str:
    """The assumption that takes the place of draws from the distribution that is met in use."""
    pairs = zip(classes.tolist(), shares, strict=True)
    listed = ", ".join(f"{share:.6g} for {label!r}" for label, share in pairs)
    return (
        f"The {'groups' if grouped else 'rows'} are independent, with no copies or blends. Each "
        f"class looks in use as it does here, and the classes' shares in use are {listed}."
    )
