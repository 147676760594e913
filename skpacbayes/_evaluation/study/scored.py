"""Labelled rows with a model's answers, held in memory."""

from collections.abc import Callable, Hashable, Sequence
from copy import copy
from functools import cache, cached_property
from typing import Any

import numpy as np

from skpacbayes._data.columns import read_column
from skpacbayes._data.labels import (
    as_column,
    check_labels,
    check_same_kind,
    encode,
    positive_label,
    rows_by_code,
)
from skpacbayes._data.tables import Array, dense
from skpacbayes._data.units import Units
from skpacbayes._metrics.answers import Answers
from skpacbayes._metrics.base import LABELS, Labelling, Metric
from skpacbayes._metrics.by_class import prevalence_dict
from skpacbayes._metrics.evidence import Evidence
from skpacbayes._metrics.names import metric_named
from .request import Request
from .subgroups import Subgroup, Values, factorised

TRUTH = "truth"
"""The key of the true classes alone."""


def true_values(y: Any, *, are_labels: bool) -> Array:
    if y is None or not np.ndim(y) or not np.shape(y)[0]:
        raise ValueError("The true values y are missing or empty. Pass one for each row.")
    if are_labels:
        return check_labels(y, np.shape(y)[0])
    values = np.asarray(y) if isinstance(y, list | tuple) else read_column(dense(y))[0]
    return values[:, 0] if values.shape[1:] == (1,) else values


def labelling_of(
    known: Sequence[Array], request: Request, predicted: Sequence[Array] = ()
) -> Labelling:
    """The classes are the labels in any of `known`, those that the request names, and strays."""
    classes = np.unique(np.concatenate(known))
    if len(classes) == 1:  # a second class that was predicted is more than a stray
        classes = np.unique(np.concatenate([classes, *predicted]))
    named = list(prevalence_dict(request.prevalence)) if request.prevalence is not None else []
    named += [label for m in request.metrics or () for label in metric_named(m)._named_classes()]
    listed = (
        None
        if request.labels is None
        else as_column(list(request.labels), "labels", len(request.labels))
    )
    if listed is not None:
        if not 0 < len(np.unique(listed)) == len(listed):
            raise ValueError(f"labels must list distinct classes; got {request.labels!r}.")
        check_same_kind(listed, classes, "labels")
        named += listed.tolist()
    if len(classes) == 1 and (request.pos_label is not None or classes[0] in (0, -1)):
        named.append(positive_label(request.pos_label, classes))
    # A label of another kind is a mistake, which whatever reads it will report.
    is_text = isinstance(classes.tolist()[0], str)
    if more := [x for x in named if x not in classes.tolist() and isinstance(x, str) == is_text]:
        classes = np.union1d(classes, more).astype(classes.dtype if not is_text else object)
    every = np.unique(np.concatenate([classes, *predicted]))
    return Labelling(
        every,
        request.pos_label,
        request.average,
        strays=tuple(np.flatnonzero(~np.isin(every, classes)).tolist()),
        listed=None if listed is None else tuple(encode(listed, every, "labels").tolist()),
    )


class Scored:
    """It hands out `Evidence`, and computes each column at most once."""

    def __init__(
        self,
        y: Array,
        answers: Answers,
        labelling: Labelling | None,
        units: Units,
        weights: Array | None,
        by: dict[str, Any],
        kept: Array | slice = slice(None),
    ) -> None:
        """`answers` are about the `kept` rows only. A regressor has no `labelling`."""
        n_rows, y = len(y), y[kept]
        self.y, self.answers, self.weights = y, answers, None if weights is None else weights[kept]
        self.units = units if isinstance(kept, slice) else units.subset(kept)
        self.true = (
            np.zeros(len(y), np.uint8) if labelling is None else encode(y, labelling.classes, "y")
        )
        self.n_classes = 1 if labelling is None else len(labelling.classes)
        self._recipes: dict[Hashable, Callable[[], Array]] = {TRUTH: lambda: self.true}
        self._found: dict[Hashable, Any] = {}
        self.values: dict[str, Values] = {}
        self._rows: dict[Subgroup, Array] = {}
        for name, column in by.items():
            self.values[name], codes = factorised(column, n_rows)
            parts = zip(
                self.values[name], rows_by_code(codes[kept], len(self.values[name])), strict=True
            )
            self._rows |= {Subgroup(name, value): rows for value, rows in parts}

    def prepare(self, metrics: Sequence[Metric], labellings: Sequence[Labelling]) -> list[Hashable]:
        """Learn how to compute what these metrics read. Returns the keys."""
        for metric in metrics:
            for labelling in labellings:
                columns = metric.columns(self.y, self.answers, labelling)
                self._recipes |= {key: cache(recipe) for key, recipe in columns.items()}
        return list(self._recipes)

    def evidence(self, key: Hashable, subgroup: Subgroup | None) -> Evidence:
        if key not in self._found:
            self._found[key] = Evidence.of(
                self.true, self._recipes[key](), self.units, self.weights
            )
        found = self._found[key]
        rows = None if subgroup is None else self._rows.get(subgroup, np.zeros(0, np.intp))
        if isinstance(key, tuple) and key[0] == "scores" and found.unit is not None:
            drawn = self._one_row_of_each_group
            kept = np.flatnonzero(drawn) if rows is None else rows[drawn[rows]]
            return Evidence(found.true, found.values).where(kept)
        if key not in (LABELS, TRUTH):
            return found if rows is None else found.where(rows)
        if (key, subgroup) not in self._found:
            self._found[key, subgroup] = (found if rows is None else found.where(rows)).merged(
                self.n_classes
            )
        return self._found[key, subgroup]

    @cached_property
    def pooled(self) -> "Scored | None":
        """The same rows as if each stood alone, which is how scikit-learn's metrics weigh them."""
        if not self.units.has_shared_units or self.weights is not None:
            return None
        rows = copy(self)
        rows.units, rows._found = Units.from_groups(None, len(self.y)), {}
        return rows

    @cached_property
    def _one_row_of_each_group(self) -> Array:
        """A pair of rows spans two groups, so no mean within a group can stand for it."""
        if self.weights is not None:
            raise ValueError("No bound on roc_auc takes sample_weight. Choose another metric.")
        order = np.random.default_rng(0).permutation(len(self.y))
        drawn = order[np.unique(self.units.of_row[order], return_index=True)[1]]
        return np.bincount(drawn, minlength=len(order)) > 0
