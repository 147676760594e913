"""Models that were fitted on other data."""

from collections.abc import Sequence
from copy import deepcopy
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.utils.validation import check_is_fitted

from skpacbayes._data.labels import check_same_kind
from skpacbayes._data.split import PriorNeed
from skpacbayes._data.tables import Array, Table
from .base import Voters, VoterSet
from .task import Context


class Prefit(VoterSet):
    """Fitted models, scored on all the rows given to ``fit``.

    The certificate is false if any of them was trained on, or chosen by, those rows. That is
    detected only for models of skpacbayes.

    Parameters
    ----------
    estimators : list of fitted classifiers
        They are never refitted. A clone of this voter set shares them; a fitted vote keeps copies.
    """

    def __init__(self, estimators: Sequence[Any]) -> None:
        self.estimators = estimators

    def __sklearn_clone__(self) -> "Prefit":
        return type(self)(self.estimators)

    def __sklearn_tags__(self) -> Any:
        return self._tags_like(self.estimators)

    def _assumptions(self) -> tuple[str, ...]:
        return ("The voters were fitted and chosen without these rows.",)

    def _fitted_elsewhere(self) -> Sequence[Any]:
        return self.estimators

    def _prior_need(self) -> PriorNeed:
        return PriorNeed()

    def _classes(self, X: Table, labels: Array) -> Array:
        is_list = isinstance(self.estimators, list | tuple)
        if not is_list or not all(hasattr(model, "predict") for model in self.estimators):
            raise ValueError(f"Prefit takes a list of fitted classifiers; got {self.estimators!r}.")
        return classes_with_fitted(self.estimators, labels)

    def build(
        self, X: Table, y: Array, random_state: int, context: Context | None = None
    ) -> Voters:
        """Copies of the models. They need no rows."""
        return [own_copy(model) for model in self.estimators]


def own_copy(model: Any) -> Any:
    """Copy a model, so that refitting it later cannot change what the certified vote predicts."""
    return deepcopy(model) if hasattr(model, "fit") else model


def classes_with_fitted(models: Sequence[Any], labels: Array) -> Array:
    """The classes in `labels` and those that the models know, after checking the models."""
    classes = seen = np.unique(labels)
    known: set[Any] = set()
    for model in models:
        if isinstance(model, BaseEstimator):
            advice = "Prefit holds an unfitted %(name)s. Fit it on other data, or use HeldOut."
            check_is_fitted(model, msg=advice)
        own = np.asarray(getattr(model, "classes_", seen))
        check_same_kind(own, labels, f"The voter {type(model).__name__}")
        classes = np.union1d(classes, own).astype(np.result_type(classes, own))
        known.update(own.tolist())
    are_codes = known == set(range(len(known)))
    if are_codes and known - set(seen.tolist()) and set(seen.tolist()) - known:
        raise ValueError(
            f"The voters predict the labels {sorted(known)[:10]}, but y holds "
            f"{seen[:10].tolist()}. The members of a forest or of bagging predict positions in its "
            "classes_: pass the whole ensemble as one voter, or encode y in the same way."
        )
    return classes
