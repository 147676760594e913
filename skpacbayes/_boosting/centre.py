"""Histogram boosting on the prior rows, scored in the columns of the whole problem."""

from collections.abc import Iterator
from itertools import islice
from typing import Any

import numpy as np

from .._data.tables import Array
from .._statistics.margins import score_width

_ABSENT = -30.0  # the log-odds of a class that the prior rows lack


class BoostedCentre:
    def __init__(self, model: Any, X: Array, labels: Array, n_classes: int) -> None:
        self.present, self.n_classes = np.unique(labels), n_classes
        # scikit-learn cannot bin a column that is NaN throughout.
        self.blank = np.flatnonzero(np.isnan(np.fmax.reduce(X)))
        self.model = model.fit(self._filled(X), labels) if len(self.present) > 1 else None
        self.n_stages = 1 if self.model is None else self.model.n_iter_

    def stages(self, X: Array) -> Iterator[Array]:
        """The scores after each round."""
        if self.model is None:
            return iter([self._widened(np.zeros((len(X), 1)))])
        return map(self._aligned, self.model.staged_decision_function(self._filled(X)))

    def scores(self, X: Array, n_stages: int) -> Array:
        if self.model is not None and n_stages == self.n_stages:
            return self._aligned(self.model.decision_function(self._filled(X)))
        return next(islice(self.stages(X), n_stages - 1, None))

    def _filled(self, X: Array) -> Array:
        if len(self.blank):
            X = X.copy()
            X[:, self.blank] = 0
        return X

    def _aligned(self, scores: Array) -> Array:
        scores = scores.reshape(len(scores), -1)
        if len(self.present) == self.n_classes:
            return scores
        return self._widened(scores * [-0.5, 0.5] if len(self.present) == 2 else scores)

    def _widened(self, scores: Array) -> Array:
        full = np.repeat(scores.max(axis=1, keepdims=True) + _ABSENT, self.n_classes, axis=1)
        full[:, self.present] = scores
        return np.diff(full) if score_width(self.n_classes) == 1 else full
