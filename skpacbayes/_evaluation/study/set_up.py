"""Setting up a `Study`: its metrics, classes and assumptions, wherever its rows lie."""

from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from skpacbayes._certificate import Predictor, Sampling, Statement, facts_of
from skpacbayes._data.labels import axis_labels
from skpacbayes._data.tables import Array, GivenTable, is_sharded
from skpacbayes._data.warn import warn
from skpacbayes._estimators.clipping import POWERS
from skpacbayes._guards.nesting import unwrap
from skpacbayes._guards.row_wise import refuse_batch_statistics
from skpacbayes._metrics.answers import Answers
from skpacbayes._metrics.base import Labelling, Metric, is_averaged, per_group_obstacle
from skpacbayes._metrics.by_class import check_prevalence, prevalence_fact
from skpacbayes._metrics.difference import Difference
from skpacbayes._metrics.graded import Calibration, UnaskedCalibration
from skpacbayes._metrics.names import metric_named
from skpacbayes._metrics.regression import ClippedError
from .own_rows import OwnRows
from .request import Request
from .scored import InMemory, Reader, Survey, answers_for, labelling_of
from .sharded import Sharded
from .study import Study
from .subgroups import listed_subgroups

_BOTH_FIXED = "Both models were fitted and chosen without these rows."


def about_given(model: Any, delta: float = 0.05, versus: Any = None) -> Statement:
    """A statement about a model that the user passed, or for None about stored predictions."""
    if model is None:
        words = "the model that made the stored predictions"
        return Statement(Predictor("stored"), words, delta, Sampling())
    name, other = type(model).__name__, None if versus is None else type(versus).__name__
    words = f"the given {name}" + (f", compared with the given {other}" if other else "")
    return Statement(Predictor("given", name, versus=other), words, delta, Sampling())


def study_of_predictions(y_true: Any, y_pred: Any, y_score: Any, request: Request) -> Study:
    tables = {"y": y_true, "y_pred": y_pred, "y_score": y_score}
    tables |= {"versus_pred": request.versus_pred, "versus_score": request.versus_score}
    if any(map(is_sharded, tables.values())):
        return _set_up(Sharded(None, tables, request), request, about_given(None))
    request.warn_if_misaligned(y_true=y_true, y_pred=y_pred, y_score=y_score)
    ordered = {name: _as_columns_of(y_true, tables[name]) for name in ("y_pred", "versus_pred")}
    reader = InMemory(
        y_true, answers_for(None, tables | ordered, None), request, (*tables.values(),)
    )
    return _set_up(reader, request, about_given(None))


def study_of_model(
    model: Any, X: GivenTable, y: Any, request: Request, own: OwnRows | None
) -> Study:
    """`own` is what `OwnRows.find` gave."""
    request.warn_if_misaligned(y=y, X=X)
    request, versus = _with_defaults_of(model, request, is_own=own is not None), request.versus
    if own:
        return own.completed(_set_up(own.reader(request, (X, y)), request, own.statement))
    statement, tables = about_given(model, versus=versus), {"X": X, "y": y}
    if is_sharded(X) or is_sharded(y):
        return _set_up(Sharded(model, tables, request), request, statement)
    for each in (model,) if versus is None else (model, versus):
        refuse_batch_statistics(each, X)
    return _set_up(
        InMemory(y, answers_for(model, tables, versus), request, (X, y)), request, statement
    )


def _with_defaults_of(model: Any, request: Request, *, is_own: bool) -> Request:
    """Fill in what the request leaves open from the fit of one of our models."""
    inside = unwrap(model)
    if inside.record is None:
        return request
    if (screen := inside.record.screen) and request.pos_label is None:
        request = replace(request, pos_label=screen.pos_label)
    if screen and is_own and request.prevalence is None:  # these rows are not as in use
        request = replace(request, prevalence=screen.prevalence)
    certified = facts_of(inside.estimator.certificate_).quantity
    if certified.clip is None:
        return request
    own = {
        f"{loss}_error": partial(ClippedError, loss, certified.clip, certified.outputs)
        for loss in POWERS
    }
    own["error"] = own[certified.kind]

    def with_clip(metrics: list[Any]) -> list[Any]:
        return [own[each]() if isinstance(each, str) and each in own else each for each in metrics]

    usual = ["absolute_error", "squared_error", *["coverage"] * bool(inside.record.intervals)]
    metrics = with_clip(usual if request.metrics is None else request.metrics)
    gaps = None if request.gaps is None else with_clip(request.gaps)
    return replace(request, metrics=metrics, gaps=gaps, are_metrics_usual=request.metrics is None)


