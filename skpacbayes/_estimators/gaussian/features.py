"""Feature vectors φ(x) for the Gaussian models."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.linalg import get_blas_funcs

from skpacbayes._data.tables import Array, Matrix, is_sparse


@dataclass(frozen=True)
class Features:
    """The rows (matrix − shift, 1), never formed, so that sparse data stays sparse when centred."""

    matrix: Matrix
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
        if not is_sparse(self.matrix):
            return None
        is_used = np.zeros(self.matrix.shape[1], bool) if self.shift is None else self.shift != 0
        is_used[self.matrix.indices[self.matrix.data != 0]] = True
        is_used[0] = True  # solvers want at least one
        return None if is_used.all() else np.flatnonzero(is_used)

    def compact(self) -> "Features":
        """Drop the columns that these rows never use, whose weights a fit would leave at 0."""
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
        """Convert to float32 for a rough search, unless the values could overflow there."""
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
        if not is_sparse(self.matrix):
            return np.sqrt(np.einsum("ij,ij->i", self.matrix, self.matrix) + constant)
        squares = self.matrix.power(2) @ np.ones(self.matrix.shape[1])
        if self.shift is not None:
            # This cancels, so round up: a larger norm is that of φ with an unused coordinate.
            squares = (squares + self.shift @ self.shift) * (1 + 1e-13)
            squares -= 2 * (self.matrix @ self.shift)
        return np.sqrt(np.maximum(squares, 0) + constant)


def _suits_gemm(matrix: Matrix, other: Array) -> bool:
    """Whether to multiply with SciPy's BLAS, which L-BFGS uses between these products.

    With numpy's, the two libraries' threads would wait on each other for most of the time.
    """
    is_dense = isinstance(matrix, np.ndarray) and matrix.flags.c_contiguous and matrix.size > 0
    return is_dense and other.shape[1] > 1


def _product(matrix: Matrix, weights: Array) -> Array:
    if not _suits_gemm(matrix, weights):
        return matrix @ weights
    return get_blas_funcs("gemm", (matrix, weights))(1.0, weights.T, matrix.T).T


def _transposed_product(matrix: Matrix, values: Array) -> Array:
    if not _suits_gemm(matrix, values):
        return (values.T @ matrix).T
    return get_blas_funcs("gemm", (matrix, values))(1.0, values.T, matrix.T, trans_b=True).T
