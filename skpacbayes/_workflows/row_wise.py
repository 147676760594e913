"""A FunctionTransformer is trusted to treat each row on its own. This puts it to a quick test."""

from numbers import Real
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.preprocessing import FunctionTransformer

from .._data.tables import Array, Table, as_table, take_rows
from .nesting import unwrap

_FEW, _MANY = 5, 200


def refuse_batch_statistics(model: Any, X: Table) -> None:
    """Raise if a fitted pipeline's functions read their batch, as ``X - X.mean(0)`` does."""
    X = as_table(X)
    has_function = any(type(part) is FunctionTransformer for part in model.get_params().values())
    if not has_function or X.shape[0] <= _FEW:
        return
    whole, *pieces = (
        _numbers(unwrap(model, take_rows(X, rows))[1])
        for rows in (slice(_MANY), slice(_FEW), slice(_FEW, _MANY))
    )
    # Wide enough for the rounding and the convergence of the other steps.
    tolerance = 0.01 * whole.std(axis=0) + 1e-5 * np.abs(whole).max(axis=0)
    is_same_width = all(piece.shape[1] == whole.shape[1] for piece in pieces)
    if not is_same_width or np.any(np.abs(np.vstack(pieces) - whole) > tolerance):
        raise ValueError(
            "A FunctionTransformer's result for one row depends on the other rows of the batch, so "
            "the certificate does not stand. Use a transformer that learns its statistics in fit, "
            "such as StandardScaler or SimpleImputer, inside a CertifiedPipeline."
        )


def _numbers(table: Table) -> Array:
    if sparse.issparse(table):  # it can be too wide to make dense
        return np.asarray(abs(table).sum(axis=1)).reshape(-1, 1)
    cells = np.asarray(table).reshape(len(table), -1)
    if cells.dtype.kind not in "biuf":
        cells = np.frompyfunc(lambda cell: cell if isinstance(cell, Real) else 0, 1, 1)(cells)
    return np.nan_to_num(cells.astype(float), posinf=0, neginf=0)
