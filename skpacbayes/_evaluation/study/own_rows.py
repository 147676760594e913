"""Certifying one of our models on its own training set, of which only the bound rows count."""

from dataclasses import replace
from functools import cache
from typing import Any, NamedTuple

import numpy as np

from skpacbayes._certificate import Certificate
from skpacbayes._data.labels import as_column, encode, rows_by_code
from skpacbayes._data.split import Split
from skpacbayes._data.tables import Array, Table, as_table, is_sharded, n_rows_of
from skpacbayes._data.units import Units
from skpacbayes._estimators.base import CertifiedClassifier
from skpacbayes._guards.nesting import Unwrapped, unwrap
from skpacbayes._guards.standing import refuse_if_changed, refuse_if_unsound
from skpacbayes._guards.training_rows import as_fitted, check_unseen, warn_if_groups_are_missing
from skpacbayes._metrics.by_class import ByClass, NotCoveredError
from skpacbayes._metrics.evidence import Evidence
from skpacbayes._theory.shares import Share, outcome_share
from skpacbayes._theory.solution import ScoredRows
from skpacbayes._theory.theorems import Claim
from skpacbayes._theory.theorems._parts import from_part
from .screen_rows import OrderStatisticTest


class OwnRows(NamedTuple):
    """A training set that was recognised, as the innermost estimator meets it."""

    estimator: Any
    X: Table
    y: Array
    split: Split

    @classmethod
    def find(cls, model: Any, X: Table, y: Any, groups: Any) -> "OwnRows | None":
        """None if the rows are new to the model. Raises if it has seen them and cannot use them."""
        if is_sharded(X) or is_sharded(y):
            return None
        inside = unwrap(model)
        if not (inside.is_certified and (found := _training_set(inside, X, y, groups))):
            refuse_if_seen(model, X, y)
            warn_if_groups_are_missing(model, groups)
            return None
        refuse_if_unsound(model, X)
        # Groups of one row each have the same digest as none, so the fit's own record decides.
        y, units = found
        split = Split(
            inside.last_step.prior_rows_, replace(units, has_groups=inside.estimator._has_groups_)
        )
        rows = as_table(inside.rows(X))
        refuse_if_changed(inside.estimator, rows, split.bound)
        return cls(inside.estimator, rows, y, split)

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

    @property
    def order_statistic(self) -> OrderStatisticTest | None:
        if not getattr(self.estimator, "_threshold_row_", None):
            return None
        ((name, met),) = self.estimator.guarantees_.items()
        code = self.estimator._positive_ if name == "recall" else 1 - self.estimator._positive_
        return OrderStatisticTest(code, from_part(met.inputs["parts"][0])._replace(ledger=()))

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

        @cache
        def error_on(code: int) -> Claim:
            return solution.reported(rows.subset(positions[code]), Share("", 0.0))

        def on_class(code: int, losses: Array) -> Claim:
            if losses[code] or rows.units.has_groups:
                raise NotCoveredError
            claim = error_on(code)
            is_error_rate = np.count_nonzero(losses == 1) == len(losses) - 1
            return claim if is_error_rate else claim.with_estimate(None)

        if shares is not None:
            return ByClass(on_class, shares)
        labels = Evidence(rows.labels, rows.labels)
        seen = [
            labels.claim_on(rows.labels == code).paying(moved) for code in range(len(positions))
        ]
        error_rate = solution.reported(rows, Share("", 0.0))
        return ByClass(on_class, None if rows.units.has_groups else seen, error_rate=error_rate)

    def _scored(self) -> ScoredRows:
        estimator = self.estimator
        if not isinstance(estimator, CertifiedClassifier):
            raise ValueError(f"{type(estimator).__name__} has no classes. Leave per_class out.")
        X, labels = estimator._check_X(self.X), encode(self.y, estimator.classes_, "y")
        return estimator._score_bound_rows(X, labels, self.split)


def refuse_if_seen(model: Any, X: Table, y: Any, n_rows: int | None = None) -> None:
    """For rows that are to test the model. With `n_rows`, they are a sample of that many."""
    if unwrap(model).is_certified:
        reason = "but not as fit got them, so its bound rows cannot be told from its prior rows."
        remedy = "Pass its whole training set as fit got it, or rows that it has not seen."
    else:
        reason = f"and the {type(model).__name__} around it may have chosen it by them."
        remedy = "Pass rows that it has not seen, or the model itself; search with BoundSearchCV."
    refusal = f"These hold the model's own training rows, {reason}"
    check_unseen(model, X, y, refusal=refusal, remedy=remedy, n_rows=n_rows)


def _training_set(inside: Unwrapped, X: Table, y: Any, groups: Any) -> tuple[Array, Units] | None:
    """The checked labels and groups, if these are the very rows that the model was fitted on."""
    n_rows = n_rows_of(X)
    for layer in inside.layers:
        digest = vars(layer.model).get("_digest_")
        if digest and digest.n_rows == n_rows == len(inside.last_step.prior_rows_):
            found = as_column(y, "y", n_rows), Units.from_groups(groups, n_rows)
            if digest.is_of(as_fitted(layer, X), *found):
                return found
    return None
