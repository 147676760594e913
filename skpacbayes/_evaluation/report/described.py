"""What a report says about the model itself."""

import math
import reprlib
from collections.abc import Callable
from inspect import isroutine
from numbers import Real
from typing import Any, NamedTuple, TypeVar

from sklearn.frozen import FrozenEstimator

from skpacbayes._certificate import Certificate
from skpacbayes._guards.nesting import unwrap
from skpacbayes._guards.standing import find_objection, is_changed

_T = TypeVar("_T")
_SHORT = reprlib.Repr()
_SHORT.maxstring = _SHORT.maxother = 200
_SHORT.maxlist = _SHORT.maxtuple = _SHORT.maxdict = 20


class Described(NamedTuple):
    """Whatever is not known is None."""

    name: str
    settings: dict[str, str]
    """Every parameter, as text. A model within it stands as its class, followed by its own."""
    features: list[str] | None
    n_features: int | None
    n_training_rows: int | None
    threshold: float | None
    certificate: Certificate | None
    """The one that its fit gave."""


def describe(model: Any) -> Described | None:
    if model is None:
        return None
    inside = unwrap(model)
    fitted = inside.last_step if inside.is_certified else inside.estimator
    is_ours = inside.record is not None
    return Described(
        type(model).__name__,
        _if_known(lambda: _settings(model)) or {},
        _if_known(lambda: list(map(str, model.feature_names_in_))),
        _if_known(lambda: int(model.n_features_in_)),
        len(fitted.prior_rows_) if is_ours else None,
        _if_known(lambda: _threshold(inside.estimator, is_ours=is_ours)),
        inside.estimator.certificate_ if _stands(model) else None,
    )


def _if_known(read: Callable[[], _T]) -> _T | None:
    """Any object with `predict` can be certified, so its other attributes can be anything."""
    try:
        return read()
    except Exception:
        return None


def _threshold(model: Any, *, is_ours: bool) -> float | None:
    names = ["threshold_"] if is_ours else ["best_threshold_", "threshold"]
    found = (getattr(model, name, None) for name in names)
    return next((float(x) for x in found if isinstance(x, Real) and math.isfinite(x)), None)


def guarantees_of(model: Any) -> dict[str, Certificate]:
    """The requirements that its fit met, if it is one of ours and they stand."""
    return dict(getattr(unwrap(model).estimator, "guarantees_", {})) if _stands(model) else {}


def _stands(model: Any) -> bool:
    inside = unwrap(model)
    return inside.is_certified and not is_changed(inside.estimator) and not find_objection(model)


def _settings(model: Any) -> dict[str, str]:
    given = dict(model.get_params()) if hasattr(model, "get_params") else {}
    if type(model) is FrozenEstimator:  # which hides those of the model inside
        given |= {
            f"estimator__{k}": v for k, v in getattr(model.estimator, "get_params", dict)().items()
        }
    settings = {str(name): _text(value) for name, value in given.items()}
    if hasattr(model, "best_params_"):  # a search's own parameters are only its candidates
        settings["best_params_"] = _text(model.best_params_)
    return settings


def _text(value: Any) -> str:
    if hasattr(value, "get_params") and not isinstance(value, type):
        return type(value).__name__
    if isinstance(value, list | tuple) and len(value) <= _SHORT.maxlist:
        return f"[{', '.join(map(_text, value))}]"
    return value.__name__ if isroutine(value) else " ".join(_SHORT.repr(value).split())
