"""The metrics, classes and assumptions of a `Study`, wherever its rows lie."""

from dataclasses import replace

import numpy as np

from skpacbayes._certificate import sampling_assumptions
from skpacbayes._data.tables import Array
from skpacbayes._data.warn import warn
from skpacbayes._metrics.answers import Answers
from skpacbayes._metrics.base import Labelling, Metric
from skpacbayes._metrics.by_class import class_shares, shift_in_words
from skpacbayes._metrics.counted import LabelMetric
from skpacbayes._metrics.names import metric_named
from .request import Request
from .study import Rows, Study, is_averaged
from .subgroups import Values, listed_subgroups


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


def assembled(
    rows: Rows,
    values: dict[str, Values],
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
    if any(is_averaged(metric, labelling) for metric in metrics) and labelling.listed is None:
        if len(labelling.classes) == 1:
            warn("Only one class occurs, so an average covers it alone. Name the others in labels.")
        if strays := labelling.classes[list(labelling.strays)].tolist():
            warn(
                f"The labels {strays[:5]} are predicted but never true, so averages leave them "
                "out. If they are classes, name all the classes in labels."
            )
    sampled, shares = [], None
    if request.sample_weight is not None:
        sampled.append(request.weights_in_words())
        metrics = asked or [metric for metric in metrics if metric.name != "roc_auc"] or metrics
    if request.prevalence is not None:
        shares, classes = np.zeros(len(labelling.classes)), labelling.classes[labelling.possible]
        shares[labelling.possible] = class_shares(request.prevalence, classes)
        sampled.append(shift_in_words(shares[labelling.possible], classes, grouped=grouped))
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
    codes = study.labelling.averaged
    if study.request.per_class:
        return [replace(study.labelling, only=code) for code in codes]
    return [study.labelling]
