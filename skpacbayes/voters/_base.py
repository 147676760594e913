"""The base class of voter sets."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from sklearn.utils import get_tags

from .._data.split import PriorNeed, Split, draw_seed, rows_for_a_model
from .._data.tables import Array, Table, as_table, take_rows
from .._meta.row_wise import refuse_batch_statistics
from .._parallel import Workers
from .._parameters import DefaultParts
from .._statistics.losses import LossTable, check_voter_count
from ._committee import Committee
from ._members import Member, MemberCommittee


@dataclass(frozen=True)
class Task:
    """The data and settings from which a committee is assembled."""

    X: Table
    labels: Array
    classes: Array
    split: Split
    soft: bool
    rng: np.random.Generator
    workers: Workers
    feature_names: Sequence[str] | None

    def prior_data(self) -> tuple[Table, Array]:
        return take_rows(self.X, self.split.prior), self.classes[self.labels[self.split.prior]]

    def within_prior(self, fraction: float) -> "Task":
        """The same task on the prior rows alone, with `fraction` of them as its own prior rows."""
        rows, split = self.split.prior, self.split.within_prior(fraction, self.rng)
        return replace(self, X=take_rows(self.X, rows), labels=self.labels[rows], split=split)

    def score(self, committee: Committee, rows: Array) -> LossTable:
        return committee.score(self.X, rows, self.labels[rows], self.split.units.subset(rows))


class VoterSet(DefaultParts):
    """Base class for your own voter set: implement `build`.

    `build` is handed the prior rows only, and the voters are scored on the other rows. Like any
    scikit-learn estimator, a subclass stores its arguments unchanged in ``__init__``.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> from sklearn.neighbors import KNeighborsClassifier
    >>> from skpacbayes import MajorityVoteClassifier
    >>> class Neighbours(VoterSet):
    ...     def build(self, X, y, random_state):
    ...         return [KNeighborsClassifier(k).fit(X, y) for k in (1, 3, 9)]
    >>> len(MajorityVoteClassifier(Neighbours()).fit(*load_iris(return_X_y=True)).voters_)
    3
    """

    _is_out_of_bag = False

    def build(self, X: Table, y: Array, random_state: int) -> Sequence[Any]:
        """Return the fitted voters.

        Parameters
        ----------
        X : array-like, sparse matrix or DataFrame
            The prior rows, as the user passed them.
        y : ndarray
            Their labels. A class can be missing.
        random_state : int
            A seed for whatever is random.

        Returns
        -------
        list
            Objects whose ``predict(X)`` treats each row on its own. A soft vote also uses
            ``predict_proba`` and ``classes_`` where they exist.
        """
        raise NotImplementedError(f"{type(self).__name__} must implement build.")

    def _prior_need(self) -> PriorNeed:
        return PriorNeed(f"to fit the voters of {type(self).__name__}", rows_for_a_model)

    def _assumptions(self) -> tuple[str, ...]:
        return ()

    def _convert(self, X: Table) -> Table:
        return as_table(X)

    def _classes(self, X: Table, labels: Array) -> Array:
        return np.unique(labels)

    def _is_scale_invariant(self) -> bool:
        return False

    def _assemble(self, task: Task) -> Committee:
        models = self.build(*task.prior_data(), draw_seed(task.rng))  # on copies of its own
        return committee_of(models, task)

    def _assemble_and_score(self, task: Task) -> tuple[Committee, LossTable]:
        """The committee, and its losses on the bound rows."""
        committee = self._assemble(task)
        return committee, task.score(committee, task.split.bound)

    def _assemble_for_learned_prior(self, task: Task) -> tuple[Committee, LossTable]:
        """A committee that saw no bound row, and losses on prior rows to learn a prior from."""
        committee = self._assemble(task)
        return committee, task.score(committee, task.split.prior)

    def _accept_input_of(self, tags: Any, models: Sequence[Any]) -> Any:
        accepted = [get_tags(m).input_tags for m in models if hasattr(m, "__sklearn_tags__")]
        tags.input_tags.allow_nan = all(inputs.allow_nan for inputs in accepted)
        tags.input_tags.sparse = all(inputs.sparse for inputs in accepted)
        return tags


def committee_of(models: Sequence[Any], task: Task, names: Sequence[str] = ()) -> Committee:
    if len(models) == 0:
        raise ValueError("The voter set has no voters. Give it at least one.")
    check_voter_count(len(models), "Use fewer models.")
    for model in models:
        refuse_batch_statistics(model, task.X)
    names = names or [f"{type(model).__name__} {i}" for i, model in enumerate(models)]
    return MemberCommittee([Member(model, task.classes) for model in models], names, task.soft)
