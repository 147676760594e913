"""Ridge solutions on given features. Weights are one column, with the intercept last."""

from collections.abc import Iterator

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import LinearOperator, lsqr
from sklearn.linear_model import Ridge, RidgeCV

from .._data.features import Features
from .._data.tables import Array


def ridge(features: Features, targets: Array, alpha: float) -> Array:
    """scikit-learn's solution, whose intercept is free."""
    return _weights(Ridge(alpha, tol=1e-10).fit(features.matrix, targets), features)


def validated_ridge(features: Features, targets: Array) -> Array:
    """The same, with the penalty chosen within these rows."""
    size = np.mean(features.norms**2)
    if len(targets) < 6:
        return ridge(features, targets, size)
    # Leave-one-out is free on dense features, but would make sparse ones dense.
    folds = (
        {"cv": 3, "scoring": "neg_mean_squared_error"} if sparse.issparse(features.matrix) else {}
    )
    model = RidgeCV(size * np.logspace(-5, 2, 8 if folds else 15), **folds)
    return _weights(model.fit(features.matrix, targets), features)


def _weights(model: Ridge, features: Features) -> Array:
    intercept = model.intercept_ + (0 if features.shift is None else features.shift @ model.coef_)
    return np.append(model.coef_, intercept)[:, None]


def shifts_on_path(features: Features, residuals: Array, row_weights: Array) -> Iterator[Array]:
    """Catoni's objective is ridge regression around the prior's centre: its minimisers, by C."""
    root = np.sqrt(row_weights)
    operator = LinearOperator(
        (len(residuals), features.width),
        matvec=lambda w: root * features.times(w[:, None])[:, 0],
        rmatvec=lambda r: features.transposed_times((root * r)[:, None])[:, 0],
        dtype=float,
    )
    size = row_weights @ features.norms**2
    for penalty in size * np.logspace(1, -5, 13):
        yield lsqr(operator, root * residuals, np.sqrt(penalty), atol=1e-9, btol=1e-9)[0][:, None]