def _set_up(reader: Reader, request: Request, statement: Statement) -> Study:
    asked, answers = _asked_metrics(request, reader.y_shape), reader.answers
    gaps = [] if request.gaps is None else _checked(request.gaps, request, reader.y_shape, "gaps")
    has_classes = _needs_classes(asked and asked + gaps, request)
    reads_labels = any(m.reads_labels for m in (asked or []) + gaps)
    reads_labels |= not asked and answers.has_predictions
    survey = reader.survey(has_classes=has_classes, reads_labels=has_classes and reads_labels)
    labelling = _labelling(survey, answers, request) if has_classes else Labelling(np.zeros(0))
    metrics, prevalence = asked or _usual_metrics(labelling, answers), None
    _warn_of_missing_classes(metrics, labelling)
    sampling = Sampling(request.groups is not None, max_weight=request.max_weight)
    if request.sample_weight is not None:
        metrics = asked or [metric for metric in metrics if metric.takes_weights] or metrics
    if request.prevalence is not None:
        prevalence, possible = np.zeros(len(labelling.classes)), labelling.possible
        prevalence[possible] = check_prevalence(request.prevalence, labelling.classes[possible])
        listed = prevalence_fact(prevalence[possible], labelling.classes[possible])
        sampling = sampling._replace(prevalence=listed)
        if survey.values and asked is None:
            metrics = [metric for metric in metrics if metric.ignores_prevalence(labelling)]
    if request.per_group:
        obstacle = partial(
            per_group_obstacle, labelling=labelling, is_shifted=prevalence is not None
        )
        metrics = asked or [metric for metric in metrics if not obstacle(metric)]
        if reason := next(filter(None, map(obstacle, metrics + gaps)), None):
            raise ValueError(reason)
    subgroups = listed_subgroups(survey.values, request.by_values, grouped=sampling.has_groups)
    calibration = _calibration(metrics + gaps, answers, labelling, is_usual=asked is None)
    if other := answers.versus:
        is_usual = asked is None or request.are_metrics_usual
        compared = [metric for metric in metrics if not is_usual or _can_answer(other, metric)]
        if not compared:
            raise ValueError(
                "The two models have no metric in common. Pass the same for both: predictions, or "
                "scores."
            )
        metrics = metrics * request.is_report + list(map(Difference, compared))
        statement = statement._replace(more=(_BOTH_FIXED,))
    return Study(
        request=request,
        metrics=metrics,
        gaps=gaps,
        calibration=calibration,
        labelling=labelling,
        rows=reader.count([*metrics, *gaps, *filter(None, [calibration])], labelling),
        subgroups=subgroups,
        template=statement._replace(sampling=sampling),
        prevalence=prevalence,
    )


def _asked_metrics(request: Request, y_shape: tuple[int, ...]) -> list[Metric] | None:
    names = ["hamming"] if request.metrics is None and _is_multi_label(y_shape) else request.metrics
    return None if names is None else _checked(names, request, y_shape, "metrics")


def _checked(names: Any, request: Request, y_shape: tuple[int, ...], argument: str) -> list[Metric]:
    metrics = [metric_named(each, is_multi_label=_is_multi_label(y_shape)) for each in names]
    if _is_multi_label(y_shape) and _needs_classes(metrics, request):
        raise ValueError(
            "y has several columns. Use metric='hamming' or a BoundedLoss, with no prevalence, or "
            "certify each column on its own."
        )
    if not metrics or len({metric.name for metric in metrics}) < len(metrics):
        raise ValueError(f"{argument} must be a non-empty list with distinct names; got {names!r}.")
    return metrics


def _is_multi_label(y_shape: tuple[int, ...]) -> bool:
    return len(y_shape) == 2 and y_shape[1] > 1


def _can_answer(answers: Answers, metric: Metric) -> bool:
    if metric.reads_intervals:
        return answers.has_intervals
    is_of_scores = metric.needs_classes and not metric.reads_labels
    return answers.has_scores if is_of_scores else answers.has_predictions


def _calibration(
    metrics: list[Metric], answers: Answers, labelling: Labelling, *, is_usual: bool
) -> Calibration | None:
    """The metric that a report's table of mean probabilities comes from, if it is to have one."""
    if not labelling.is_binary:
        return None
    if any(isinstance(metric, Calibration) for metric in metrics):
        return Calibration()
    return UnaskedCalibration() if is_usual and answers.has_probabilities else None


def _needs_classes(asked: list[Metric] | None, request: Request) -> bool:
    return asked is None or request.prevalence is not None or any(m.needs_classes for m in asked)


def _labelling(survey: Survey, answers: Answers, request: Request) -> Labelling:
    known: tuple[Array, ...] = () if answers.known is None else (answers.known,)
    if known and (strangers := sorted(set(survey.true[0].tolist()) - set(known[0].tolist()))):
        warn(
            f"y_unseen holds labels that the model never predicts, such as {strangers[:5]}; its "
            f"own are like {known[0][:5]}. They count as errors. If they should not, relabel them."
        )
    return labelling_of([*survey.true, *known], request, survey.predicted)


def _usual_metrics(labelling: Labelling, answers: Answers) -> list[Metric]:
    """What a report shows unless it is told."""
    labels, names = set(labelling.classes[labelling.possible].tolist()), []
    is_binary = labelling.is_binary
    has_positive = labelling.pos_label is not None or labels <= {0, 1} or labels <= {-1, 1}
    if answers.has_predictions:
        names += ["error", "balanced_accuracy"]
        if labelling.average != "binary":
            names += ["precision", "recall", "f1"]
        elif is_binary and has_positive:
            names += ["precision", "recall", "specificity"]
        elif is_binary:
            warn(
                "The report leaves out precision, recall and specificity. For those, pass "
                f"pos_label, to say which of {labelling.classes.tolist()} is positive."
            )
    if not names or (answers.has_scores and is_binary):
        names.append("roc_auc")
    return list(map(metric_named, names))


def _warn_of_missing_classes(metrics: list[Metric], labelling: Labelling) -> None:
    if labelling.listed is not None or not any(is_averaged(m, labelling) for m in metrics):
        return
    if len(labelling.classes) == 1:
        warn("Only one class occurs, so an average covers it alone. Name the others in labels.")
    if strays := labelling.classes[list(labelling.strays)].tolist():
        warn(
            f"The labels {strays[:5]} are predicted but never true, so averages leave them "
            "out. If they are classes, name all the classes in labels."
        )


def _as_columns_of(y_true: Any, y_pred: Any) -> Any:
    """With several labels a row, a DataFrame of predictions is read by its column names."""
    true, predicted = (axis_labels(each)[1] or [] for each in (y_true, y_pred))
    is_reordered = len(true) > 1 and true != predicted and set(true) == set(predicted)
    return y_pred[true] if is_reordered else y_pred
