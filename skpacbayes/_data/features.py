"""Feature vectors φ(x) for the Gaussian models."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.kernel_approximation import Nystroem

from .._numerics.domains import non_negative
from .._parameters import check_count, check_flag, check_number, check_option
from .standardiser import Standardiser
from .tables import Array, Table, bytes_per_row, row_blocks

_TRAINING_CELLS = 2**24
_ROWS_PER_WEIGHT = 50


@dataclass(frozen=True)
class Features:
    """The rows (matrix − shift, 1), never formed, so that sparse data stays sparse when centred."""

    matrix: Table
    shift: Array | None = None
    has_intercept: bool = True

    @property
    def width(self) -> int:
        return self.matrix.shape[1] + self.has_intercept

    def take(self, rows: Array) -> "Features":
        return Features(self.matrix[rows], self.shift, self.has_intercept)

    def times(self, weights: Array) -> Array:
        if not self.has_intercept:
            return self.matrix @ weights
        slopes, intercept = weights[:-1], weights[-1]
        if self.shift is not None:
            intercept = intercept - self.shift @ slopes
        return self.matrix @ slopes + intercept

    def transposed_times(self, values: Array) -> Array:
        products, totals = (values.T @ self.matrix).T, values.sum(axis=0)
        if self.shift is not None:
            products = products - np.outer(self.shift, totals)
        return np.vstack([products, totals]) if self.has_intercept else products

    @cached_property
    def norms(self) -> Array:
        constant = self.has_intercept or 1e-300  # margins are divided by the norm
        if not sparse.issparse(self.matrix):
            return np.sqrt(np.einsum("ij,ij->i", self.matrix, self.matrix) + constant)
        squares = self.matrix.power(2) @ np.ones(self.matrix.shape[1])
        if self.shift is not None:
            # This cancels, so round up: a larger norm is that of φ with an unused coordinate.
            squares = (squares + self.shift @ self.shift) * (1 + 1e-13)
            squares -= 2 * (self.matrix @ self.shift)
        return np.sqrt(np.maximum(squares, 0) + constant)


class FeatureMap:
    """Standardisation and a kernel's landmarks, both fixed by the prior rows."""

    has_intercept = True

    def __init__(self, X: Table, prior: Array, settings: Any, seed: int) -> None:
        """`prior` lists the prior rows in random order, and `settings` is the estimator."""
        self.standardiser, self.kernel, self.width = None, None, X.shape[1]
        self.is_sparse = sparse.issparse(X)
        if settings.standardize:
            self.standardiser = Standardiser().fit(X[prior[: self.row_limit]])
        if settings.kernel != "linear":
            landmarks = self._scaled(X[prior[: settings.n_components]])
            self.kernel = _nystroem(landmarks, settings, seed).set_output(transform="default")
            self.width, self.is_sparse = landmarks.shape[0], False

    @property
    def row_limit(self) -> int:
        """How many rows an optimiser keeps as features.

        It is the same for sparse input, since a ColumnTransformer picks the format from all rows.
        """
        return max(_TRAINING_CELLS // self.width, _ROWS_PER_WEIGHT * self.width)

    def row_bytes(self, X: Table) -> int:
        return bytes_per_row(X) if self.kernel is None else 8 * (X.shape[1] + 2 * self.width)

    def __call__(self, X: Table) -> Features:
        if self.kernel is not None:
            return Features(self.kernel.transform(self._scaled(X)), None, self.has_intercept)
        if sparse.issparse(X) and self.standardiser is not None:
            return Features(*self.standardiser.scale_sparse(X))
        return Features(self._scaled(X))

    def of_rows(self, X: Table, rows: Array) -> Features:
        if self.is_sparse:
            return self(X[rows])
        matrix = np.empty((len(rows), self.width))
        for block in row_blocks(len(rows), 8 * self.row_bytes(X)):
            matrix[block] = self(X[rows[block]]).matrix
        return Features(matrix, None, self.has_intercept)

    def in_input_units(self, weights: Array) -> tuple[Array, Array]:
        """The coefficients and intercepts of a linear model, from its weights on φ."""
        if self.standardiser is None:
            return weights[:-1].T, weights[-1]
        coef = weights[:-1].T * self.standardiser.inverse_scale_
        return coef, weights[-1] - coef @ self.standardiser.mean_

    def _scaled(self, X: Table) -> Table:
        if self.standardiser is None:
            return X.astype(np.float64, copy=False)
        return self.standardiser.transform(X)


def check_feature_settings(settings: Any) -> None:
    check_option("kernel", settings.kernel, ("linear", "rbf", "poly"))
    if isinstance(settings.gamma, str):
        check_option("gamma", settings.gamma, ("scale",))
    else:
        check_number("gamma", settings.gamma)
    check_flag("standardize", settings.standardize)
    check_count("degree", settings.degree)
    check_number("coef0", settings.coef0, non_negative)
    check_count("n_components", settings.n_components)


def _nystroem(landmarks: Table, settings: Any, seed: int) -> Nystroem:
    gamma = settings.gamma
    if gamma == "scale":
        squares = landmarks.power(2) if sparse.issparse(landmarks) else landmarks**2
        spread = landmarks.shape[1] * (squares.mean() - landmarks.mean() ** 2)
        gamma = 1 / spread if spread > 0 else 1.0
    shape = (
        {"degree": settings.degree, "coef0": settings.coef0} if settings.kernel == "poly" else {}
    )
    size = landmarks.shape[0]
    return Nystroem(
        settings.kernel, gamma=gamma, n_components=size, random_state=seed, **shape
    ).fit(landmarks)
