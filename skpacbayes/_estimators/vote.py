"""The weighted majority vote."""

from collections.abc import Sequence
from typing import Any, ClassVar

import numpy as np

from .._accounting.claim import Claim, Share, holdout_claim, total_nats
from .._accounting.margin import margin_claim
from .._accounting.vote import (
    SHARES_OUT_OF_BAG,
    VOTE_BOUNDS,
    c_bound_claim,
    reported_claim,
    vote_claims,
)
from .._data.digest import have_same_rows
from .._data.tables import Array, Table
from .._data.units import Units
from .._parameters import check_option
from .._posterior.exponential import divergence
from .._posterior.held_out import best_subvote, minimise_margin_bound, subvote_ledger
from .._posterior.simplex import Optimum, minimise_vote_bound
from .._statistics.ballots import settled
from .._statistics.losses import HeldOutLosses, LossTable, PairTables
from .._statistics.moments import Moments
from ..bounds import kl_lower, kl_upper
from ..voters import VoterSet
from .base_voting import VotingEstimator

_HELD_OUT_BOUNDS = ("margin", "occam")
_MISMATCH_NATS = 8.0  # rows from one distribution are refused less than once in a thousand fits
# How bound="auto" shares δ: most goes to the theorem that is usually the smallest.
_SHARES_WEIGHTED = {
    "margin": 0.5,
    "factor2": 0.2,
    "tandem": 0.1,
    "c_bound": 0.05,
    "c_bound_joint": 0.15,
}
_SHARES_OCCAM = {"occam": 0.9} | {name: part / 10 for name, part in _SHARES_WEIGHTED.items()}


