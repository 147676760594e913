"""Recognising the rows that one of our models was fitted on."""

from typing import Any

from sklearn.frozen import FrozenEstimator
from sklearn.pipeline import Pipeline

from .._data.digest import Digest
from .._data.tables import Table, as_table
from .nesting import active_steps, is_sampler, transform_through, unwrap


def find_training_digest(model: Any, X: Table) -> tuple[Digest, Table] | None:
    """If X holds the training rows of our model within `model`: its digest, and X as it saw it."""
    digest, steps = _digest_within(model)
    if digest is None or as_table(X).shape[0] != digest.n_rows:
        return None
    X = as_table(transform_through(steps, X))
    return (digest, X) if digest.has_rows(X) else None


def training_size(model: Any) -> int | None:
    digest = _digest_within(model)[0]
    return None if digest is None else digest.n_rows


def _digest_within(model: Any) -> tuple[Digest | None, list[Any]]:
    """It looks through pipelines, whose steps it returns, `FrozenEstimator` and searches."""
    steps: list[Any] = []
    while "_digest_" not in getattr(model, "__dict__", ()):
        if type(model) is FrozenEstimator:
            model = model.estimator
        elif isinstance(model, Pipeline):
            steps += [step for _, step in active_steps(model.steps[:-1]) if not is_sampler(step)]
            model = model.steps[-1][1]
        elif hasattr(model, "best_estimator_"):
            model = model.best_estimator_
        else:
            return None, steps
    return model._digest_, steps


def was_fitted_on(model: Any, X: Table) -> bool:
    return find_training_digest(model, X) is not None


def has_seen(model: Any, X: Table) -> bool:
    """With or without their labels, as far as it is one of ours and can tell."""
    return was_fitted_on(model, X) or used_without_labels(model, X)


def used_without_labels(model: Any, X: Table) -> bool:
    if not hasattr(unwrap(model).estimator, "_unlabelled_hash_"):
        return False
    inside = unwrap(model)
    return inside.estimator._has_used_unlabelled(inside.rows(X))
