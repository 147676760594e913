"""The subgroups of a report: the values of one column, or of each of several."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from .._data.tables import Array, is_frame, is_sharded

MISSING = "(missing)"
_MOST_VALUES = 1000


class Subgroup(NamedTuple):
    column: str
    value: str

    def __str__(self) -> str:
        return f"{self.column} = {self.value}"


def columns_of(by: Any) -> dict[str, Any]:
    if by is None:
        return {}
    if is_sharded(by) and hasattr(by, "rechunk"):  # the name of a Dask array is a hash
        return {"subgroup": by}
    if isinstance(by, Mapping) or (is_frame(by) and len(by.shape) == 2):
        return {str(name): by[name] for name in getattr(by, "columns", by)}
    if isinstance(by, str):
        raise ValueError(f"by must be a column itself, such as X[{by!r}], not its name.")
    return {str(getattr(by, "name", None) or "subgroup"): by}


def factorised(column: Any, n_rows: int) -> tuple[list[str], Array]:
    """The column's distinct values as text, in order, and each row's position among them."""
    cells = np.fromiter(column, object) if isinstance(column, list) else np.asarray(column)
    if cells.shape != (n_rows,):
        raise ValueError(
            f"by must hold one value for each of the {n_rows} rows; got {cells.shape}."
        )
    if cells.dtype == object:
        seen: dict[Any, int] = {}
        codes = np.fromiter((seen.setdefault(cell, len(seen)) for cell in cells), np.intp, n_rows)
        values = list(seen)
    else:
        distinct, codes = np.unique(cells, return_inverse=True)
        values = list(distinct)
    texts = list(map(value_text, values))
    ordered = in_order({*texts, *declared_values(column)})
    position = {text: i for i, text in enumerate(ordered)}
    return ordered, np.array([position[text] for text in texts], np.int16)[codes]


def declared_values(column: Any) -> list[str]:
    """A pandas categorical lists values that need not occur."""
    return list(map(value_text, getattr(getattr(column, "dtype", None), "categories", ())))


def value_text(value: Any) -> str:
    is_missing = value is None or str(value) in ("<NA>", "NaT") or value != value
    is_whole = isinstance(value, float | np.floating) and float(value).is_integer()
    return MISSING if is_missing else str(int(value) if is_whole else value)


def in_order(texts: set[str]) -> list[str]:
    """Numbers and intervals by size, then text."""
    if len(texts) > _MOST_VALUES:
        raise ValueError(
            f"by has {len(texts):,} distinct values, and the limit is {_MOST_VALUES:,}. Bin it at "
            "edges that you fix beforehand. For the source of each row, use groups."
        )

    def key(text: str) -> tuple[bool, float, str]:
        try:
            return False, float(text.lstrip("([").partition(",")[0]), text
        except ValueError:
            return text == MISSING, np.inf, text

    return sorted(texts, key=key)


def listed_subgroups(found: dict[str, list[str]], given: Any, *, grouped: bool) -> list[Subgroup]:
    """The subgroups to report on, from each column's values and the user's `by_values`."""
    if given is not None:
        lists = given if isinstance(given, Mapping) else dict.fromkeys(found, given)
        if not found or set(map(str, lists)) != set(found):
            raise ValueError(f"by_values must list the values of each column of by, {list(found)}.")
        found = {
            str(name): list(dict.fromkeys(map(value_text, own))) for name, own in lists.items()
        }
    elif grouped and found:
        raise ValueError(
            "With groups, the subgroups must be fixed before the rows are seen. List them, as in "
            "by_values=['north', 'south']."
        )
    return [Subgroup(name, value) for name, values in found.items() for value in values]
