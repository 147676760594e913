"""X as users hold it: arrays, sparse matrices, DataFrames and lists of texts."""

from collections.abc import Iterator
from typing import Any, TypeAlias

import numpy as np
from scipy import sparse
from sklearn import get_config
from sklearn.utils import check_array

Table: TypeAlias = Any
Array: TypeAlias = np.ndarray

# Larger blocks fall out of the processor's cache and are no faster.
_BLOCK_BYTES = 2**24


def is_frame(X: Table) -> bool:
    return hasattr(X, "columns")


def as_table(X: Table) -> Table:
    """X in a form whose rows can be taken, with its columns and their types left alone."""
    if sparse.issparse(X):
        X = X.tocsr()
        if not X.has_canonical_format:  # norms and hashes need each cell stored once
            X = X.copy()
            X.sum_duplicates()
        return X
    if is_frame(X) or hasattr(X, "iloc"):
        return X
    if isinstance(X, list | tuple):
        cells = np.array(X, dtype=object)
        X = cells if any(isinstance(cell, str) for cell in cells.flat) else X
    table = np.asarray(X)
    if table.ndim == 0:
        raise ValueError(f"X must hold one row for each sample; got {X!r}.")
    return table


def as_numbers(X: Table, estimator: object, *, allow_nan: bool, allow_sparse: bool = True) -> Table:
    """X as a numeric array or CSR matrix. An array is not copied."""
    table = as_table(X)
    try:
        return check_array(
            table,
            accept_sparse="csr" if allow_sparse else False,
            dtype=np.float64 if is_frame(table) else "numeric",
            ensure_all_finite="allow-nan" if allow_nan else True,
            estimator=type(estimator).__name__,
            input_name="X",
        )
    except (ValueError, TypeError) as error:
        if any(sign in str(error) for sign in ("to float", "bytes/strings", "NaN", "promoted")):
            cause = str(error).splitlines()[0].rstrip(".")
            raise ValueError(
                f"{cause}. {type(estimator).__name__} needs numbers: encode text and dates, and "
                "impute missing values, inside a CertifiedPipeline, which keeps the certificate."
            ) from error
        raise


def take_rows(X: Table, rows: Array | slice) -> Table:
    return X.iloc[rows] if hasattr(X, "iloc") else X[rows]


def dense(X: Table) -> Array:
    return X.toarray() if sparse.issparse(X) else X


def column_names(X: Table) -> list[str] | None:
    return [str(name) for name in X.columns] if is_frame(X) else None


def bytes_per_row(X: Table) -> int:
    if sparse.issparse(X):
        return 12 * X.nnz // max(X.shape[0], 1) + 8
    return 8 * int(np.prod(X.shape[1:]))


def row_blocks(n_rows: int, row_bytes: int, *, at_least: int = 1) -> Iterator[slice]:
    """Slices of rows, each of which fits in scikit-learn's `working_memory`."""
    budget = min(get_config()["working_memory"] * 2**20, _BLOCK_BYTES)
    step = max(min(int(budget // max(row_bytes, 1)), -(-n_rows // at_least)), 1)
    return (slice(start, min(start + step, n_rows)) for start in range(0, n_rows, step))