class MajorityVoteClassifier(VotingEstimator):
    """A majority vote whose weights minimise a bound on its error.

    Parameters
    ----------
    voters : VoterSet, default=None
        None means ``Bagged()``, which makes this a certified random forest.
    objective : str, default="auto"
        The bound that the weights minimise: "factor2", "tandem", "c_bound" or "c_bound_joint";
        for voters that saw no bound row also "margin", or "occam", which keeps the prior's
        weights and may drop voters. "auto" is "tandem" out of bag, and otherwise whichever of
        "occam", "margin" and "tandem" certifies best. "factor2" tends to spoil the vote.
    bound : str, default="auto"
        The bound that is reported, from the same names. It never changes `predict`. "auto" is
        the smallest that applies, and pays for that choice.
    voting : {"hard", "soft"}, default="hard"
        Whether voters give labels or probabilities.
    prior : {"uniform", "learned"} or array-like, default="uniform"
        "learned" fits the weights on the prior rows. An array gives one weight a voter.
    per_class : bool, default=False
        Whether to bound each class's error rate too.
    delta : float, default=0.05
        The probability with which a certificate may fail.
    prior_size : "auto", float or int, default="auto"
        The fraction or count of rows (or groups) that the voters and the prior may use.
    n_jobs : int, default=None
        The number of joblib workers. It never changes the result.
    random_state : int, RandomState or None, default=None
        Seeds the split and the voters.
    verbose : int, default=0
        Whether to show a progress bar, which needs tqdm.

    Attributes
    ----------
    bound_ : float
        The error rate of `predict` is at most this, with probability 1 − δ.
    certificate_ : Certificate
        The same, with its theorem, numbers and assumptions.
    certificates_ : dict of Certificate
        "gibbs" and each bound that applies to the vote. Each holds at δ alone.
    class_certificates_ : dict of Certificate
        With `per_class`, one for each label. They hold together.
    voters_, voter_names_ : list
        The fitted voters, and a name for each.
    posterior_, prior_ : ndarray
        Their weights.
    kl_ : float
        KL(posterior‖prior).
    prior_rows_ : ndarray of bool
        The rows that were set aside for the prior.
    n_iter_ : int
        The optimiser's steps.

    Examples
    --------
    >>> from sklearn.datasets import load_breast_cancer
    >>> model = MajorityVoteClassifier(random_state=0).fit(*load_breast_cancer(return_X_y=True))
    >>> model.bound_ < 0.3
    True
    """

    __metadata_request__fit: ClassVar = {"X_unlabeled": True}

    def __init__(
        self,
        voters: VoterSet | None = None,
        *,
        objective: str = "auto",
        bound: str = "auto",
        voting: str = "hard",
        prior: Any = "uniform",
        per_class: bool = False,
        delta: float = 0.05,
        prior_size: float | str = "auto",
        n_jobs: int | None = None,
        random_state: Any = None,
        verbose: int = 0,
    ) -> None:
        self.voters = voters
        self.objective = objective
        self.bound = bound
        self.voting = voting
        self.prior = prior
        self.per_class = per_class
        self.delta = delta
        self.prior_size = prior_size
        self.n_jobs = n_jobs
        self.random_state = random_state
        self.verbose = verbose

    def fit(
        self,
        X: Table,
        y: Any,
        *,
        prior_rows: Any = None,
        groups: Any = None,
        X_unlabeled: Table = None,
    ) -> "MajorityVoteClassifier":
        """Fit the voters and their weights, and certify the vote.

        Parameters
        ----------
        X, y, prior_rows, groups
            As in `GibbsClassifier.fit`.
        X_unlabeled : array-like, default=None
            Further rows from the same distribution, none of them in X. With two classes they
            measure the disagreement, which tightens "c_bound".

        Returns
        -------
        self : object
            The fitted estimator.
        """
        return self._fit_and_check(X, y, prior_rows, groups, X_unlabeled=X_unlabeled)

    def predict_proba(self, X: Table) -> Array:
        """The posterior weight that each of `classes_` gets, for each row of X."""
        return self._distribution(self._check_X(X))

    def predict(self, X: Table) -> Array:
        """The class with the most weight, for each row of X."""
        winners = self.predict_proba(X).argmax(axis=1)
        return self.classes_[winners]

    def _fit(
        self, X: Table, y: Any, prior_rows: Any, groups: Any, X_unlabeled: Table = None
    ) -> Array:
        self._check_options()
        task = self._prepare(X, y, prior_rows, groups, soft=self.voting == "soft")
        unlabelled = self._check_unlabelled(X_unlabeled)
        if unlabelled is not None and have_same_rows(task.X, unlabelled):
            raise ValueError("X_unlabeled holds the rows of X. Pass further rows, or leave it out.")
        nats = total_nats(self.delta, ())
        table, self.prior_ = self._assemble(
            task,
            lambda tables, uniform: minimise_vote_bound("tandem", tables, uniform, nats).weights,
        )
        pooled = self._pooled(table.tables, unlabelled)
        self._shares_ = self._shares()
        candidates = self._candidates(table, pooled, nats)
        claims, errors = self._claims(table, pooled, candidates)
        judge = "occam" if self.objective == "occam" else "auto"
        best = int(np.argmin([self._reported(each, judge).value(self.delta) for each in claims]))
        optimum = candidates[best][0]
        self.posterior_, self.n_iter_, self._errors_ = optimum.weights, optimum.n_iter, errors[best]
        self.kl_ = float(divergence(self.posterior_, self.prior_))

        remedy = self._remedy()
        if self.bound == "occam" and "occam" not in claims[best]:
            remedy = "Occam's bound covers the prior's own weights only; use objective='occam'."
        statement = self._statement(self._predictor("vote"))
        self._publish(self._reported(claims[best], self.bound), claims[best], statement, remedy)

        def claim_on(rows: Array) -> Claim:
            part = table.subset(rows)
            (own,), _ = self._claims(part, part.tables, [candidates[best]])
            return self._reported(own, self.bound)

        self._publish_classes(table.labels, claim_on)
        return self.classes_[settled(self._counted_tally(task, table, self.posterior_)).argmax(1)]

    def _shares(self) -> dict[str, float]:
        if self._out_of_bag_:
            return SHARES_OUT_OF_BAG
        return _SHARES_OCCAM if self.objective in ("auto", "occam") else _SHARES_WEIGHTED

    def _check_options(self) -> None:
        check_option("voting", self.voting, ("hard", "soft"))
        if self._has_prior("boltzmann"):
            raise ValueError(
                "prior='boltzmann' covers one fixed posterior, not weights that are optimised for "
                "a vote. Use GibbsClassifier, or prior='learned'."
            )
        if isinstance(self.prior, str):
            check_option("prior", self.prior, ("uniform", "learned"))
        for name in ("objective", "bound"):
            value = check_option(
                name, getattr(self, name), ("auto", *VOTE_BOUNDS, *_HELD_OUT_BOUNDS)
            )
            if value in _HELD_OUT_BOUNDS and self._is_out_of_bag():
                raise ValueError(
                    f"{name}={value!r} needs rows that no voter was trained on, and Bagged voters "
                    "leave none. Use HeldOut voters or prior='learned'."
                )

    def _check_unlabelled(self, X_unlabeled: Table) -> Table:
        self._has_unlabelled_ = X_unlabeled is not None
        if X_unlabeled is None:
            return None
        if len(self.classes_) > 2 or self._grouped_:
            raise ValueError(
                "X_unlabeled needs two classes and no groups: otherwise the disagreement depends "
                "on labels, or the rows are not independent. Leave it out."
            )
        self._assumptions_ += ("The unlabelled rows are further draws from the same distribution.",)
        return self._check_X(X_unlabeled)

    def _pooled(self, tables: PairTables, unlabelled: Table) -> PairTables:
        if unlabelled is None:
            return tables
        n = unlabelled.shape[0]
        any_label, units = np.zeros(n, np.uint8), Units.from_groups(None, n)
        more = self._committee_.score(unlabelled, np.arange(n), any_label, units).tables
        _check_same_source(tables.at(self.prior_), more.at(self.prior_))
        return tables.pooled_with(more)

    def _candidates(
        self, table: LossTable, pooled: PairTables, nats: float
    ) -> list[tuple[Optimum, Share | None]]:
        """Posteriors to choose from, each with its weight under Occam's razor if it has one."""
        prior = self.prior_
        if self.objective in VOTE_BOUNDS:
            tables = pooled if self.objective == "c_bound" else table.tables
            return [(minimise_vote_bound(self.objective, tables, prior, nats), None)]
        if not isinstance(table, HeldOutLosses):
            return [(minimise_vote_bound("tandem", table.tables, prior, nats), None)]
        candidates: list[tuple[Optimum, Share | None]] = []
        if self.objective != "margin":
            subvotes = prior, best_subvote(table, prior, self.delta)
            candidates += [(Optimum(vote), subvote_ledger(vote, prior)) for vote in subvotes]
        if self.objective != "occam":
            tandem = minimise_vote_bound("tandem", table.tables, prior, nats)
            margins = [
                minimise_margin_bound(table, prior, w, self.delta) for w in (prior, tandem.weights)
            ]
            candidates += [(tandem, None), (min(margins, key=lambda found: found.value), None)]
        return candidates

    def _claims(
        self,
        table: LossTable,
        pooled: PairTables,
        candidates: Sequence[tuple[Optimum, Share | None]],
    ) -> tuple[list[dict[str, Claim]], list[Any]]:
        """For each candidate: every claim that applies, and its errors where those are known."""
        posteriors = np.array([optimum.weights for optimum, _ in candidates])
        kls, all_claims = divergence(posteriors, self.prior_), []
        for weights, kl in zip(posteriors, kls, strict=True):
            claims = vote_claims(table.tables.at(weights), {"kl": kl})
            all_claims.append(claims | {"c_bound": c_bound_claim(pooled.at(weights), {"kl": kl})})
        if not isinstance(table, HeldOutLosses) or table.units.n == 0:
            return all_claims, [None] * len(candidates)
        units, (wrong_weights, errs) = table.units, table.outcomes(posteriors)
        for i, (claims, (_, line)) in enumerate(zip(all_claims, candidates, strict=True)):
            claims["margin"] = margin_claim(
                wrong_weights[i], units.weights, kls[i], units.n, self.delta
            )
            if line is not None:
                tested = holdout_claim(units.mean(errs[i]), units.n, grouped=self._grouped_)
                claims["occam"] = tested.paying(line)
        return all_claims, errs.sum(axis=1).tolist()

    def _reported(self, claims: dict[str, Claim], bound: str) -> Claim:
        return reported_claim(claims, bound, self._shares_, self.delta)


def _check_same_source(labelled: Moments, unlabelled: Moments) -> None:
    """Rows from elsewhere inflate the disagreement, which would make the C-bound too small."""
    radius = _MISMATCH_NATS / max(labelled.n_pairs, 1)
    least = kl_lower(unlabelled.disagreement, _MISMATCH_NATS / unlabelled.n)
    if labelled.n_pairs and least > kl_upper(labelled.disagreement, radius):
        raise ValueError(
            f"X_unlabeled does not come from X's distribution: the voters disagree on "
            f"{unlabelled.disagreement:.0%} of it and on {labelled.disagreement:.0%} of X. Leave "
            "it out, or if it missed a pipeline's steps, use CertifiedPipeline."
        )
