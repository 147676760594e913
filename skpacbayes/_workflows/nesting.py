"""Reaching the estimator at the end of nested pipelines and searches."""

from typing import Any

from sklearn import get_config
from sklearn.pipeline import Pipeline

from .._data.tables import Table


def certified_step(model: Any) -> Any:
    """What carries the certificate: the last step of ordinary pipelines, which forward none."""
    while isinstance(model, Pipeline):
        model = model.steps[-1][1]
    return model


def innermost(model: Any) -> Any:
    model = certified_step(model)
    return innermost(model._inner()) if hasattr(model, "_inner") else model


def active_steps(steps: Any) -> list[tuple[str, Any]]:
    return [(name, step) for name, step in steps if step is not None and step != "passthrough"]


def transformers_of(model: Any) -> list[Any]:
    """The steps in front of the innermost estimator, in order."""
    if hasattr(model, "_inner"):
        return transformers_of(model._inner())
    if not isinstance(model, Pipeline):
        return []
    own = [step for _, step in active_steps(model.steps[:-1])]
    return own + transformers_of(model.steps[-1][1])


def unwrap(model: Any, X: Table) -> tuple[Any, Table]:
    """The innermost fitted estimator, and X as it reaches it."""
    for step in transformers_of(model):
        X = step.transform(X)
    return innermost(model), X


def fit_with(model: Any, X: Table, y: Any, **metadata: Any) -> Any:
    """Fit, handing whatever metadata is not None to the certified step."""
    prefix, step = "", model
    while isinstance(step, Pipeline) and not get_config()["enable_metadata_routing"]:
        name, step = step.steps[-1]
        prefix += f"{name}__"
    return model.fit(
        X, y, **{prefix + k: value for k, value in metadata.items() if value is not None}
    )
