"""Reaching the estimator at the end of nested pipelines and searches."""

from collections.abc import Iterable
from typing import Any

from sklearn import get_config
from sklearn.pipeline import Pipeline

from .._data.read_only import lend
from .._data.tables import Table


def certified_step(model: Any) -> Any:
    """What carries the certificate: the last step of ordinary pipelines, which forward none."""
    while isinstance(model, Pipeline):
        model = model.steps[-1][1]
    return model


def innermost(model: Any) -> Any:
    model = certified_step(model)
    return innermost(model._inner()) if hasattr(model, "_inner") else model


def seed_of(model: Any) -> Any:
    """The outermost `random_state` that is set, on the way to the innermost estimator."""
    model = certified_step(model)
    seed = getattr(model, "random_state", None)
    return seed_of(model._inner()) if seed is None and hasattr(model, "_inner") else seed


def active_steps(steps: Any) -> list[tuple[str, Any]]:
    return [(name, step) for name, step in steps if step is not None and step != "passthrough"]


def is_sampler(step: Any) -> bool:
    """Whether it resamples rows in `fit` and does nothing later, as imbalanced-learn's do."""
    return hasattr(step, "fit_resample") and not hasattr(step, "transform")


def transformers_of(model: Any) -> list[Any]:
    """The steps that new rows pass on their way to the innermost estimator, in order."""
    if hasattr(model, "_inner"):
        return transformers_of(model._inner())
    if not isinstance(model, Pipeline):
        return []
    own = [step for _, step in active_steps(model.steps[:-1]) if not is_sampler(step)]
    return own + transformers_of(model.steps[-1][1])


def transform_through(steps: Iterable[Any], X: Table) -> Table:
    for step in steps:
        if isinstance(step, Pipeline):  # its own transform wants its last step to look fitted
            X = transform_through((each for _, each in active_steps(step.steps)), X)
        else:
            X = lend(step.transform, X)
    return X


def unwrap(model: Any, X: Table) -> tuple[Any, Table]:
    """The innermost fitted estimator, and X as it reaches it."""
    return innermost(model), transform_through(transformers_of(model), X)


def fit_with(model: Any, X: Table, y: Any, **metadata: Any) -> Any:
    """Fit, handing whatever metadata is not None to the certified step. The rows are only lent."""
    prefix, step = "", model
    while isinstance(step, Pipeline) and not get_config()["enable_metadata_routing"]:
        name, step = step.steps[-1]
        prefix += f"{name}__"
    given = {prefix + name: value for name, value in metadata.items() if value is not None}

    def fit(X: Table, y: Any, *values: Any) -> None:
        model.fit(X, y, **dict(zip(given, values, strict=True)))

    lend(fit, X, y, *given.values())
    return model
