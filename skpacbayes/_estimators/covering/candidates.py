"""Every test "feature > threshold" that the training rows offer, and how many rows pass each."""

from typing import Protocol

import numpy as np
from scipy import sparse

from skpacbayes._data.tables import Array, Matrix, is_sparse, row_blocks


class Candidates(Protocol):
    features: Array
    thresholds: Array

    def count_above(self, rows: Array) -> Array:
        """For each test, how many of the rows at these positions pass it; shape (n_tests,)."""


def candidates_of(X: Matrix, labels: Array) -> Candidates:
    values = X.data if is_sparse(X) else X
    blocks = (values[rows] for rows in row_blocks(len(values), 8 * values[:1].size))
    if X.dtype == bool or all(np.all((block == 0) | (block == 1)) for block in blocks):
        return Presence(X)
    return SparseValues(X, labels) if is_sparse(X) else DenseValues(X, labels)


class Presence:
    """Zeros and ones, which are counted where they lie."""

    def __init__(self, X: Matrix) -> None:
        self.X = X if is_sparse(X) else X.astype(bool, copy=False)
        self.features, self.thresholds = np.arange(X.shape[1]), np.zeros(X.shape[1])

    def count_above(self, rows: Array) -> Array:
        if is_sparse(self.X):
            chosen = self.X[rows]
            present = chosen.indices if chosen.data.all() else chosen.indices[chosen.data != 0]
            return np.bincount(present, minlength=len(self.features)).astype(np.int32)
        counts = np.zeros(len(self.features), np.int32)
        for block in row_blocks(len(rows), self.X.shape[1]):
            counts += self.X[rows[block]].sum(axis=0, dtype=np.int32)
        return counts


def _tests_among(values: Array, labels: Array, ends_column: Array) -> Array:
    """Which cells are thresholds, where the cells are sorted by column and then by value.

    A threshold between two single rows of one class is never the best, unless it is 0.
    """
    ends_value = ends_column | np.append(values[1:] != values[:-1], True)
    is_single = ends_value & np.append(True, ends_value[:-1]) & (values != 0)
    is_inner = is_single[:-1] & is_single[1:] & (labels[:-1] == labels[1:])
    return ends_column | (ends_value & ~np.append(is_inner, False))


class DenseValues:
    """Each cell is replaced by the number of the first test in its column that it fails."""

    def __init__(self, X: Array, labels: Array) -> None:
        (n_rows, width), columns = X.shape, np.ascontiguousarray(X.T)
        order = np.argsort(columns, axis=1)
        cells = (order + n_rows * np.arange(width)[:, None]).ravel()
        values, ends_column = columns.take(cells), np.zeros(X.size, bool)
        ends_column[n_rows - 1 :: n_rows] = True
        is_test = _tests_among(values, labels.take(order.ravel()), ends_column)
        tests = np.flatnonzero(is_test)
        self.features, self.thresholds = tests // n_rows, values[tests].astype(float)
        numbers = np.empty(X.size, np.intp)
        numbers[cells] = np.cumsum(is_test) - is_test
        self.cells = np.ascontiguousarray(numbers.reshape(columns.shape).T)
        self.columns_so_far = self.features + 1

    def count_above(self, rows: Array) -> Array:
        running = np.cumsum(np.bincount(self.cells[rows].ravel(), minlength=len(self.features)))
        return (self.columns_so_far * len(rows) - running).astype(np.int32)


class SparseValues:
    """`DenseValues` for a sparse matrix. One extra cell in each column stands for its zeros."""

    def __init__(self, X: sparse.csr_matrix, labels: Array) -> None:
        stored = np.bincount(X.indices, minlength=X.shape[1])
        partial = np.flatnonzero((stored > 0) & (stored < X.shape[0]))
        columns, values = np.append(X.indices, partial), np.append(X.data, np.zeros(len(partial)))
        labels = np.pad(labels.repeat(np.diff(X.indptr)), (0, len(partial)))
        order = np.lexsort((values, columns))
        columns, values = columns[order], values[order]
        is_test = _tests_among(values, labels[order], np.append(columns[1:] != columns[:-1], True))
        self.features, self.thresholds = columns[is_test], values[is_test]
        numbers = np.empty(len(order), np.intp)
        numbers[order] = np.cumsum(is_test) - is_test
        shape = X.shape[0], len(self.features)
        self.cells = sparse.csr_matrix((np.ones(X.nnz, bool), numbers[: X.nnz], X.indptr), shape)
        self.first = np.searchsorted(self.features, self.features, "left")
        self.end = np.searchsorted(self.features, self.features, "right")

    def count_above(self, rows: Array) -> Array:
        stored = np.bincount(self.cells[rows].indices, minlength=len(self.features))
        running = np.append(0, np.cumsum(stored))
        zeros = len(rows) - (running[self.end] - running[self.first])
        return (running[self.end] - running[1:] + zeros * (self.thresholds < 0)).astype(np.int32)
