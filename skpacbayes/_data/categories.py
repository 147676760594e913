"""A DataFrame's categorical and text columns as codes, learned from the prior rows."""

from collections import Counter
from typing import Any

import numpy as np

from .tables import Array, Table, as_numbers, is_frame

_MAX_CATEGORIES = 255  # histogram boosting's limit
_KINDS = ("categor", "enum", "object", "str")


def categorical_columns(X: Table) -> list[int]:
    kinds = [str(dtype).lower() for dtype in X.dtypes] if is_frame(X) else []
    return [j for j, kind in enumerate(kinds) if kind.startswith(_KINDS)]


class CategoryCodes:
    """A category that is missing, unseen or not among the commonest becomes NaN."""

    def __init__(self, prior_rows: Table) -> None:
        self.categories: dict[int, list[Any]] = {}
        for j in categorical_columns(prior_rows):
            cells = _column(prior_rows, j).to_list()
            present = [
                cell for cell, null in zip(cells, _nulls(prior_rows, j), strict=True) if not null
            ]
            common = Counter(present).most_common(_MAX_CATEGORIES)
            self.categories[j] = [category for category, _ in common]

    def __call__(self, X: Table, estimator: object) -> Array:
        if not self.categories:
            return as_numbers(X, estimator, allow_nan=True, allow_sparse=False)
        if not is_frame(X):
            raise ValueError("The model was fitted on categorical columns; pass a DataFrame.")
        numbers = np.empty(X.shape)
        for j, categories in self.categories.items():
            codes = {category: code for code, category in enumerate(categories)}
            numbers[:, j] = [codes.get(cell, np.nan) for cell in _column(X, j).to_list()]
        others = [j for j in range(X.shape[1]) if j not in self.categories]
        if others:
            numbers[:, others] = as_numbers(
                X[[X.columns[j] for j in others]], estimator, allow_nan=True
            )
        return numbers


def _column(frame: Table, j: int) -> Any:
    return frame[frame.columns[j]]


def _nulls(frame: Table, j: int) -> Any:
    column = _column(frame, j)
    return column.isna() if hasattr(column, "isna") else column.is_null()
