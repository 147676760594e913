"""What a classifier's scores look like, to notice a batch that is unlike its bound rows."""

from typing import Any

import numpy as np
from scipy.stats import ks_2samp

from skpacbayes._data.tables import Array, Table

_FALSE_ALARM = 1e-4


def score_profile(model: Any, X: Table) -> Array:
    """2 × rows: the leading classes and their leads, each sorted, so that no row can be traced."""
    methods = ("decision_function", "predict_proba", "label_distribution")
    method = next((getattr(model, name) for name in methods if hasattr(model, name)), None)
    scores = (model.predict(X)[:, None] == model.classes_) * 1.0 if method is None else method(X)
    if scores.ndim == 1:
        scores = np.column_stack([np.zeros(len(scores)), scores])
    second, first = np.partition(scores, -2, axis=1)[:, -2:].T
    with np.errstate(over="ignore"):  # float32 keeps ties tied, whatever the batch's rounding
        return np.sort(np.array([scores.argmax(axis=1), first - second], np.float32))


def are_unlike(profile: Array, other: Array) -> bool:
    if min(profile.shape[1], other.shape[1]) < 3:
        return False
    return bool(ks_2samp(profile, other, method="asymp", axis=1).pvalue.min() < _FALSE_ALARM)
