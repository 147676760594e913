"""Checking that a certificate still stands, for everything that issues or shows it."""

from typing import Any

from sklearn.utils.validation import check_is_fitted

from skpacbayes._data.tables import Array, GivenTable, Table, take_rows
from skpacbayes._data.warn import warn
from skpacbayes.exceptions import LeakageWarning
from .leakage import find_leak
from .reproduction import is_reproduced, settings_hash
from .row_wise import find_batch_statistics


def find_objection(
    model: Any, X: GivenTable | None = None, *, unlabelled: str | None = None
) -> str | None:
    """Why this model's certificate does not stand, or None if it does.

    The steps' types and settings tell whether they learn from the bound rows. Whether they read
    their batch takes a trial, so that is checked only for a fitted model, on some rows X.
    """
    leak = find_leak(model, unlabelled=unlabelled)
    return leak or (None if X is None else find_batch_statistics(model, X))


def refuse_if_unsound(
    model: Any, X: GivenTable | None = None, *, unlabelled: str | None = None
) -> None:
    if objection := find_objection(model, X, unlabelled=unlabelled):
        raise ValueError(objection)


def warn_if_unsound(model: Any, X: Table | None = None) -> None:
    if objection := find_objection(model, X):
        warn(objection, LeakageWarning)


def is_changed(estimator: Any) -> bool:
    """Whether a public attribute that `predict` reads was assigned to after the fit."""
    check_is_fitted(estimator)
    return estimator._record_.counted.settings != settings_hash(estimator)


def refuse_if_changed(
    estimator: Any, X: Table | None = None, bound_rows: Array | None = None
) -> None:
    """Raise if one of our estimators no longer predicts as its certificates counted.

    X is its training set, if that is at hand, and `bound_rows` are positions in it.
    """
    is_same, counted = not is_changed(estimator), estimator._record_.counted
    if is_same and X is not None and bound_rows is not None and counted.predictions is not None:
        is_same = is_reproduced(
            lambda rows: estimator.predict(take_rows(X, rows)), bound_rows, counted.predictions
        )
    if not is_same:
        raise ValueError(
            "The model was changed after its fit: predict no longer repeats what its certificate "
            "counted. Fit it again, or use certify() on rows that it has not seen."
        )
