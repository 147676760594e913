"""The one check of a pipeline, for everything that issues or shows its certificate."""

from typing import Any

from .._data.tables import Table
from .._warn import warn
from ..exceptions import LeakageWarning
from .leakage import find_leak
from .row_wise import find_batch_statistics


def find_objection(model: Any, X: Table = None, *, unlabelled: str | None = None) -> str | None:
    """Why this model's certificate does not stand, or None if it does.

    The steps' types and settings tell whether they learn from the bound rows. Whether they read
    their batch takes a trial, so that is checked only for a fitted model, on some rows X.
    """
    leak = find_leak(model, unlabelled=unlabelled)
    return leak or (None if X is None else find_batch_statistics(model, X))


def refuse_if_unsound(model: Any, X: Table = None, *, unlabelled: str | None = None) -> None:
    if objection := find_objection(model, X, unlabelled=unlabelled):
        raise ValueError(objection)


def warn_if_unsound(model: Any, X: Table = None) -> None:
    if objection := find_objection(model, X):
        warn(objection, LeakageWarning)
