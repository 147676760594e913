"""Models that were fitted on other data."""

from collections.abc import Sequence
from copy import deepcopy
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.utils.validation import check_is_fitted

from .._data.labels import check_same_kind
from .._data.split import PriorNeed
from .._data.tables import Array, Table
from ._base import Task, VoterSet, committee_of
from ._committee import Committee


class Prefit(VoterSet):
    """Fitted models, scored on all the rows given to ``fit``.

    The certificate is false if any of them was trained on, or chosen by, those rows. That cannot
    be detected.

    Parameters
    ----------
    estimators : list of fitted classifiers
        They are never refitted. A clone of this voter set shares them; a fitted vote keeps copies.
    """

    _assumptions = ("The voters were fitted and chosen without these rows.",)

    def __init__(self, estimators: Sequence[Any]) -> None:
        self.estimators = estimators

    def __sklearn_clone__(self) -> "Prefit":
        return type(self)(self.estimators)

    def __sklearn_tags__(self) -> Any:
        return self._accept_input_of(super().__sklearn_tags__(), self.estimators)

    def _prior_need(self) -> PriorNeed:
        return PriorNeed()

    def _classes(self, X: Table, labels: Array) -> Array:
        classes = np.unique(labels)
        is_list = isinstance(self.estimators, list | tuple)
        if not is_list or not all(hasattr(model, "predict") for model in self.estimators):
            raise ValueError(f"Prefit takes a list of fitted classifiers; got {self.estimators!r}.")
        for model in self.estimators:
            if isinstance(model, BaseEstimator):
                advice = "Prefit holds an unfitted %(name)s. Fit it on other data, or use HeldOut."
                check_is_fitted(model, msg=advice)
            own = np.asarray(getattr(model, "classes_", classes))
            check_same_kind(own, labels, f"The voter {type(model).__name__}")
            classes = np.union1d(classes, own).astype(np.result_type(classes, own))
        return classes

    def _assemble(self, task: Task) -> Committee:
        # Refitting a model afterwards must not change what the certified vote predicts.
        kept = [deepcopy(model) if hasattr(model, "fit") else model for model in self.estimators]
        return committee_of(kept, task)
