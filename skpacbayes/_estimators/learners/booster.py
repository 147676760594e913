"""The user's booster, whose settings name labels and columns, translated for arrays of codes."""

from collections.abc import Collection, Sequence
from typing import Any

import numpy as np
from sklearn.base import clone
from sklearn.ensemble import HistGradientBoostingClassifier, HistGradientBoostingRegressor

from skpacbayes._data.parameters import is_auto
from skpacbayes._guards.examined import unexamined
from .paced import PacedBooster


def default_booster() -> HistGradientBoostingClassifier:
    # Sampling features averages as a forest does, which lets the leaves be small.
    settings = {"early_stopping": False, "max_features": 0.3, "min_samples_leaf": 5}
    return HistGradientBoostingClassifier(l2_regularization="auto", **settings)


def default_regressor() -> HistGradientBoostingRegressor:
    # A smooth target often rests on a few features, which most splits must then be offered.
    settings = {"early_stopping": False, "max_features": 0.75, "min_samples_leaf": 5}
    return HistGradientBoostingRegressor(l2_regularization="auto", **settings)


def check_booster(booster: Any, *, is_the_model: bool) -> None:
    """Check the user's booster. `is_the_model` is False if it only supplies voters."""
    elsewhere = "use CertifiedClassifier(estimator)."
    if type(booster) is not HistGradientBoostingClassifier:
        raise ValueError(
            f"estimator must be a HistGradientBoostingClassifier; got {booster!r}. For other "
            f"models, {elsewhere}"
        )
    if names := unexamined(booster):
        raise ValueError(
            f"skpacbayes has not examined whether its greedy rounds respect the booster's "
            f"{names[0]}. Leave it at its default, or {elsewhere}"
        )
    for name in ("monotonic_cst", "class_weight"):
        if getattr(booster, name) is not None and not is_the_model:
            raise ValueError(
                f"With prior='zero' the greedy rounds build the model, and they would ignore the "
                f"booster's {name}. Use prior='learned'"
                + (", or PBGreedyBoost's own class_weight." if name == "class_weight" else ".")
            )


def l2_penalty(booster: Any, n_classes: int) -> Any:
    """Resolve "auto". A first step raises a class's score by learning_rate·n_classes.

    With many classes that overshoots the ln(n_classes) that it needs, and later steps diverge.
    """
    if not is_auto(booster.l2_regularization):
        return booster.l2_regularization
    return float(booster.learning_rate * n_classes > 3)


def resolved(booster: Any, n_classes: int) -> HistGradientBoostingClassifier:
    """An unfitted copy that scikit-learn accepts. An "auto" penalty also makes it pace itself."""
    settings = clone(booster).get_params(deep=False)
    is_paced = is_auto(booster.l2_regularization) and booster.early_stopping is False
    kind = PacedBooster if is_paced else HistGradientBoostingClassifier
    return kind(**settings | {"l2_regularization": l2_penalty(booster, n_classes)})


def declared_categories(booster: Any, names: Sequence[str] | None, width: int) -> list[int] | None:
    """The positions of the categorical columns, or None if the dtypes decide."""
    given = booster.categorical_features
    if isinstance(given, str) and given == "from_dtype":
        return None
    entries = np.asarray([] if given is None else given)
    if entries.dtype == bool and entries.shape == (width,):
        return np.flatnonzero(entries).tolist()
    return _positions("categorical_features", np.ravel(entries).tolist(), names, width)


def monotonic_directions(booster: Any, names: Sequence[str] | None, width: int) -> Any:
    """`monotonic_cst` with one entry a column, or None."""
    given = booster.monotonic_cst
    if not isinstance(given, dict):
        return given
    columns = _positions("monotonic_cst", given, names, width)
    directions = dict(zip(columns, given.values(), strict=True))
    return [directions.get(j, 0) for j in range(width)]


def _positions(
    setting: str, columns: Collection[Any], names: Sequence[str] | None, width: int
) -> list[int]:
    known = {name: j for j, name in enumerate(names or ())}
    for column in columns:
        if column not in known and not (type(column) is int and 0 <= column < width):
            raise ValueError(
                f"The booster's {setting} names the column {column!r}, which X lacks. Use the "
                f"names of a DataFrame's columns, or positions from 0 to {width - 1}."
            )
    return [known.get(column, column) for column in columns]
