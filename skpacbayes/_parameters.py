"""Checks of single parameters, and parts that default to None."""

from collections.abc import Callable
from numbers import Integral, Real
from typing import Any

from sklearn.base import BaseEstimator

from .bounds._numbers import option as check_option
from .bounds._numbers import positive

__all__ = ["DefaultParts", "check_count", "check_delta", "check_number", "check_option", "is_auto"]


def is_auto(value: object) -> bool:
    return isinstance(value, str) and value == "auto"


def check_number(name: str, value: Any, domain: Callable[..., Any] = positive) -> float:
    if not isinstance(value, Real) or isinstance(value, bool):
        raise ValueError(f"{name} must be a number; got {value!r}.")
    return float(domain(name, value))


def check_count(name: str, value: Any, minimum: int = 1) -> int:
    if not isinstance(value, Integral) or isinstance(value, bool) or int(value) < minimum:
        raise ValueError(f"{name} must be an integer that is at least {minimum}; got {value!r}.")
    return int(value)


def check_delta(delta: Any) -> float:
    if not isinstance(delta, Real) or not 0 < float(delta) < 1:
        raise ValueError(
            f"delta must be a number strictly between 0 and 1, such as 0.05 for 95% confidence; "
            f"got {delta!r}."
        )
    return float(delta)


class DefaultParts(BaseEstimator):
    """Makes the parameters of a part searchable while that part is still None."""

    def _default_parts(self) -> dict[str, BaseEstimator]:
        return {}

    def _part(self, name: str) -> Any:
        given = getattr(self, name)
        return self._default_parts()[name] if given is None else given

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        """Get the parameters, with those of the default parts if `deep`."""
        params = super().get_params(deep=deep)
        for name, part in self._default_parts().items():
            if deep and params[name] is None:
                params |= {f"{name}__{key}": value for key, value in part.get_params().items()}
        return params

    def set_params(self, **params: Any) -> Any:
        """Set parameters. A nested name creates the default part that it belongs to."""
        for name, part in self._default_parts().items():
            is_nested = any(key.startswith(f"{name}__") for key in params)
            if is_nested and params.get(name, getattr(self, name)) is None:
                params[name] = part
        return super().set_params(**params)
