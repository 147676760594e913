"""Warnings that point at the user's own line."""

import inspect
import warnings

_LIBRARIES = ("skpacbayes", "sklearn", "joblib", "contextlib", "functools")


def warn(message: str, category: type[Warning] = UserWarning) -> None:
    """Pipelines and searches nest to any depth, so no fixed `stacklevel` would be right."""
    frame, level = inspect.currentframe(), 1
    while frame and frame.f_globals.get("__name__", "").partition(".")[0] in _LIBRARIES:
        frame, level = frame.f_back, level + 1
    warnings.warn(message, category, stacklevel=level)
