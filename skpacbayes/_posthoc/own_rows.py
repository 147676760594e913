"""Certifying one of our models on its own training set, of which only the bound rows count."""

from dataclasses import replace
from typing import Any, NamedTuple

from .._certificate import Certificate
from .._data.digest import Digest
from .._data.labels import as_column, encode
from .._data.split import Split
from .._data.tables import Array, Table
from .._data.units import Units
from .._estimators.base import CertifiedClassifier
from .._meta.guard import refuse_if_unsound
from .._meta.nesting import certified_step, innermost, unwrap
from .._meta.training_rows import find_training_digest
from .._meta.wrapper import is_certified


class OwnRows(NamedTuple):
    """A training set that was recognised, as the innermost estimator meets it."""

    estimator: Any
    X: Table
    y: Array
    split: Split

    @classmethod
    def find(cls, model: Any, X: Table, y: Any, groups: Any) -> "OwnRows | None":
        """None if X is not the model's training set. Raises if it is, but cannot be used."""
        if not (found := find_training_digest(model, X)):
            return None
        if not is_certified(model):
            raise _refusal(
                f"and the {type(model).__name__} around it may have chosen it by them. Pass rows "
                "that it has not seen, or the model itself, and search with BoundSearchCV."
            )
        digest, X_seen = found
        y, units = as_column(y, "y", digest.n_rows), Units.from_groups(groups, digest.n_rows)
        if Digest.of(X_seen, y, units) != digest:
            raise _refusal(
                "but in another order or with other labels or groups, so its bound rows cannot be "
                "told from its prior rows. Pass them as fit got them, or pass rows that it has not "
                "seen."
            )
        refuse_if_unsound(model, X)
        # Groups of one row each have the same digest as none, so the fit's own record decides.
        units = replace(units, has_groups=innermost(model)._has_groups_)
        return cls(*unwrap(model, X), y, Split(certified_step(model).prior_rows_, units))

    def class_certificates(self, delta: float) -> dict[Any, Certificate]:
        """What ``per_class=True`` gives in `fit`."""
        estimator = self.estimator
        if not isinstance(estimator, CertifiedClassifier):
            raise ValueError(f"{type(estimator).__name__} has no classes. Leave per_class out.")
        X, labels = estimator._check_X(self.X), encode(self.y, estimator.classes_, "y")
        return estimator._certify_classes(estimator._score_bound_rows(X, labels, self.split), delta)


def _refusal(reason: str) -> ValueError:
    return ValueError(f"These are the model's own training rows, {reason}")
