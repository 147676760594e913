"""The centre of a learned Gaussian prior: logistic regression on the prior rows."""

from typing import NamedTuple

import numpy as np

from skpacbayes._data.tables import Array
from skpacbayes._data.units import Units
from .features import Features
from .posterior import logistic, minimise_over_array

# With this many rows a weight, the penalty no longer matters.
_PLENTY = 500
_MAX_FOLDS = 4
_ROWS_TO_VALIDATE = 1000
_STEP = 5.0
_LEAD = 2**0.5
# With more classes than this, the fit is rough: its penalty comes from one fold, in float32.
_MANY_CLASSES = 100


class _Regression(NamedTuple):
    """With a column for each class, log-odds are scores over √2, as the posterior's margins are."""

    features: Features
    labels: Array
    row_weights: Array

    def take(self, rows: Array) -> "_Regression":
        return _Regression(self.features.take(rows), self.labels[rows], self.row_weights[rows])

    def loss(self, weights: Array) -> tuple[float, Array]:
        """The weighted sum of the log losses, and its derivative in each score."""
        if weights.shape[1] == 1:
            signs = 2.0 * self.labels[:, None] - 1
            losses, slopes = logistic(signs * self.features.times(weights))
            per_score = self.row_weights[:, None] * signs * slopes
            return float(np.sum(self.row_weights * losses)), per_score
        # In place: with many classes, each copy of the scores costs as much as their product.
        scores = self.features.times((weights / _LEAD).astype(self.features.matrix.dtype))
        scores -= scores.max(axis=1, keepdims=True)
        own = np.arange(len(scores)), self.labels
        behind = scores[own]
        np.exp(np.maximum(scores, -60, out=scores), out=scores)  # smaller numbers are slow
        totals = scores.sum(axis=1)
        scores[own] -= totals
        scores *= (self.row_weights / (_LEAD * totals)).astype(scores.dtype)[:, None]
        return float(np.sum(self.row_weights * (np.log(totals) - behind))), scores

    def fit(self, C: float, start: Array, tolerance: float) -> Array:
        penalty = np.full((len(start), 1), 1 / C)
        penalty[-1] = 0.01  # the intercept is all but free

        def objective(weights: Array) -> tuple[float, Array]:
            loss, slopes = self.loss(weights)
            pull = penalty * weights
            return loss + np.sum(pull * weights) / 2, self.features.transposed_times(slopes) + pull

        return minimise_over_array(objective, start, tolerance, max_iter=300)[0]


def learn_centre(
    features: Features, labels: Array, units: Units, width: int, row_weights: Array | None
) -> Array:
    """Fit weights whose scores are log-odds. Validation within these rows picks the penalty."""
    used = features.compact()
    weights = np.zeros((used.width, width))
    row_weights = np.ones(len(labels)) if row_weights is None else row_weights
    problem = _Regression(used, labels, row_weights)
    C, is_rough = _STEP**-1 / np.mean(features.norms**2), width > _MANY_CLASSES
    if units.n >= _PLENTY * features.width or units.n < _MAX_FOLDS:
        C *= _STEP**4
    else:
        C, weights = _validated(problem, units, C, weights, is_rough=is_rough)
    weights = problem.fit(C, weights, 1e-4 if is_rough else 1e-7)
    return features.expanded(weights / (_LEAD if width > 1 else 1))


def _validated(
    problem: _Regression, units: Units, C: float, start: Array, *, is_rough: bool
) -> tuple[float, Array]:
    """Weaken the penalty until the loss on rows that were left out rises."""
    n_folds, tolerance = min(-(-_MAX_FOLDS * _ROWS_TO_VALIDATE // units.n), _MAX_FOLDS), 1e-5
    if is_rough:
        n_folds, tolerance = 1, 1e-3
        problem = problem._replace(features=problem.features.in_float32())
    is_left_out = (units.of_row % _MAX_FOLDS == fold for fold in range(n_folds))
    folds = [[problem.take(np.flatnonzero(side)) for side in (~out, out)] for out in is_left_out]
    weights, least = [start] * n_folds, np.inf
    for _ in range(10):
        trial = [train.fit(C, w, tolerance) for (train, _), w in zip(folds, weights, strict=True)]
        loss = sum(test.loss(w)[0] for (_, test), w in zip(folds, trial, strict=True))
        if loss > least:
            break
        weights, least, C = trial, loss, C * _STEP
    return C / _STEP, np.mean(weights, axis=0)
