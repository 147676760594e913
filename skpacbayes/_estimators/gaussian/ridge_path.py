"""Ridge solutions on given features. Weights have a column an output, with the intercept last."""

from collections.abc import Iterator

import numpy as np
from scipy.sparse.linalg import LinearOperator, lsqr
from sklearn.linear_model import Ridge, RidgeCV

from skpacbayes._data.tables import Array, dense
from .features import Features


def ridge(features: Features, targets: Array, alpha: float) -> Array:
    """scikit-learn's solution, whose intercept is free."""
    return _weights(Ridge(alpha, tol=1e-10).fit(features.matrix, targets), features)


def validated_ridge(features: Features, targets: Array, *, is_thin: bool) -> Array:
    """The same, with the penalty chosen within these rows.

    Leave-one-out is free on dense features, but would fill a table that `is_thin`: large and mostly
    zero. That is judged from the rows' values, so that the format of X cannot change the fit.
    """
    size = np.mean(features.norms**2)
    if len(targets) < 6:
        return ridge(features, targets, size)
    if is_thin:
        model = RidgeCV(size * np.logspace(-5, 2, 8), cv=3, scoring="neg_mean_squared_error")
        return ridge(features, targets, model.fit(features.matrix, targets).alpha_)
    model = RidgeCV(size * np.logspace(-5, 2, 15))
    return _weights(model.fit(dense(features.matrix), targets), features)


def _weights(model: Ridge, features: Features) -> Array:
    slopes = np.atleast_2d(model.coef_).T
    intercepts = model.intercept_ + (0 if features.shift is None else features.shift @ slopes)
    return np.vstack([slopes, intercepts])


def shifts_on_path(features: Features, residuals: Array, row_weights: Array) -> Iterator[Array]:
    """Catoni's objective is ridge regression around the prior's centre: its minimisers, by C.

    `residuals` has shape (n_rows, n_outputs). All outputs are solved as one system.
    """
    root, n_outputs = np.sqrt(row_weights)[:, None], residuals.shape[1]
    operator = LinearOperator(
        (residuals.size, features.width * n_outputs),
        matvec=lambda w: (root * features.times(w.reshape(-1, n_outputs))).ravel(),
        rmatvec=lambda r: features.transposed_times(root * r.reshape(-1, n_outputs)).ravel(),
        dtype=float,
    )
    size = row_weights @ features.norms**2
    for penalty in size * np.logspace(1, -5, 13):
        found = lsqr(operator, (root * residuals).ravel(), np.sqrt(penalty), atol=1e-9, btol=1e-9)
        yield found[0].reshape(-1, n_outputs)
