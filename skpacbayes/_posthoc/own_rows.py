"""Certifying one of our models on its own training set, of which only the bound rows count."""

from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from .._certificate import Certificate
from .._data.digest import Digest
from .._data.labels import as_column, encode, rows_by_code
from .._data.split import Split
from .._data.tables import Array, Table, is_sharded
from .._data.units import Units
from .._estimators.base import CertifiedClassifier
from .._meta.guard import refuse_if_unsound
from .._meta.nesting import unwrap
from .._meta.training_rows import find_training_digest, used_without_labels
from .._metrics.by_class import ByClass, NotCoveredError
from .._metrics.evidence import Evidence
from .._shares import Share, outcome_share
from .._solvers.solution import ScoredRows
from .._theorems import Claim


class OwnRows(NamedTuple):
    """A training set that was recognised, as the innermost estimator meets it."""

    estimator: Any
    X: Table
    y: Array
    split: Split

    @classmethod
    def find(cls, model: Any, X: Table, y: Any, groups: Any) -> "OwnRows | None":
        """None if X is not the model's training set. Raises if it is, but cannot be used."""
        if is_sharded(X):
            return None
        if not (found := find_training_digest(model, X)):
            if used_without_labels(model, X):
                raise _refusal("which it used without their labels. Pass rows that are new to it.")
            return None
        if not unwrap(model).is_certified:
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
        units = replace(units, has_groups=unwrap(model).estimator._has_groups_)
        return cls(
            unwrap(model).estimator,
            unwrap(model).rows(X),
            y,
            Split(unwrap(model).last_step.prior_rows_, units),
        )

    @property
    def is_fixed(self) -> bool:
        """Whether the prior rows fixed the model, so that the bound rows are a test set for it."""
        return self.estimator._solution_.occam is not None

    @property
    def tested_rows(self) -> Array:
        """The bound rows, but for one whose own score became the model's threshold."""
        return np.delete(self.split.bound, getattr(self.estimator, "_threshold_row_", []))

    @property
    def ledger(self) -> tuple[Share, ...]:
        """What any statement from these rows must pay for."""
        solution = self.estimator._solution_
        if not self.is_fixed:
            return solution.searches
        kept = outcome_share(solution.choice.budget, is_fixed=True)
        return (*solution.searches, kept, *solution.occam)

    def class_certificates(self, delta: float) -> dict[Any, Certificate]:
        """What ``per_class=True`` gives in `fit`."""
        return self.estimator._certify_classes(self._scored(), delta)

    def by_class(self, shares: Array | None) -> ByClass:
        """What the rows can say of a model that they have shaped."""
        rows, solution = self._scored(), self.estimator._solution_
        # Only "auto" leaves Occam's part of δ for the fits that would have stayed at the prior.
        solution = replace(solution, choice=solution.choice._replace(bound="auto"))
        moved = outcome_share(solution.choice.budget, is_fixed=False)
        positions = rows_by_code(rows.labels, len(self.estimator.classes_))
        if shares is not None and len(shares) != len(positions):
            raise ValueError("prevalence names a label that the model was not fitted on.")

        def on_class(code: int, losses: Array) -> Claim:
            if losses[code] or rows.units.has_groups:
                raise NotCoveredError
            claim = solution.reported(rows.subset(positions[code]), Share("", 0.0))
            is_error_rate = np.count_nonzero(losses == 1) == len(losses) - 1
            return claim if is_error_rate else claim.with_estimate(None)

        if shares is not None:
            return ByClass(on_class, shares)
        labels = Evidence(rows.labels, rows.labels)
        seen = [
            labels.claim_on(rows.labels == code).paying(moved) for code in range(len(positions))
        ]
        return ByClass(on_class, seen, error_rate=solution.reported(rows, Share("", 0.0)))

    def _scored(self) -> ScoredRows:
        estimator = self.estimator
        if not isinstance(estimator, CertifiedClassifier):
            raise ValueError(f"{type(estimator).__name__} has no classes. Leave per_class out.")
        X, labels = estimator._check_X(self.X), encode(self.y, estimator.classes_, "y")
        return estimator._score_bound_rows(X, labels, self.split)


def _refusal(reason: str) -> ValueError:
    return ValueError(f"These are the model's own training rows, {reason}")
