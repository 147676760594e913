"""Clones of one classifier on blind subsamples, scored out of bag."""

from functools import partial
from numbers import Integral
from typing import Any

import numpy as np
from sklearn import config_context
from sklearn.base import BaseEstimator, clone
from sklearn.frozen import FrozenEstimator
from sklearn.tree import DecisionTreeClassifier

from .._data.split import PriorNeed, draw_seed
from .._data.tables import Array, Table, as_numbers, as_table, bytes_per_row, row_blocks, take_rows
from .._meta.row_wise import refuse_batch_statistics
from .._numerics.domains import level
from .._parameters import check_count, check_number, seeded_clone
from .._statistics.ballots import losses_of
from .._statistics.losses import LossTable, OutOfBagLosses, check_voter_count
from ._base import Task, VoterSet
from ._committee import Committee
from ._fitting import fit_voter
from ._members import Block, Member, MemberCommittee
from ._subsamples import draw_subsamples
from ._trees import fit_tree, is_made_of_trees, is_tree


class Bagged(VoterSet):
    """Clones of one classifier, each fitted on a blind subsample and scored on the other rows.

    No row is set aside. With ``prior="learned"`` the subsamples come from the prior rows alone.

    Parameters
    ----------
    estimator : classifier or pipeline, default=None
        None means ``DecisionTreeClassifier(max_features="sqrt")``. Its seeds are replaced.
    n_estimators : int, default=100
        The number of voters, at most 5,000.
    max_samples : float or int, default=0.5
        The size of a subsample, as a fraction or a count of the rows (or groups). Halves without
        replacement are balanced, so that each pair of voters leaves about a quarter of the rows
        unseen, where rows far outnumber voters.
    bootstrap : bool, default=False
        Whether to draw with replacement.
    """

    _is_out_of_bag = True

    def __init__(
        self,
        estimator: Any = None,
        n_estimators: int = 100,
        max_samples: float = 0.5,
        bootstrap: bool = False,
    ) -> None:
        self.estimator = estimator
        self.n_estimators = n_estimators
        self.max_samples = max_samples
        self.bootstrap = bootstrap

    def _default_parts(self) -> dict[str, BaseEstimator]:
        return {"estimator": DecisionTreeClassifier(max_features="sqrt")}

    def __sklearn_tags__(self) -> Any:
        return self._accept_input_of(super().__sklearn_tags__(), [self._part("estimator")])

    def _prior_need(self) -> PriorNeed:
        return PriorNeed()

    def _convert(self, X: Table) -> Table:
        if is_tree(self._part("estimator")):
            return as_numbers(X, self._part("estimator"), allow_nan=True)
        return as_table(X)

    def _is_scale_invariant(self) -> bool:
        return is_made_of_trees(self._part("estimator"))

    def _assemble_and_score(self, task: Task) -> tuple[Committee, LossTable]:
        n_voters = check_count("n_estimators", self.n_estimators)
        check_voter_count(n_voters, "Lower n_estimators.")
        if not hasattr(self._part("estimator"), "fit"):
            raise ValueError(
                f"Bagged's estimator must be a classifier; got {self.estimator!r}. For the number "
                "of voters, use n_estimators."
            )
        if type(self.estimator) is FrozenEstimator:
            raise ValueError("A FrozenEstimator cannot be fitted on subsamples. Use Prefit.")
        template, split = clone(self._part("estimator")), task.split
        counts = self._draw(n_voters, task)
        fitted = task.workers.map(
            partial(_fit_and_score, template, task),
            [(i == 0, draw_seed(task.rng), row) for i, row in enumerate(counts)],
            "Fitting voters",
            prefer="threads" if is_tree(template) else None,
        )
        members, losses = zip(*fitted, strict=True)
        refuse_batch_statistics(members[0].model, task.X)
        committee = MemberCommittee(members, [f"voter {i}" for i in range(n_voters)], task.soft)
        committee.subsamples = np.packbits(counts > 0, axis=1)
        return committee, OutOfBagLosses(
            np.arange(len(split.bound)),
            task.labels[split.bound],
            split.bound_units,
            n_voters,
            losses=np.stack(losses).T,
            unseen=(counts.take(split.units.of_row[split.bound], axis=1) == 0).T,
        )

    def _assemble_for_learned_prior(self, task: Task) -> tuple[Committee, LossTable]:
        # Prior weights compare voters, so each would depend on the others' training rows.
        return self._assemble_and_score(task.within_prior(0))

    def _draw(self, n_voters: int, task: Task) -> Array:
        units = task.split.units
        if isinstance(self.max_samples, Integral):
            if check_count("max_samples", self.max_samples) > units.n:
                raise ValueError(f"max_samples must be at most the {units.n} rows or groups given.")
            fraction = self.max_samples / units.n
        else:
            fraction = check_number("max_samples", self.max_samples, level)
        is_prior = np.bincount(units.of_row[task.split.prior], minlength=units.n) > 0
        draw = partial(draw_subsamples, fraction=fraction, bootstrap=self.bootstrap, rng=task.rng)
        counts = draw(n_voters, int((~is_prior).sum()))
        if is_prior.any():  # drawn apart, to keep the bound rows balanced
            order = np.argsort(is_prior, kind="stable").argsort()
            counts = np.hstack([counts, draw(n_voters, int(is_prior.sum()))]).take(order, axis=1)
        empty = np.flatnonzero(~counts.any(axis=1))
        counts[empty, task.rng.integers(units.n, size=len(empty))] = 1
        return counts


def _fit_and_score(template: Any, task: Task, job: tuple[bool, int, Array]) -> tuple[Member, Array]:
    is_first, seed, unit_counts = job
    X, bound = task.X, task.split.bound
    counts = unit_counts[task.split.units.of_row]
    own = np.repeat(np.arange(len(counts)), counts)
    if is_tree(template):
        with config_context(skip_parameter_validation=not is_first):
            member = fit_tree(template, X[own], task.labels[own], task.classes, seed)
    else:
        model = seeded_clone(template, seed, override=True)
        model = fit_voter(model, take_rows(X, own), task.labels[own], task.classes)
        member = Member(model, task.classes)
    losses = np.zeros(len(bound), np.float32 if task.soft else bool)
    unseen = np.flatnonzero(counts[bound] == 0)
    for block in row_blocks(len(unseen), bytes_per_row(X) + 8 * len(task.classes)):
        rows = bound[unseen[block]]
        ballot = member.ballot(Block(take_rows(X, rows)), task.soft)
        losses[unseen[block]] = losses_of(ballot[:, None], task.labels[rows])[:, 0]
    return member, losses
