"""What the estimators share that fit another model on the prior rows."""

from typing import Any

from sklearn.base import BaseEstimator
from sklearn.frozen import FrozenEstimator
from sklearn.utils import get_tags

from skpacbayes._data.parameters import is_auto, seeded_clone
from skpacbayes._data.split import PriorNeed, Split
from skpacbayes._data.tables import Array, Table, as_frame_or_numbers, as_table, take_rows
from skpacbayes._estimators.classifier import BaseClassifier
from skpacbayes._estimators.learners.booster import default_booster
from skpacbayes._estimators.learners.fitting import fit_voter
from skpacbayes._estimators.learners.preparation import prepared
from skpacbayes._estimators.learners.trees import is_made_of_trees
from skpacbayes._estimators.voting.voters.prefit import classes_with_fitted, own_copy
from skpacbayes._guards.row_wise import refuse_batch_statistics


class WrappingClassifier(BaseClassifier):
    """It fits `estimator` on the prior rows, unless that is a `FrozenEstimator`."""

    estimator: Any

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        if hasattr(self._part("estimator"), "__sklearn_tags__"):
            inner = get_tags(self._part("estimator")).input_tags
            tags.input_tags.allow_nan, tags.input_tags.sparse = inner.allow_nan, inner.sparse
        return tags

    def _default_parts(self) -> dict[str, BaseEstimator]:
        return {"estimator": default_booster()}

    def _is_frozen(self) -> bool:
        return type(self.estimator) is FrozenEstimator

    def _is_our_booster(self) -> bool:
        """Even after `set_params`, it is known by a penalty that scikit-learn's would refuse."""
        return is_auto(getattr(self._part("estimator"), "l2_regularization", None))

    def _prior_need(self) -> PriorNeed:
        if self._is_frozen():
            return PriorNeed()
        return PriorNeed.for_a_model("to fit the estimator")

    def _is_scale_invariant(self) -> bool:
        return is_made_of_trees(self._part("estimator"))

    def _convert(self, X: Table) -> Table:
        return as_frame_or_numbers(X, self) if self._is_our_booster() else as_table(X)

    def _scores_every_class(self) -> bool:
        return not self._is_frozen()

    def _find_classes(self, X: Table, labels: Array) -> Array:
        return classes_with_fitted(self._fitted_elsewhere(), labels)

    def _fitted_elsewhere(self) -> list[Any]:
        return [self.estimator] * self._is_frozen()

    def _fit_estimator(self, X: Table, labels: Array, split: Split, seed: int) -> None:
        model = self._part("estimator")
        self.estimator_ = (
            own_copy(model) if self._is_frozen() else self._fitted_on(X, labels, split.prior, seed)
        )
        refuse_batch_statistics(self.estimator_, X)

    def _fitted_on(self, X: Table, labels: Array, rows: Array, seed: int) -> Any:
        model, X = self._part("estimator"), take_rows(X, rows)
        if self._is_our_booster():
            model = prepared(model, "codes", X, len(self.classes_))
        return fit_voter(seeded_clone(model, seed, override=False), X, labels[rows], self.classes_)

    def _assumptions(self) -> tuple[str, ...]:
        return (
            "The frozen estimator was fitted and chosen without these rows.",
        ) * self._is_frozen()
