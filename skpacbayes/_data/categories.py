"""A DataFrame's categorical and text columns as codes, learned from the prior rows."""

import warnings
from collections import Counter
from typing import Any

import numpy as np

from .tables import Array, Table, as_numbers, dtype_names, is_frame, take_columns

_MAX_CATEGORIES = 255  # histogram boosting's limit
_ROWS_TO_JUDGE = 20


class CategoryCodes:
    """A category that is missing, unseen or not among the commonest becomes NaN."""

    def __init__(self, prior_rows: Table) -> None:
        self.categories: dict[int, list[Any]] = {}
        for j, dtype in enumerate(dtype_names(prior_rows)):
            if not dtype.startswith(("categor", "enum", "object", "str")):
                continue
            counts = Counter(cell for cell in _cells(prior_rows, j) if cell is not None)
            if dtype == "object" and counts and not any(isinstance(c, str) for c in counts):
                continue  # numbers, which one pd.NA or a Decimal is enough to store as objects
            self.categories[j] = [category for category, _ in counts.most_common(_MAX_CATEGORIES)]
            if len(counts) > max(0.9 * counts.total(), _ROWS_TO_JUDGE):
                warnings.warn(
                    f"Column {prior_rows.columns[j]!r} is read as categories, but its values "
                    "hardly repeat, so the model cannot use it. Convert it to numbers, vectorise "
                    "it in a CertifiedPipeline, or drop it.",
                    stacklevel=5,
                )

    def __call__(self, X: Table, estimator: object) -> Array:
        if not self.categories:
            return as_numbers(X, estimator, allow_nan=True, allow_sparse=False)
        if not is_frame(X):
            raise ValueError("The model was fitted on categorical columns; pass a DataFrame.")
        numbers = np.empty(X.shape)
        for j in self.categories:
            numbers[:, j] = self._codes(X, j)
        if others := [j for j in range(X.shape[1]) if j not in self.categories]:
            numbers[:, others] = as_numbers(take_columns(X, others), estimator, allow_nan=True)
        return numbers

    def _codes(self, X: Table, j: int) -> list[float]:
        cells, known = _cells(X, j), self.categories[j]
        kinds = {isinstance(category, str) for category in known}
        for cell in set(cells) - {None}:
            if known and isinstance(cell, str) not in kinds:
                raise ValueError(
                    f"Column {X.columns[j]!r} holds {cell!r}, but the categories that the model "
                    f"learned are like {known[0]!r}. Use text throughout, or numbers throughout."
                )
        codes = {category: code for code, category in enumerate(known)}
        return [codes.get(cell, np.nan) for cell in cells]


def _cells(frame: Table, j: int) -> list[Any]:
    """A column's values, with None for every kind of missing one."""
    if not hasattr(frame, "iloc"):
        return [None if cell != cell else cell for cell in frame[:, j].to_list()]
    column = frame.iloc[:, j]
    return [None if null else cell for cell, null in zip(column, column.isna(), strict=True)]
