"""Setting up a `Study`: of stored predictions, of a model on new rows, or on its own."""

from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from skpacbayes._data.labels import axis_labels, warn_of_unlabelled_rows
from skpacbayes._data.tables import Table, is_sharded, take_rows
from skpacbayes._estimators.base import CertifiedEstimator
from skpacbayes._guards.digest import fingerprint
from skpacbayes._guards.nesting import unwrap
from skpacbayes._guards.row_wise import refuse_batch_statistics
from skpacbayes._metrics.answers import Answers, answers_of
from skpacbayes._metrics.by_class import NotCoveredError
from skpacbayes._metrics.graded import ClippedError
from .assembly import (
    asked_metrics,
    assembled,
    labellings_of,
    needs_classes,
    reads_labels,
    usual_metrics,
    warn_of_strangers,
)
from .own_rows import OwnRows
from .request import Request
from .scored import Scored, labelling_of, true_values
from .sharded import sharded_study
from .study import Screen, Study
from .subgroups import columns_of

STORED = "the model that made the stored predictions"


def study_of_predictions(y_true: Any, y_pred: Any, y_score: Any, request: Request) -> Study:
    tables = {"y": y_true, "y_pred": y_pred, "y_score": y_score}
    if any(map(is_sharded, tables.values())):
        return sharded_study(None, tables, request, STORED)
    request.warn_if_misaligned(y_true=y_true, y_pred=y_pred, y_score=y_score)
    study = _study(y_true, Answers(_as_columns_of(y_true, y_pred), y_score), request, STORED)
    return replace(study, fingerprint=partial(fingerprint, y_true, y_pred, y_score))


def study_of_model(model: Any, X: Table, y: Any, request: Request, own: OwnRows | None) -> Study:
    """`own` is what `OwnRows.find` gave."""
    request.warn_if_misaligned(y=y, X=X)
    inner = unwrap(model).estimator
    if isinstance(inner, CertifiedEstimator):
        if request.pos_label is None and hasattr(inner, "_positive_"):
            request = replace(request, pos_label=inner.classes_.tolist()[inner._positive_])
        if request.metrics in (None, ["error"]) and hasattr(inner, "clip_"):
            request = replace(request, metrics=[ClippedError(inner.loss, inner.clip_)])  # type: ignore[attr-defined]
    if own and request.prevalence is None:  # the fit was told that these rows are not as in use
        request = replace(request, prevalence=getattr(own.estimator, "prevalence", None))
    predictor = f"the given {type(model).__name__}"
    if is_sharded(X) or is_sharded(y):
        return sharded_study(model, {"X": X, "y": y}, request, predictor)
    if own:
        study = _study_of_own_rows(own, request)
    else:
        refuse_batch_statistics(model, X)
        study = _study(y, answers_of(model, X), request, predictor)
    return replace(study, fingerprint=partial(fingerprint, X, y))


def _study(y: Any, answers: Answers, request: Request, predictor: str) -> Study:
    asked = asked_metrics(request, np.shape(y))
    y = true_values(y, are_labels=needs_classes(asked, request))
    labelling = None
    if needs_classes(asked, request):
        seen = [np.unique(y), *([] if answers.known is None else [answers.known])]
        predicted = [np.unique(answers.labels(y))] if reads_labels(asked, answers) else []
        warn_of_strangers(seen[0], answers.known)
        warn_of_unlabelled_rows(y)
        labelling = labelling_of(seen, request, predicted)
    by = columns_of(request.by)
    rows = Scored(y, answers, labelling, request.units(len(y)), request.weights(len(y)), by)
    study = assembled(rows, rows.values, labelling, asked, answers, request, predictor)
    rows.prepare(study.metrics, labellings_of(study))
    return study


def _study_of_own_rows(own: OwnRows, request: Request) -> Study:
    estimator, kept, n_rows = own.estimator, own.tested_rows, len(own.y)
    asked, by = asked_metrics(request, own.y.shape), columns_of(request.by)
    weights, answers = request.weights(n_rows), answers_of(estimator, take_rows(own.X, kept))
    if not own.is_fixed and (by or weights is not None or answers.known is None):
        raise NotCoveredError
    if answers.known is None and needs_classes(asked, request):
        raise ValueError(f"{type(estimator).__name__} has no classes. Use a BoundedLoss.")
    labelling = None if answers.known is None else labelling_of([answers.known], request)
    rows = Scored(own.y, answers, labelling, own.split.units, weights, by, kept=kept)
    if asked is None and not own.is_fixed:
        usual = usual_metrics(labelling, Answers((), None))
        asked = usual[:1] if own.split.units.has_groups else usual
    overall = estimator.certificate_
    study = assembled(rows, rows.values, labelling, asked, answers, request, overall.predictor)
    rows.prepare(study.metrics, labellings_of(study))
    # The first two are about the sampling, and the study has its own.
    more = (each for each in overall.assumptions[2:] if not each.startswith("No loss can"))
    study = replace(study, assumptions=(*study.assumptions, *more), ledger=own.ledger)
    if not own.is_fixed:
        return replace(study, moved=own.by_class(study.shares))
    study = replace(study, guarantees=getattr(estimator, "guarantees_", {}))
    if not hasattr(estimator, "_positive_"):
        return study
    if len(kept) < len(bound := own.split.bound):
        answers = answers_of(estimator, take_rows(own.X, bound))
        rows = Scored(own.y, answers, labelling, own.split.units, weights, by, kept=bound)
        rows.prepare(study.metrics, labellings_of(study))
    solution = estimator._solution_
    return replace(
        study, screen=Screen(rows, solution.searches, solution.occam, own.order_statistic)
    )


def _as_columns_of(y_true: Any, y_pred: Any) -> Any:
    """With several labels a row, a DataFrame of predictions is read by its column names."""
    true, predicted = (axis_labels(each)[1] or [] for each in (y_true, y_pred))
    return (
        y_pred[true]
        if len(true) > 1 and true != predicted and set(true) == set(predicted)
        else y_pred
    )
