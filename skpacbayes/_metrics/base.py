"""What every metric has, and the settings that all of them read."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np

from .._certificate import Quantity
from .._data.labels import positive_label
from .._data.tables import Array
from .._theorems import Claim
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

    @property
    def positive(self) -> int:
        labels, label = self.classes.tolist(), positive_label(self.pos_label, self.classes)
        if label not in labels:
            raise ValueError(f"pos_label={label!r} is not of the same kind as the labels {labels}.")
        return labels.index(label)

    def targets(self, metric: str, *, is_symmetric: bool = False) -> list[int]:
        """The positions of the classes that are each set against the rest, and averaged."""
        if self.only is not None:
            return [self.only]
        if is_symmetric and len(self.classes) <= 2:
            return [len(self.classes) - 1]
        if self.average != "binary":
            return list(range(len(self.classes)))
        if len(self.classes) > 2:
            raise ValueError(
                f"With {len(self.classes)} classes, {metric} needs average='macro', or "
                "per_class=True for a bound on each."
            )
        return [self.positive]

    def named(self, scores: Scores, n_rows: int) -> Scores:
        """Stored scores, with the labels of their columns."""
        (length, width), labels = scores.table.shape, self.classes.tolist()
        is_single = width == 1 and len(labels) <= 2
        if length != n_rows or not (scores.labels or is_single or width == len(labels)):
            raise ValueError(
                f"y_score must have {n_rows} rows and a column for each of the labels "
                f"{labels[:10]}, or of two labels for the positive one; got {length} × {width}."
            )
        if scores.labels:
            return scores
        return scores._replace(labels=[labels[self.positive]] if is_single else labels)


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


def evidence_of(source: Any) -> Evidence | None:
    """The rows behind a `Source`, if it has them."""
    return source if isinstance(source, Evidence) else source.evidence


def is_wrong(true: Array, predicted: Array) -> Array:
    return np.not_equal(true, predicted)
