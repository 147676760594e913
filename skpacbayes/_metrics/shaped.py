"""Metrics of a model that its bound rows have shaped, from its bound on each class's error rate."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import NoReturn

import numpy as np

from skpacbayes._data.tables import Array
from skpacbayes._theory.theorems import Claim
from skpacbayes._theory.theorems.combined import Combined
from .by_class import losses_by_class, only_class
from .evidence import (
    FALSE_NEGATIVE,
    FALSE_POSITIVE,
    TRUE_NEGATIVE,
    TRUE_POSITIVE,
    Loss,
    is_among,
    is_wrong,
)


class NotCoveredError(ValueError):
    def __init__(self, message: str | None = None) -> None:
        super().__init__(
            message
            or "The bound rows have shaped this model, so they can bound only its error rate and, "
            "without groups, what follows from each class's error rate: recall, specificity, "
            "precision, npv, f1, balanced accuracy and cost, on their unfavourable side and with "
            "no subgroups or weights. Pass rows that it has not seen, or fit a model that the "
            "prior rows fix, such as one with prior='learned' and objective='occam'."
        )


@dataclass(frozen=True)
class Shaped:
    """A `Source` whose parts all pay for the same fit, and so are never independent."""

    n_classes: int
    error_on: Callable[[int | None], Claim]
    """The claim on the error rate of one class, or for None of all rows."""
    frequency: Callable[[int, bool], Claim]
    """The claim on how often the label is that class, or with False how often it is not."""
    prevalence: Array | None = None
    """How common each class is in use, if that is known. It then replaces `frequency`."""
    is_shifted, has_independent_parts = True, False

    def scored_rows(self) -> NoReturn:
        raise NotCoveredError

    def mean_value(self, *, is_flipped: bool) -> NoReturn:
        raise NotCoveredError

    def error_rate(self) -> Claim:
        return self.error_on(None) if self.prevalence is None else self.mean(is_wrong)

    def mean(self, loss: Loss) -> Claim:
        least, spans, scaled = losses_by_class(loss, self.n_classes)
        if self.prevalence is not None:
            codes = np.flatnonzero(self.prevalence * spans).tolist()
            weights = [*(self.prevalence * spans)[codes], min(self.prevalence @ least, 1.0)]
            return Combined.of("sum", [self._on_class(c, scaled(c)) for c in codes], weights)
        terms = [
            (self.frequency(code, True), least[code]) for code in np.flatnonzero(least).tolist()
        ]
        for code in np.flatnonzero(spans).tolist():
            factors = [self.frequency(code, True), self._on_class(code, scaled(code))]
            terms.append((Combined.of("product", factors), spans[code]))
        return Combined.of("sum", [term[0] for term in terms], [*(term[1] for term in terms), 0.0])

    def rate(self, target: int, events: tuple[int, ...], others: tuple[int, ...]) -> Claim:
        if (code := only_class(target, events + others, self.n_classes)) is not None:
            codes = np.arange(self.n_classes)
            return self._on_class(code, is_among(target, events, np.array(code), codes))
        if not set(events) <= {FALSE_POSITIVE, FALSE_NEGATIVE}:
            raise NotCoveredError
        if self.n_classes == 2:  # npv is the other class's precision
            positive = 1 - target if TRUE_NEGATIVE in others else target
            parts = [self.error_on(1 - positive), self.error_on(positive)]
            formula = "precision_shortfall" if len(events) == 1 else "jaccard_shortfall"
            if self.prevalence is None:
                return Combined.of(formula, [*parts, self.frequency(positive, False)])
            return Combined.of(formula, parts, [self.prevalence[1 - positive]])
        if TRUE_POSITIVE in others and self.prevalence is None:  # every such event is an error
            no_hit = Combined.of("either", [self.frequency(target, False), self.error_on(target)])
            return Combined.of("share", [self.error_on(None), no_hit]).with_estimate(None)
        sides = events, tuple(each for each in range(4) if each not in others)
        return Combined.of("share", [self.mean(partial(is_among, target, s)) for s in sides])

    def _on_class(self, code: int, losses: Array) -> Claim:
        """A loss that is 0 for the right answer is at most the class's error."""
        if losses[code]:
            raise NotCoveredError
        is_error_rate = np.count_nonzero(losses == 1) == len(losses) - 1
        return self.error_on(code) if is_error_rate else self.error_on(code).with_estimate(None)
