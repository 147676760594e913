"""Five strong and unlike models, each with the preprocessing that it needs."""

from typing import Any

from sklearn.base import BaseEstimator
from sklearn.ensemble import ExtraTreesClassifier
from sklearn.linear_model import LogisticRegression

from skpacbayes._data.parameters import DefaultParts
from skpacbayes._data.tables import Table, as_frame_or_numbers
from skpacbayes._estimators.learners.booster import default_booster
from skpacbayes._estimators.learners.local_models import KernelModel, Neighbours
from skpacbayes._estimators.learners.preparation import prepared
from .held_out import HeldOut

_FORMS = {
    "boosting": "indicators",
    "extra_trees": "indicators",
    "kernel": "distances",
    "linear": "evened",
    "neighbours": "distances",
}


class Portfolio(HeldOut):
    """Histogram boosting, extra trees, a kernel model, a linear model and nearest neighbours.

    They are fitted on the prior rows, each behind its own preprocessing, so X can be a raw
    DataFrame with NaN, text and categories. Sparse input is refused. For the lowest certified
    error, use it with ``prior="learned"`` and ``voting="soft"``.

    Each parameter is a classifier to use in that place, None for the default, or "drop". A default
    member's settings are searchable too, as in ``boosting__learning_rate``.

    Parameters
    ----------
    boosting : classifier or "drop", default=None
        None means the booster of `PBGreedyBoost`.
    extra_trees : classifier or "drop", default=None
        None means 100 extra trees, whose leaves hold at least a 50,000th of the rows.
    kernel : classifier or "drop", default=None
        None means an RBF ``SVC`` with ``C=10`` and ``gamma="scale"``. Past 20,000 rows or 100
        classes, logistic regression on 300 landmarks and 100,000 rows takes its place.
    linear : classifier or "drop", default=None
        None means logistic regression.
    neighbours : classifier or "drop", default=None
        None means ``n_neighbors=5``, weighted by distance, among at most 20,000 rows.

    Examples
    --------
    >>> from sklearn.datasets import load_breast_cancer
    >>> from skpacbayes import MajorityVoteClassifier
    >>> model = MajorityVoteClassifier(Portfolio(), prior="learned", voting="soft", random_state=0)
    >>> model.fit(*load_breast_cancer(return_X_y=True)).bound_ < 0.07
    True
    """

    def __init__(
        self,
        *,
        boosting: Any = None,
        extra_trees: Any = None,
        kernel: Any = None,
        linear: Any = None,
        neighbours: Any = None,
    ) -> None:
        self.boosting = boosting
        self.extra_trees = extra_trees
        self.kernel = kernel
        self.linear = linear
        self.neighbours = neighbours

    # The members are parameters here, not entries of a list.
    get_params = DefaultParts.get_params
    set_params = DefaultParts.set_params

    @property
    def estimators(self) -> list[tuple[str, Any]]:  # type: ignore[override]
        """The members by name, without their preprocessing."""
        return [(name, self._part(name)) for name in self._default_parts()]

    def _default_parts(self) -> dict[str, BaseEstimator]:
        return {
            "boosting": default_booster(),
            "extra_trees": ExtraTreesClassifier(min_samples_leaf=2e-5),
            "kernel": KernelModel(),
            "linear": LogisticRegression(max_iter=1000),
            "neighbours": Neighbours(),
        }

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan, tags.input_tags.sparse = True, False
        return tags

    def _convert(self, X: Table) -> Table:
        return as_frame_or_numbers(X, self)

    def _builds_without_scales(self) -> bool:
        return True

    def _members_for(self, X: Table, n_classes: int) -> dict[str, Any]:
        members = self._members()
        can_fit = members and all(hasattr(model, "fit") for model in members.values())
        if self._fitted_elsewhere() or not can_fit:
            raise ValueError(
                "Each member of a Portfolio must be an unfitted classifier, None or 'drop', and "
                f"one must be left; got {self!r}. For frozen models, use HeldOut."
            )
        return {name: prepared(each, _FORMS[name], X, n_classes) for name, each in members.items()}
