"""The centre of a learned Gaussian prior: logistic regression on the prior rows."""

import numpy as np

from .._data.features import Features
from .._data.tables import Array
from .._data.units import Units
from .._statistics.margins import MarginProblem
from .gaussian import logistic, minimise_over_array

# With this many rows a weight, the penalty no longer matters.
_PLENTY = 500
_MAX_FOLDS = 4
_ROWS_TO_VALIDATE = 1000
_STEP = 5.0


def learn_centre(
    features: Features, labels: Array, units: Units, width: int, row_weights: Array | None
) -> Array:
    """Weights whose scores are log-odds. The penalty is chosen by validation within these rows."""
    start = np.zeros((features.width, width))
    row_weights = np.ones(len(labels)) if row_weights is None else row_weights
    C = _STEP**-1 / np.mean(features.norms**2)
    if units.n >= _PLENTY * features.width or units.n < _MAX_FOLDS:
        C *= _STEP**4
    else:
        C, start = _validated(features, labels, row_weights, units, C, start)
    return _fit(_problem(features, labels, row_weights, width), C, start, 1e-7) / _lead(width)


def _lead(width: int) -> float:
    """Between classes with columns of their own, margins are score differences over √2."""
    return 1.0 if width == 1 else np.sqrt(2)


def _validated(
    features: Features, labels: Array, row_weights: Array, units: Units, C: float, start: Array
) -> tuple[float, Array]:
    """Weaken the penalty until the loss on rows that were left out rises."""
    n_folds = min(-(-_MAX_FOLDS * _ROWS_TO_VALIDATE // units.n), _MAX_FOLDS)
    fold_of_row, folds = units.of_row % _MAX_FOLDS, []
    for fold in range(n_folds):
        sides = np.flatnonzero(fold_of_row != fold), np.flatnonzero(fold_of_row == fold)
        folds.append(
            [
                _problem(features.take(rows), labels[rows], row_weights[rows], start.shape[1])
                for rows in sides
            ]
        )
    weights, least = [start] * n_folds, np.inf
    for _ in range(10):
        trial = [_fit(train, C, w, 1e-5) for (train, _), w in zip(folds, weights, strict=True)]
        losses = [
            test.units.emphasis * logistic(test.margins(w, 0))[0]
            for (_, test), w in zip(folds, trial, strict=True)
        ]
        loss = np.concatenate(losses).mean()
        if loss > least:
            break
        weights, least, C = trial, loss, C * _STEP
    return C / _STEP, np.mean(weights, axis=0)


def _problem(features: Features, labels: Array, row_weights: Array, width: int) -> MarginProblem:
    n = len(labels)
    units = Units(np.arange(n), n, emphasis=row_weights)
    return MarginProblem(features, np.ones(n), labels, np.zeros((1, width)), units, n)


def _fit(problem: MarginProblem, C: float, start: Array, tolerance: float) -> Array:
    emphasis = np.asarray(problem.units.emphasis)
    penalty = np.full((len(start), 1), 1 / C)
    penalty[-1] = 0.01  # the intercept is all but free

    def objective(weights: Array) -> tuple[float, Array]:
        losses, slopes = logistic(problem.margins(weights, 0))
        losses, slopes = emphasis * losses, emphasis[:, None] * slopes
        gradient = problem.features.transposed_times(problem.per_score(slopes))
        return losses.sum() + np.sum(penalty * weights**2) / 2, gradient + penalty * weights

    return minimise_over_array(objective, start, tolerance, max_iter=300)[0]
