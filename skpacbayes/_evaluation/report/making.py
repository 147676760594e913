"""Making a report from a model, or from stored predictions."""

from collections import Counter
from datetime import date
from importlib.metadata import version
from typing import Any

from skpacbayes._data.parameters import check_delta
from skpacbayes._data.tables import GivenTable
from skpacbayes._data.warn import each_warning_once
from skpacbayes._evaluation.study.own_rows import OwnRows
from skpacbayes._evaluation.study.request import Request
from skpacbayes._evaluation.study.set_up import study_of_model, study_of_predictions
from skpacbayes._evaluation.study.study import Study
from skpacbayes._evaluation.study.subgroups import Subgroup
from skpacbayes._metrics.base import TRUTH, Metric
from skpacbayes._theory.shares import REPORT, Share, together
from skpacbayes._theory.theorems._parts import row_counts
from skpacbayes._version import __version__
from .contents import Line
from .report import Report


def certification_report(
    model: Any,
    X: GivenTable,
    y: Any,
    *,
    metrics: Any = None,
    by: Any = None,
    by_values: Any = None,
    delta: float = 0.05,
    groups: Any = None,
    pos_label: Any = None,
    average: str = "binary",
    prevalence: Any = None,
    sample_weight: Any = None,
    max_weight: float | None = None,
    labels: Any = None,
    per_group: bool = False,
) -> Report:
    """Certify several metrics of a model at once, overall and in each subgroup.

    Parameters
    ----------
    model, X, y
        As in `certify`: rows that the model has not seen, or for a model of skpacbayes its whole
        training set.
    metrics : list, default=None
        Any that `certify` takes. None means the error rate and balanced accuracy; with two classes
        the area under the ROC curve; and with a positive label precision, recall and specificity.
        Choose them before you see a report: each one more loosens the others.
    by : array-like, DataFrame or dict, default=None
        A column whose values are the subgroups, such as ``X["region"]``, or several such columns.
        Any bin edges must be fixed without these rows. Missing values form a subgroup.
    by_values : list, or dict of lists by column, default=None
        The values to report on. None means those that occur, which `groups` does not allow.
    delta : float, default=0.05
        The probability with which any of the certificates may fail.
    groups, pos_label, average, prevalence, sample_weight, max_weight, labels, per_group
        As in `certify`.

    Returns
    -------
    Report

    Examples
    --------
    >>> from sklearn.datasets import load_breast_cancer
    >>> from skpacbayes import CatoniSVC
    >>> X, y = load_breast_cancer(return_X_y=True, as_frame=True)
    >>> model = CatoniSVC(random_state=0).fit(X, y)
    >>> report = certification_report(model, X, y, by={"large": X["mean radius"] > 15})
    >>> report["recall"].value > 0.85, report["error where large = True"].value < 0.2
    (True, True)
    """
    request, delta = Request.of(locals(), _listed(metrics)), check_delta(delta)
    return _report(study_of_model(model, X, y, request, OwnRows.find(model, X, y, groups)), delta)


def prediction_report(
    y_true: Any,
    y_pred: Any = None,
    *,
    y_score: Any = None,
    metrics: Any = None,
    by: Any = None,
    by_values: Any = None,
    delta: float = 0.05,
    groups: Any = None,
    pos_label: Any = None,
    average: str = "binary",
    prevalence: Any = None,
    sample_weight: Any = None,
    max_weight: float | None = None,
    labels: Any = None,
    per_group: bool = False,
) -> Report:
    """The same as `certification_report`, from stored predictions.

    Parameters
    ----------
    y_true, y_pred, y_score
        As in `certify_predictions`.
    metrics, by, by_values, delta, groups, pos_label, average
        As in `certification_report`.
    prevalence, sample_weight, max_weight, labels, per_group
        As in `certification_report`.

    Returns
    -------
    Report

    Examples
    --------
    >>> report = prediction_report([0, 0, 1, 1] * 100, [0, 1, 1, 1] * 100, metrics=["recall", "f1"])
    >>> list(report), report.verify()
    (['recall', 'f1'], True)
    """
    request, delta = Request.of(locals(), _listed(metrics)), check_delta(delta)
    return _report(study_of_predictions(y_true, y_pred, y_score, request), delta)


def _listed(metrics: Any) -> list[Any] | None:
    if metrics is None:
        return None
    return [metrics] if isinstance(metrics, str | Metric) else list(metrics)


@each_warning_once()
def _report(study: Study, delta: float) -> Report:
    sizes = Counter(subgroup.column for subgroup in study.subgroups)
    parts: dict[Subgroup | None, tuple[Share, ...]] = {
        None: (REPORT.share("overall", "overall"),) if sizes else ()
    }
    for subgroup in study.subgroups:
        among = len(sizes) * sizes[subgroup.column]
        parts[subgroup] = (REPORT.share("subgroups", "subgroup", among=among),)
    lines = [
        _line(study, metric, subgroup, (*shares, together(len(study.metrics), "metrics")), delta)
        for subgroup, shares in parts.items()
        for metric in study.metrics
    ]
    labels, frequencies = study.labelling.classes.tolist(), study.frequencies
    return Report(
        lines=tuple(lines),
        guarantees=dict(study.guarantees),
        delta=delta,
        predictor=study.template.predictor_words,
        n_rows=study.rows.evidence(TRUTH, None).n_rows,
        majority_class=repr(labels[frequencies.argmax()]) if labels else None,
        majority_share=float(frequencies.max()) if labels else None,
        date=date.today().isoformat(),
        versions={"skpacbayes": __version__}
        | {name: version(name) for name in ("scikit-learn", "numpy", "scipy")},
        fingerprint=f"{study.rows.fingerprint() % 2**64:016x}",
    )


def _line(
    study: Study, metric: Metric, subgroup: Subgroup | None, shares: tuple[Share, ...], delta: float
) -> Line:
    claim = study.claim(metric, subgroup).paying(*shares)
    certificate = study.statement(metric, delta, subgroup).issue(claim)
    study.compare_with_pooled(certificate, metric, subgroup)
    return Line(
        metric.name,
        None if subgroup is None else str(subgroup),
        min(sum(row_counts(claim)), study.rows.evidence(TRUTH, subgroup).n_units),
        study.baseline(metric, subgroup),
        certificate,
    )
