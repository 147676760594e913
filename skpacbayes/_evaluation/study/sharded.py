"""A `Study` of Dask collections. Each partition is predicted and summarised where it lies.

One pass finds the classes and the subgroups, and a second counts.
"""

import math
from collections.abc import Hashable, Sequence
from dataclasses import replace
from functools import partial, reduce
from typing import Any, NamedTuple

import numpy as np

from skpacbayes._data.labels import check_same_kind
from skpacbayes._data.tables import Array, Table, as_table, stack_rows, take_rows
from skpacbayes._data.units import Units
from skpacbayes._guards.digest import fingerprint
from skpacbayes._guards.row_wise import refuse_batch_statistics
from skpacbayes._guards.sketch import scattered
from skpacbayes._guards.training_rows import rows_to_compare, warn_if_groups_are_missing
from skpacbayes._metrics.answers import Answers, answers_of
from skpacbayes._metrics.base import Labelling, Metric
from skpacbayes._metrics.evidence import Evidence
from skpacbayes._metrics.summary import EMPTY, Summary
from . import assembly
from .own_rows import refuse_if_seen
from .request import Request
from .scored import Scored, labelling_of, true_values
from .shards import Shards
from .study import Study
from .subgroups import Subgroup, columns_of, factorised, in_order


class _Seen(NamedTuple):
    """What the first pass finds."""

    n_rows: int = 0
    true: tuple[Array, ...] = ()
    predicted: tuple[Array, ...] = ()
    subgroups: frozenset[tuple[Subgroup, Hashable]] = frozenset()
    """Each with its value."""

    @classmethod
    def total(cls, parts: Sequence["_Seen"]) -> "_Seen":
        def union(arrays: Sequence[tuple[Array, ...]]) -> tuple[Array, ...]:
            found = sum(arrays, ())
            for labels in found[1:]:
                check_same_kind(labels, found[0], "One partition")
            return (np.unique(np.concatenate(found)),) if found else ()

        n_rows, true, predicted, subgroups = zip(*parts, strict=True)
        return cls(sum(n_rows), union(true), union(predicted), frozenset().union(*subgroups))


class _Counted(NamedTuple):
    """What the second finds. It serves as the `Rows` of a study."""

    summaries: dict[tuple[Hashable, Subgroup | None], Summary]
    fingerprint: int
    sample: tuple[tuple[Table, Array], ...] = ()
    """Some of each partition's X and y, to check that the model has not seen them."""

    @classmethod
    def total(cls, parts: Sequence["_Counted"]) -> "_Counted":
        summaries = {
            key: Summary.total([part.summaries[key] for part in parts if key in part.summaries])
            for key in set().union(*(part.summaries for part in parts))
        }
        sample = tuple(each for part in parts for each in part.sample)
        return cls(summaries, sum(part.fingerprint for part in parts), sample)

    def evidence(self, key: Hashable, subgroup: Subgroup | None) -> Evidence:
        return self.summaries.get((key, subgroup), EMPTY).evidence(key)


def sharded_study(model: Any, tables: dict[str, Table], request: Request, predictor: str) -> Study:
    """`tables` has "X" and "y", or where `model` is None, "y", "y_pred" and "y_score"."""
    if request.groups is not None or request.sample_weight is not None:
        raise ValueError(
            "groups and sample_weight need their rows in memory. Pass the computed labels and "
            "predictions to certify_predictions."
        )
    if tables["y"] is None:
        raise ValueError("The true values y are missing. Pass one for each row.")
    by = {f"by {name}": column for name, column in columns_of(request.by).items()}
    shards, answers = Shards(tables | by), _answers(model, tables)
    asked = assembly.asked_metrics(request, tables["y"].shape)
    has_classes = assembly.needs_classes(asked, request)
    # A model that knows its classes need not predict twice.
    asks = has_classes and answers.known is None and assembly.reads_labels(asked, answers)
    survey = partial(_survey, model if asks else None, has_classes, asks)
    seen = shards.total(survey, _Seen.total, "y", *by, *["X", "y_pred"] * asks)
    if not seen.n_rows:
        raise ValueError("The true values y are empty. Pass one for each row.")
    labelling = None
    if has_classes:
        assembly.warn_of_strangers(seen.true[0], answers.known)
        known = () if answers.known is None else (answers.known,)
        labelling = labelling_of([*seen.true, *known], request, seen.predicted)
    values = {
        name: in_order({each.value: value for each, value in seen.subgroups if each.column == name})
        for name in _by(by)
    }
    study = assembly.assembled(
        _Counted({}, 0), values, labelling, asked, answers, request, predictor
    )
    sampled = rows_to_compare(model, seen.n_rows) / seen.n_rows
    labellings = assembly.labellings_of(study)
    count = partial(_count, model, labelling, study.metrics, labellings, sampled)
    counted = shards.total(count, _Counted.total)
    if counted.sample:
        X, y = (reduce(stack_rows, parts) for parts in zip(*counted.sample, strict=True))
        refuse_if_seen(model, X, y, seen.n_rows)
        warn_if_groups_are_missing(model, None)
    return replace(study, rows=counted, fingerprint=lambda: counted.fingerprint)


def _answers(model: Any, tables: dict[str, Table]) -> Answers:
    if model is None:
        return Answers(tables.get("y_pred"), tables.get("y_score"))
    return answers_of(model, tables["X"])


def _by(tables: dict[str, Table]) -> dict[str, Table]:
    return {name[3:]: column for name, column in tables.items() if name.startswith("by ")}


def _survey(model: Any, has_classes: bool, asks: bool, part: dict[str, Table]) -> _Seen:
    if not (n_rows := part["y"].shape[0]):
        return _Seen()
    y = true_values(part["y"], are_labels=has_classes)
    subgroups = frozenset(
        (Subgroup(name, text), value)
        for name, column in _by(part).items()
        for text, value in factorised(column, n_rows)[0].items()
    )
    predicted = (np.unique(_answers(model, part).labels(y)),) if asks else ()
    return _Seen(n_rows, (np.unique(y),) if has_classes else (), predicted, subgroups)


def _count(
    model: Any,
    labelling: Labelling | None,
    metrics: list[Metric],
    labellings: list[Labelling],
    sampled: float,
    part: dict[str, Table],
) -> _Counted:
    if not (n_rows := part["y"].shape[0]):
        return _Counted({}, 0)
    if model is not None:
        refuse_batch_statistics(model, part["X"])
    y = true_values(part["y"], are_labels=labelling is not None)
    units = Units.from_groups(None, n_rows)
    rows = Scored(y, _answers(model, part), labelling, units, None, _by(part))
    subgroups = [Subgroup(name, value) for name, own in rows.values.items() for value in own]
    summaries = {
        (key, subgroup): Summary.of(key, rows.evidence(key, subgroup))
        for key in rows.prepare(metrics, labellings)
        for subgroup in (None, *subgroups)
    }
    kept = scattered(n_rows, max(math.ceil(sampled * n_rows), 1))
    sample = ((take_rows(as_table(part["X"]), kept), y[kept]),) if sampled else ()
    return _Counted(summaries, fingerprint(*map(part.get, ("X", "y", "y_pred", "y_score"))), sample)
