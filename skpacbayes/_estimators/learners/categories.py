"""Categorical and text columns as codes, learned from the prior rows."""

from collections import Counter
from collections.abc import Collection
from decimal import Decimal
from numbers import Real
from typing import Any

import numpy as np

from skpacbayes._data.columns import read_column
from skpacbayes._data.tables import (
    Array,
    Matrix,
    Table,
    as_numbers,
    dtype_names,
    is_frame,
    take_column,
    take_columns,
)
from skpacbayes._data.warn import warn

_TEXT = ("object", "str", "large_string")
_CATEGORICAL = ("categor", "enum", "dictionary")
_ROWS_TO_JUDGE = 20
_NEARLY_ALL = 0.9
_MOST_LOST = 0.05


class CategoryCodes:
    """Turns a table into numbers. A missing, unseen or uncommon category becomes NaN."""

    categories: dict[int, list[Any]]
    """For each categorical column, the categories that have a code, commonest first."""
    loose: Collection[int] = ()
    """The columns of numbers stored as objects, among which some text such as "?" can hide."""

    def __init__(self, prior_rows: Table, declared: Collection[int] | None, limit: int) -> None:
        """`declared` lists the categorical columns, None leaving that to the dtypes.

        Text is always categorical. Each column keeps at most `limit` categories.
        """
        self.categories, self.loose = {}, set()
        dtypes = dtype_names(prior_rows) or ["float"] * prior_rows.shape[1]
        for j, dtype in enumerate(dtypes):
            is_asked = dtype.startswith(_CATEGORICAL) if declared is None else j in declared
            if not (is_asked or dtype.startswith(_TEXT + _CATEGORICAL)):
                continue
            counts = _counts(prior_rows, j)
            numbers = sum(count for cell, count in counts.items() if _is_number(cell))
            if not is_asked and numbers > _NEARLY_ALL * counts.total():
                self.loose.add(j)
            elif is_asked or not counts or any(isinstance(cell, str) for cell in counts):
                self.categories[j] = _usable(counts, limit, _name(prior_rows, j))

    def __call__(self, X: Matrix, estimator: object) -> Array:
        """X as an array of floats, with codes in the categorical columns."""
        has_text = any(isinstance(c, str) for own in self.categories.values() for c in own)
        if has_text and not is_frame(X) and X.dtype != object:
            raise ValueError("The model was fitted on categorical columns; pass a DataFrame.")
        special = {*self.categories, *self.loose}
        if not special:
            return as_numbers(X, estimator, allow_nan=True, allow_sparse=False)
        numbers = np.empty(X.shape)
        for j in special:
            numbers[:, j] = self._codes(X, j) if j in self.categories else _floats(X, j)
        if others := [j for j in range(X.shape[1]) if j not in special]:
            numbers[:, others] = as_numbers(take_columns(X, others), estimator, allow_nan=True)
        return numbers

    def _codes(self, X: Table, j: int) -> list[float]:
        cells, known = _cells(X, j), self.categories[j]
        given = list(_counts(X, j))
        kinds = {isinstance(category, str) for category in known}
        if known and given and not any(isinstance(cell, str) in kinds for cell in given):
            raise ValueError(
                f"Column {_name(X, j)!r} holds {given[0]!r}, but the categories that the model "
                f"learned are like {known[0]!r}. Use text throughout, or numbers throughout."
            )
        codes = {category: code for code, category in enumerate(known)}
        return [codes.get(cell, np.nan) for cell in cells]


def warn_of_numbers_as_text(X: Table, columns: Collection[int]) -> None:
    """Warn of numbers that one "?" turned into text. Being a warning, it may read all rows."""
    for j in columns:
        distinct = list(_counts(X, j))
        strays = [cell for cell in distinct if _parsed(cell) is None]
        if strays and len(distinct) > max(_ROWS_TO_JUDGE, len(strays) / (1 - _NEARLY_ALL)):
            warn(
                f"Column {_name(X, j)!r} is read as categories, though it holds numbers but for "
                f"{strays[0]!r}. Convert it with pandas.to_numeric(column, errors='coerce')."
            )


def _usable(counts: Counter[Any], limit: int, name: object) -> list[Any]:
    if len(counts) > max(_NEARLY_ALL * counts.total(), _ROWS_TO_JUDGE):
        warn(
            f"Column {name!r} is read as categories, but its values hardly repeat, so the model "
            "cannot use it. Convert it to numbers, vectorise it in a CertifiedPipeline, or drop "
            "it.",
            topic=("categories", name),
        )
        return []  # such values tend to be names or addresses, which a stored model must not hold
    kept = dict(counts.most_common(limit))
    if (lost := 1 - sum(kept.values()) / max(counts.total(), 1)) > _MOST_LOST and counts:
        warn(
            f"Column {name!r} has {len(counts):,} categories, and the model can tell only {limit} "
            f"apart, so {lost:.0%} of its values count as missing. To use them all, encode it with "
            "TargetEncoder in a CertifiedPipeline.",
            topic=("categories", name),
        )
    return list(kept)


def _floats(X: Table, j: int) -> list[float]:
    cells = _cells(X, j)
    numbers = [np.nan if cell is None else _parsed(cell) for cell in cells]
    if None in numbers:
        warn(
            f"Column {_name(X, j)!r} holds numbers, and {cells[numbers.index(None)]!r}, which "
            "counts as missing. Convert it with pandas.to_numeric(column, errors='coerce').",
            topic=("stray text", _name(X, j)),
        )
    return [np.nan if number is None else number for number in numbers]


def _is_number(cell: Any) -> bool:
    return isinstance(cell, Real | Decimal | np.bool_)


def _parsed(cell: Any) -> float | None:
    try:
        return float(cell)
    except (TypeError, ValueError):
        return None


def _name(X: Table, j: int) -> object:
    return X.columns[j] if is_frame(X) else j


def _counts(X: Table, j: int) -> Counter[Any]:
    try:
        return Counter(cell for cell in _cells(X, j) if cell is not None)
    except TypeError as error:
        raise ValueError(
            f"Column {_name(X, j)!r} holds lists or other containers. Give each cell one value, or "
            "vectorise the column in a CertifiedPipeline."
        ) from error


def _cells(frame: Table, j: int) -> list[Any]:
    """A column's values, with None for every kind of missing one."""
    values, is_null = read_column(take_column(frame, j))
    return np.where(is_null, np.array(None), values).tolist()
