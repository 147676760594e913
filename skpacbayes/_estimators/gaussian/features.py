"""Feature vectors φ(x) for the Gaussian models."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from scipy import sparse
from scipy.linalg import get_blas_funcs

from skpacbayes._data.domains import non_negative
from skpacbayes._data.limits import KERNEL_FEATURES, LANDMARKS
from skpacbayes._data.parameters import check_count, check_flag, check_number, check_option
from skpacbayes._data.tables import Array, Table, bytes_per_row, is_mostly_zero, row_blocks
from skpacbayes._estimators.learners.standardiser import Standardiser
from .landmarks import SparseLandmarks, nystroem

_TRAINING_CELLS = 2**24
_ROWS_PER_WEIGHT = 50
_MOST_KERNEL_CELLS = 2**26
_FEWER_FEATURES = "Lower n_components, or use C='auto' or alpha='auto', which search on a sample."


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

    @cached_property
    def _used(self) -> Array | None:
        """The columns of a sparse matrix that are not 0 in every row, if it has any that are."""
        if not sparse.issparse(self.matrix):
            return None
        is_used = np.zeros(self.matrix.shape[1], bool) if self.shift is None else self.shift != 0
        is_used[self.matrix.indices[self.matrix.data != 0]] = True
        is_used[0] = True  # solvers want at least one
        return None if is_used.all() else np.flatnonzero(is_used)

    def compact(self) -> "Features":
        """Without the columns that these rows never use, whose weights a fit would leave at 0."""
        if (used := self._used) is None:
            return self
        shift = None if self.shift is None else self.shift[used]
        return Features(self.matrix[:, used], shift, self.has_intercept)

    def expanded(self, weights: Array) -> Array:
        """Weights on all columns, from those on the `compact` ones."""
        if (used := self._used) is None:
            return weights
        whole = np.zeros((self.width, weights.shape[1]))
        whole[np.append(used, self.width - 1)[: len(weights)]] = weights
        return whole

    def in_float32(self) -> "Features":
        """For a rough search. Values that could overflow there stay as they are."""
        if self.norms.max() > 1e6:
            return self
        return Features(self.matrix.astype(np.float32), self.shift, self.has_intercept)

    def times(self, weights: Array) -> Array:
        if not self.has_intercept:
            return self.matrix @ weights
        slopes, intercept = weights[:-1], weights[-1]
        if self.shift is not None:
            intercept = intercept - self.shift @ slopes
        scores = _product(self.matrix, slopes)
        scores += intercept
        return scores

    def transposed_times(self, values: Array) -> Array:
        products, totals = _transposed_product(self.matrix, values), values.sum(axis=0)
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


def _suits_gemm(matrix: Table, other: Array) -> bool:
    """These products alternate with the steps of scipy's L-BFGS. With numpy's own BLAS, the two
    libraries' threads would wait on each other, at several times the cost of the work."""
    is_dense = isinstance(matrix, np.ndarray) and matrix.flags.c_contiguous and matrix.size > 0
    return is_dense and other.shape[1] > 1


def _product(matrix: Table, weights: Array) -> Array:
    if not _suits_gemm(matrix, weights):
        return matrix @ weights
    return get_blas_funcs("gemm", (matrix, weights))(1.0, weights.T, matrix.T).T


def _transposed_product(matrix: Table, values: Array) -> Array:
    if not _suits_gemm(matrix, values):
        return (values.T @ matrix).T
    return get_blas_funcs("gemm", (matrix, values))(1.0, values.T, matrix.T, trans_b=True).T


class FeatureMap:
    """Standardisation and a kernel's landmarks, both fixed by the prior rows."""

    has_intercept = True
    is_thin = False
    """Whether the kernel's landmarks are wide and mostly zero, and so are kept sparse."""

    def __init__(self, X: Table, prior: Array, settings: Any, seed: int) -> None:
        """`prior` lists the prior rows in random order, and `settings` is the estimator."""
        self.kernel: Any = None
        self.standardiser, self.width = None, X.shape[1]
        self.is_sparse = sparse.issparse(X)
        if settings.standardize:
            self.standardiser = Standardiser().fit(X[prior[: self.row_limit]])
        if settings.kernel != "linear":
            LANDMARKS.check(min(len(prior), settings.n_components), "Lower n_components.")
            landmarks = X[prior[: settings.n_components]]
            self.is_thin = is_mostly_zero(landmarks)
            if self.is_thin:
                self.kernel = SparseLandmarks(self._linear(sparse.csr_matrix(landmarks)), settings)
            else:
                self.kernel = nystroem(self._scaled(landmarks), settings, seed)
            self.width, self.is_sparse = landmarks.shape[0], False

    @property
    def row_limit(self) -> int:
        """How many rows an optimiser keeps as features.

        It is the same for sparse input, since a ColumnTransformer picks the format from all rows.
        """
        enough = max(_TRAINING_CELLS // self.width, _ROWS_PER_WEIGHT * self.width)
        if self.kernel is None:
            return enough
        return min(enough, max(_MOST_KERNEL_CELLS // self.width, self.width))

    def row_bytes(self, X: Table) -> int:
        if self.kernel is None:
            return bytes_per_row(X)
        return (bytes_per_row(X) if self.is_thin else 8 * X.shape[1]) + 16 * self.width

    def __call__(self, X: Table) -> Features:
        if self.kernel is None:
            return self._linear(X)
        rows = self._linear(sparse.csr_matrix(X)) if self.is_thin else self._scaled(X)
        return Features(self.kernel.transform(rows), None, self.has_intercept)

    def _linear(self, X: Table) -> Features:
        if sparse.issparse(X) and self.standardiser is not None:
            return Features(*self.standardiser.scale_sparse(X))
        return Features(self._scaled(X))

    def of_rows(self, X: Table, rows: Array) -> Features:
        if self.is_sparse:
            return self(X[rows])
        if self.kernel is not None:
            KERNEL_FEATURES.check(len(rows) * self.width, _FEWER_FEATURES)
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
