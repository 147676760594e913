"""Decision stumps and their complements."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from .._data.labels import encode
from .._data.split import PriorNeed, rows_for_summaries
from .._data.tables import Array, Table, as_numbers, dense
from .._data.thresholds import quantile_thresholds, threshold_text
from .._parameters import check_count
from .._statistics.losses import check_voter_count
from ._base import Voters, VoterSet
from ._committee import Committee
from ._task import Context, Task

_REMEDY = (
    "Stumps makes up to 2·n_thresholds voters a feature: lower n_thresholds, select features in a "
    "CertifiedPipeline, or use PBGreedyBoost(prior='zero', max_depth=1)."
)


class Stumps(VoterSet):
    """Tests of one feature against a threshold, each with its complement.

    Thresholds are quantiles of the prior rows. NaN counts as below every threshold. With more
    than two classes, a stump chooses between the two that suit its sides best on the prior rows.

    Parameters
    ----------
    n_thresholds : int, default=10
        The most thresholds on one feature. All stumps together must not exceed 5,000.
    """

    def __init__(self, n_thresholds: int = 10) -> None:
        self.n_thresholds = n_thresholds

    def __sklearn_tags__(self) -> Any:
        return self._accept_input_of(super().__sklearn_tags__(), [])

    def _prior_need(self) -> PriorNeed:
        return PriorNeed("to place the thresholds of Stumps", rows_for_summaries)

    def _convert(self, X: Table) -> Table:
        return as_numbers(X, self, allow_nan=True)

    def _builds_without_scales(self) -> bool:
        return True

    def build(
        self, X: Table, y: Array, random_state: int, context: Context | None = None
    ) -> Voters:
        """The stumps at the quantiles of these rows, each followed by its complement."""
        count, width = check_count("n_thresholds", self.n_thresholds), X.shape[1]
        check_voter_count(2 * width, _REMEDY)
        context = context or Context.of_rows(y, random_state)
        X, labels = dense(self._convert(X)).astype(float), encode(y, context.classes, "y")
        thresholds = [quantile_thresholds(column, count) for column in X.T]
        check_voter_count(2 * sum(map(len, thresholds)), _REMEDY)
        stumps, classes = [], context.classes.tolist()
        for feature, name in enumerate(context.feature_names or [f"x{j}" for j in range(width)]):
            for threshold in thresholds[feature].tolist():
                below, above = _best_classes(X[:, feature] > threshold, labels, len(classes))
                stumps.append(Stump(feature, name, threshold, classes[below], classes[above]))
                stumps.append(Stump(feature, name, threshold, classes[above], classes[below]))
        if not stumps:
            raise ValueError("Every value in the prior rows is NaN. Raise prior_size.")
        return stumps

    def _committee(self, voters: list[Any], names: list[str], task: Task) -> Committee:
        if names or not all(type(voter) is Stump for voter in voters):
            return super()._committee(voters, names, task)
        return StumpCommittee(voters, task.classes)


@dataclass(frozen=True)
class Stump:
    feature: int
    name: str
    threshold: float
    below: Any
    above: Any

    def predict(self, X: Table) -> Array:
        column = dense(as_numbers(X, self, allow_nan=True)[:, [self.feature]])[:, 0].astype(float)
        return np.where(column > self.threshold, self.above, self.below)

    def __str__(self) -> str:
        return f"{self.above} if {self.name} > {threshold_text(self.threshold)}, else {self.below}"


class StumpCommittee(Committee):
    has_complements = True

    def __init__(self, stumps: Sequence[Stump], classes: Array) -> None:
        super().__init__(stumps, [str(stump) for stump in stumps], classes)
        opposites = [replace(each, below=each.above, above=each.below) for each in stumps[::2]]
        self.has_complements = opposites == list(stumps[1::2])
        self.features = np.array([stump.feature for stump in stumps])
        self.thresholds = np.array([stump.threshold for stump in stumps])
        sides = np.searchsorted(classes, [[stump.below, stump.above] for stump in stumps])
        self.below, self.above = sides.T.astype(np.min_scalar_type(len(classes)))

    def ballots(self, X: Table) -> Array:
        is_above = dense(X).take(self.features, axis=1) > self.thresholds
        return self.below + is_above * (self.above - self.below)  # unsigned, so it wraps back


def _best_classes(is_above: Array, labels: Array, n_classes: int) -> tuple[int, int]:
    if n_classes == 2:
        return 0, 1
    below, above = (
        np.bincount(labels[side], minlength=n_classes) for side in (~is_above, is_above)
    )
    correct = below[:, None] + above
    np.fill_diagonal(correct, -1)
    return divmod(int(correct.argmax()), n_classes)
