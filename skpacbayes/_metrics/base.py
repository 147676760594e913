"""What every metric has, and the settings that all of them read."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np

from skpacbayes._certificate import Quantity
from skpacbayes._data.labels import positions_of, positive_label
from skpacbayes._data.tables import Array
from skpacbayes._theory.theorems import Claim
from .answers import Answers, Scores
from .evidence import Evidence

LABELS = "labels"
"""The key of the predicted class codes, which many metrics share."""

Sheet: TypeAlias = Callable[[Hashable], Any]
"""From the key of one of a metric's `columns` to the `Source` that holds it."""


@dataclass(frozen=True)
class Labelling:
    """The classes, and which of them a metric such as precision is about."""

    classes: Array
    pos_label: Any = None
    average: str = "binary"
    only: int | None = None
    """For a certificate on each class: this one's position."""

    strays: tuple[int, ...] = ()
    """The positions of labels that were predicted, but that no row is known to have."""
    listed: tuple[int, ...] | None = None
    """The positions of the user's `labels`, in their order."""

    @property
    def possible(self) -> list[int]:
        """The positions of the classes that a row can have."""
        return [code for code in range(len(self.classes)) if code not in self.strays]

    @property
    def is_binary(self) -> bool:
        return len(self.classes) - len(self.strays) <= 2

    @property
    def averaged(self) -> list[int]:
        """The positions of the classes that a macro average is over."""
        return self.possible if self.listed is None else sorted(self.listed)

    @property
    def positive(self) -> int:
        labels = self.classes.tolist()
        label = positive_label(self.pos_label, np.delete(self.classes, self.strays))
        if label not in labels:
            raise ValueError(f"pos_label={label!r} is not of the same kind as the labels {labels}.")
        return labels.index(label)

    def targets(self, metric: str, *, is_symmetric: bool = False) -> list[int]:
        """The positions of the classes that are each set against the rest, and averaged."""
        if self.only is not None:
            return [self.only]
        if is_symmetric and self.is_binary:
            return self.possible[-1:]
        if self.average != "binary":
            return self.averaged
        if not self.is_binary:
            raise ValueError(
                f"With {len(self.possible)} classes, {metric} needs average='macro', or "
                "per_class=True for a bound on each."
            )
        return [self.positive]

    def named(self, scores: Scores, n_rows: int) -> Scores:
        """Stored scores, with the labels of their columns."""
        (length, width), every = scores.table.shape, self.classes.tolist()
        is_single = width == 1 and self.is_binary
        orders = (self.listed or (), self.possible, range(len(every)))
        codes = next((each for each in orders if len(each) == width), None)
        if length != n_rows or not (scores.labels or is_single or codes):
            raise ValueError(
                f"y_score must have {n_rows} rows and a column for each of the labels "
                f"{every[:10]}, or of two labels for the positive one; got {length} × {width}."
            )
        if scores.labels:
            return scores
        labels = [every[code] for code in ([self.positive] if is_single else codes or ())]
        if scores.names and (order := positions_of(np.array(labels, object), scores.names)):
            return Scores(scores.table[:, order], labels)
        if is_single and scores.names and scores.names[0] in every and isinstance(every[0], str):
            return Scores(scores.table, scores.names)
        return Scores(scores.table, labels)


class Metric:
    """`columns` says what it reads of each row, and `claim` bounds it from those alone."""

    name: str
    is_gain = False
    """Whether more is better, so that the bound worth having is the lower one."""
    needs_classes = True

    def columns(
        self, y: Array, answers: Answers, labelling: Labelling
    ) -> dict[Hashable, Callable[[], Array]]:
        """How to compute each, by key. A key that is a tuple starts with "losses" or "scores"."""
        raise NotImplementedError

    def quantity(self, labelling: Labelling) -> Quantity:
        raise NotImplementedError

    def claim(self, sheet: Sheet, labelling: Labelling, *, is_upper: bool) -> Claim:
        """An upper bound on the metric over its range, or unless `is_upper`, on 1 minus that."""
        raise NotImplementedError

    def baseline(self, sheet: Sheet, labelling: Labelling) -> float | None:
        """The metric over its range, where `sheet` holds one class for every prediction."""
        return self.claim(sheet, labelling, is_upper=True).estimate

    def ignores_prevalence(self, labelling: Labelling) -> bool:
        return False

    def _best_constant(self, frequencies: Array, labelling: Labelling) -> int:
        """The class that the baseline always predicts, from how common each class is."""
        return int(frequencies.argmax())

    def _named_classes(self) -> list[Any]:
        """Any labels that its own settings name, which need not occur among the rows."""
        return []


def evidence_of(source: Any) -> Evidence | None:
    """The rows behind a `Source`, if it has them."""
    return source if isinstance(source, Evidence) else source.evidence


def is_wrong(true: Array, predicted: Array) -> Array:
    return np.not_equal(true, predicted)
