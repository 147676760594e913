"""What the estimators with a voter set share."""

from collections.abc import Callable
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.utils import get_tags

from .._data.labels import check_labels
from .._data.reproduction import check_reproduced, sample_of
from .._data.split import PriorNeed, rows_for_a_model
from .._data.tables import Array, Table, take_rows
from .._parallel import Workers
from .._posterior.gibbs import check_prior_weights
from .._statistics.ballots import losses_of, settled, tally
from .._statistics.losses import HeldOutLosses, LossTable, OutOfBagLosses, PairTables
from ..voters import Bagged, VoterSet
from ..voters._base import Task
from .base import CertifiedClassifier

# A learned prior keeps some weight on every voter, so that the bound rows can still overrule it.
_UNIFORM_PART = 0.1


class VotingEstimator(CertifiedClassifier):
    voters: VoterSet | None
    prior: Any
    n_jobs: int | None
    verbose: int

    def _default_parts(self) -> dict[str, BaseEstimator]:
        return {"voters": Bagged()}

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        if isinstance(self._part("voters"), VoterSet):
            tags.input_tags = get_tags(self._part("voters")).input_tags
        return tags

    def _voter_set(self) -> VoterSet:
        voters = self._part("voters")
        if not isinstance(voters, VoterSet):
            raise ValueError(
                "voters must be a voter set from skpacbayes.voters, such as Bagged(estimator) or "
                f"HeldOut([(name, estimator), ...]); got {voters!r}."
            )
        return voters

    def _has_prior(self, name: str) -> bool:
        return isinstance(self.prior, str) and self.prior == name

    def _is_out_of_bag(self) -> bool:
        return self._voter_set()._is_out_of_bag and not self._has_prior("learned")

    def _prior_need(self) -> PriorNeed:
        need = self._voter_set()._prior_need()
        if not self._has_prior("learned") or need.size is rows_for_a_model:
            return need
        size = rows_for_a_model if self._voter_set()._is_out_of_bag else lambda n: -(-n // 5)
        return PriorNeed("to learn the prior", size)

    def _is_scale_invariant(self) -> bool:
        return self._voter_set()._is_scale_invariant()

    def _convert(self, X: Table) -> Table:
        return self._voter_set()._convert(X)

    def _prepare(self, X: Table, y: Any, prior_rows: Any, groups: Any, soft: bool = False) -> Task:
        X = self._check_X(X, reset=True)
        given = check_labels(y, X.shape[0])
        labels = self._encode_labels(given, self._voter_set()._classes(X, given))
        split, rng = self._split(X, prior_rows, groups)
        self._assumptions_ += self._voter_set()._assumptions()
        self._out_of_bag_ = self._is_out_of_bag()
        workers = Workers(self.n_jobs, self.verbose)
        return Task(X, labels, self.classes_, split, soft, rng, workers, self._feature_names())

    def _assemble(
        self, task: Task, learn: Callable[[PairTables, Array], Array]
    ) -> tuple[LossTable, Array]:
        """Fit the voters. Returns their losses on the bound rows, and the prior."""
        if self._has_prior("learned"):
            self._committee_, rehearsal = self._voter_set()._assemble_for_learned_prior(task)
            uniform = np.full(rehearsal.n_voters, 1 / rehearsal.n_voters)
            prior = (1 - _UNIFORM_PART) * learn(rehearsal.tables, uniform) + _UNIFORM_PART * uniform
            table = task.score(self._committee_, task.split.bound)
        else:
            self._committee_, table = self._voter_set()._assemble_and_score(task)
            prior = check_prior_weights(self.prior, table.n_voters)
        self.voters_, self.voter_names_ = self._committee_.voters, self._committee_.names
        return table, prior

    def _counted_tally(self, task: Task, table: LossTable, weights: Array) -> Array:
        """The weight of each class on `sample_of` the bound rows, as the table counted it."""
        committee, bound = self._committee_, task.split.bound
        sample = sample_of(len(bound))
        if isinstance(table, HeldOutLosses):
            return tally(table.ballots(table.rows[sample]), weights, len(self.classes_))

        assert isinstance(table, OutOfBagLosses)

        def losses_on(rows: Array) -> Array:
            return losses_of(committee.ballots(take_rows(task.X, rows)), task.labels[rows])

        losses, unseen = table.losses[sample], table.unseen[sample]
        check_reproduced(losses_on, bound, np.where(unseen, losses, np.nan))
        ballots = committee.ballots(take_rows(task.X, bound[sample]))
        return tally(ballots, weights, len(self.classes_))

    def _tally(self, X: Table, weights: Array) -> Array:
        committee = self._committee_
        return self._by_blocks(
            lambda rows: committee.tally(rows, weights), X, committee.row_bytes(X)
        )

    def _distribution(self, X: Table) -> Array:
        return settled(self._tally(X, self.posterior_))

    def _wrong_weight(self, X: Table, labels: Array) -> Array:
        return 1 - self._distribution(X)[np.arange(len(labels)), labels]

    def _predictor(self, claim_name: str) -> str:
        if claim_name == "gibbs":
            return (
                "the Gibbs classifier, which asks one voter, drawn from the posterior, for each row"
            )
        kind = "soft" if self._committee_.is_soft else "hard"
        voters = "1 voter" if len(self.voters_) == 1 else f"{len(self.voters_)} voters"
        return f"the {kind} majority vote of {voters}, weighted by the posterior"

    def _remedy(self) -> str:
        if self._out_of_bag_:
            return "More rows, more accurate voters or smaller subsamples would help."
        return "More bound rows, or fewer and more accurate voters, would help."

    def _transduction_obstacle(self) -> str | None:
        if self._out_of_bag_:
            return (
                "its voters were trained on the bound rows; use HeldOut, Stumps or prior='learned'"
            )
        if self.prior_ is None:
            return "a Boltzmann prior is defined by a distribution, not by a fixed set of rows"
        return super()._transduction_obstacle()
