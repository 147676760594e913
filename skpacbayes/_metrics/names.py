"""The metrics by name."""

from typing import Any

from . import counted
from .auc import AUC
from .base import Metric
from .graded import Brier, Hamming

METRICS: dict[str, Metric] = {
    metric.name: metric
    for metric in (
        counted.ERROR,
        counted.ACCURACY,
        counted.BalancedAccuracy(),
        counted.PRECISION,
        counted.RECALL,
        counted.SPECIFICITY,
        counted.NPV,
        counted.F1,
        AUC(),
        Brier(),
        Hamming(),
    )
}


def metric_named(given: Any, *, is_multi_label: bool = False) -> Metric:
    if isinstance(given, Metric):
        return given
    if not (isinstance(given, str) and given in METRICS):
        raise ValueError(
            f"metric must be one of {', '.join(map(repr, METRICS))}, or a Cost or BoundedLoss from "
            f"skpacbayes.metrics; got {given!r}."
        )
    if given == "hamming" and not is_multi_label:
        return counted.Error("hamming", "Hamming loss")
    return METRICS[given]
