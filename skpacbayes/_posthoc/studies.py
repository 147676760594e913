"""Setting up a `Study`: of stored predictions, of a model on new rows, or on its own."""

from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from .._certificate import sampling_assumptions
from .._data.digest import fingerprint
from .._data.tables import Array, Table, take_rows
from .._meta.row_wise import refuse_batch_statistics
from .._metrics.answers import Answers, answers_of
from .._metrics.base import Labelling, Metric
from .._metrics.by_class import NotCoveredError, class_shares, shift_in_words
from .._metrics.counted import LabelMetric
from .._metrics.names import metric_named
from .._warn import warn
from .own_rows import OwnRows
from .request import Request
from .scored import Scored, labelling_of, true_values
from .study import Rows, Study
from .subgroups import columns_of, listed_subgroups

STORED = "the model that made the stored predictions"


def study_of_predictions(y_true: Any, y_pred: Any, y_score: Any, request: Request) -> Study:
    study = _study(y_true, Answers(y_pred, y_score), request, STORED)
    return replace(study, fingerprint=partial(fingerprint, y_true, y_pred, y_score))


def study_of_model(model: Any, X: Table, y: Any, request: Request, own: OwnRows | None) -> Study:
    """`own` is what `OwnRows.find` gave."""
    if own:
        study = _study_of_own_rows(own, request)
    else:
        refuse_batch_statistics(model, X)
        study = _study(y, answers_of(model, X), request, f"the given {type(model).__name__}")
    return replace(study, fingerprint=partial(fingerprint, X, y))


def _study(y: Any, answers: Answers, request: Request, predictor: str) -> Study:
    asked = asked_metrics(request, np.shape(y))
    y = true_values(y, are_labels=needs_classes(asked, request))
    labelling = None
    if needs_classes(asked, request):
        seen = [np.unique(y), *([] if answers.known is None else [answers.known])]
        if reads_labels(asked, answers):
            seen.append(np.unique(answers.labels(y)))
        warn_of_strangers(seen[0], answers.known)
        labelling = labelling_of(seen, request)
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
    rows = Scored(
        own.y,
        answers,
        labelling,
        own.split.units,
        weights,
        by,
        kept=kept,
    )
    if asked is None and not own.is_fixed:
        usual = usual_metrics(labelling, Answers((), None))
        asked = usual[:1] if own.split.units.has_groups else usual
    overall = estimator.certificate_
    study = assembled(rows, rows.values, labelling, asked, answers, request, overall.predictor)
    rows.prepare(study.metrics, labellings_of(study))
    # The first two are about the sampling, and the study has its own.
    more = (each for each in overall.assumptions[2:] if not each.startswith("No loss can"))
    study = replace(study, assumptions=(*study.assumptions, *more), ledger=own.ledger)
    return study if own.is_fixed else replace(study, moved=own.by_class(study.shares))


def asked_metrics(request: Request, y_shape: tuple[int, ...]) -> list[Metric] | None:
    is_multi_label = len(y_shape) == 2 and y_shape[1] > 1
    names = ["hamming"] if request.metrics is None and is_multi_label else request.metrics
    if names is None:
        return None
    metrics = [metric_named(each, is_multi_label=is_multi_label) for each in names]
    if is_multi_label and needs_classes(metrics, request):
        raise ValueError(
            "y has several columns. Use metric='hamming' or a BoundedLoss, with no prevalence, or "
            "certify each column on its own."
        )
    if not metrics or len({metric.name for metric in metrics}) < len(metrics):
        raise ValueError(f"metrics must be a non-empty list with distinct names; got {names!r}.")
    return metrics


def needs_classes(asked: list[Metric] | None, request: Request) -> bool:
    return asked is None or request.prevalence is not None or any(m.needs_classes for m in asked)


def reads_labels(asked: list[Metric] | None, answers: Answers) -> bool:
    if asked is None:
        return answers.has_predictions
    return any(isinstance(metric, LabelMetric) for metric in asked)


def warn_of_strangers(labels: Array, known: Array | None) -> None:
    if known is not None and (strangers := sorted(set(labels.tolist()) - set(known.tolist()))):
        warn(
            f"y_unseen holds labels that the model never predicts, such as {strangers[:5]}; its "
            f"own are like {known[:5]}. They count as errors. If they should not, relabel them."
        )


def usual_metrics(labelling: Labelling | None, answers: Answers) -> list[Metric]:
    """What a report shows unless it is told."""
    assert labelling is not None
    labels, names = set(labelling.classes.tolist()), []
    is_binary = len(labels) <= 2
    has_positive = labelling.pos_label is not None or labels <= {0, 1} or labels <= {-1, 1}
    if answers.has_predictions:
        names += ["error", "balanced_accuracy"]
        if labelling.average != "binary":
            names += ["precision", "recall", "f1"]
        elif is_binary and has_positive:
            names += ["precision", "recall", "specificity"]
    if not names or (answers.has_scores and is_binary):
        names.append("roc_auc")
    return list(map(metric_named, names))


def assembled(
    rows: Rows,
    values: dict[str, list[str]],
    labelling: Labelling | None,
    asked: list[Metric] | None,
    answers: Answers,
    request: Request,
    predictor: str,
) -> Study:
    """`values` are those that occur in each column of `by`."""
    grouped, metrics = request.groups is not None, asked or usual_metrics(labelling, answers)
    labelling = labelling or Labelling(np.zeros(0))
    sampling, untouched = sampling_assumptions(grouped=grouped)
    sampled, shares = [], None
    if request.sample_weight is not None:
        sampled.append(request.weights_in_words())
        metrics = asked or [metric for metric in metrics if metric.name != "roc_auc"] or metrics
    if request.prevalence is not None:
        shares = class_shares(request.prevalence, labelling.classes)
        sampled.append(shift_in_words(shares, labelling.classes, grouped=grouped))
        if values and asked is None:
            metrics = [metric for metric in metrics if metric.ignores_prevalence(labelling)]
    return Study(
        request=request,
        metrics=metrics,
        labelling=labelling,
        rows=rows,
        subgroups=listed_subgroups(values, request.by_values, grouped=grouped),
        predictor=predictor,
        assumptions=(*(sampled or [sampling]), untouched),
        shares=shares,
    )


def labellings_of(study: Study) -> list[Labelling]:
    codes = range(len(study.labelling.classes))
    if study.request.per_class:
        return [replace(study.labelling, only=code) for code in codes]
    return [study.labelling]
