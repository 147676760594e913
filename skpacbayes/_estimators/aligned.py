"""The vote with an aligned posterior: MinCq."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from .._accounting.claim import Claim, claim
from .._accounting.vote import c_bound_claim, doubled, reported_claim
from .._data.tables import Array, Table, take_rows
from .._numerics.domains import level
from .._parameters import check_number, check_option, is_auto
from .._posterior.aligned import min_cq
from .._posterior.gibbs import check_prior_weights
from .._statistics.losses import PairTables
from .._statistics.moments import Moments
from ..voters import VoterSet
from ..voters._base import Task
from .base_voting import VotingEstimator

_SHARES = {"factor2": 0.8, "c_bound": 0.2}
_MARGINS_TRIED = (0.99, 0.95, 0.9, 0.8, 0.6, 0.3)  # as parts of the largest mean margin


class AlignedVoteClassifier(VotingEstimator):
    """MinCq: a two-class vote whose certificates have no KL term.

    Each voter hᵢ comes with its complement, and the two keep their prior weight between them. The
    vote f = Σ wᵢhᵢ minimises the mean of f² subject to the mean of y·f being `mean_margin`.

    Parameters
    ----------
    voters : VoterSet, default=None
        None means ``Bagged()``.
    mean_margin : float or "auto", default="auto"
        "auto" takes the value with the smallest certificate, at no cost in δ. A small value, such
        as 0.01, lets weak voters like stumps vote well but makes the certificate vacuous.
    prior : "uniform" or array-like, default="uniform"
        One weight for each voter of the set, shared with its complement.
    bound : {"auto", "factor2", "c_bound"}, default="auto"
        The bound that is reported. It never changes `predict`.
    per_class : bool, default=False
        Whether to bound each class's error rate too.
    delta : float, default=0.05
        The probability with which a certificate may fail.
    prior_size : "auto", float or int, default="auto"
        The fraction or count of rows (or groups) that the voters may use.
    n_jobs : int, default=None
        The number of joblib workers. It never changes the result.
    random_state : int, RandomState or None, default=None
        Seeds the split and the voters.
    verbose : int, default=0
        Whether to show a progress bar, which needs tqdm.

    Attributes
    ----------
    bound_, certificate_, certificates_, class_certificates_, prior_rows_, n_iter_
        As in `MajorityVoteClassifier`.
    voters_, voter_names_ : list
        The voters, each followed by its complement, and a name for each.
    posterior_, prior_ : ndarray
        Their weights.
    kl_ : float
        The KL term that was charged: 0.
    mean_margin_ : float
        The mean margin on the bound rows.

    Examples
    --------
    >>> from sklearn.datasets import load_breast_cancer
    >>> model = AlignedVoteClassifier(random_state=0).fit(*load_breast_cancer(return_X_y=True))
    >>> model.kl_, model.bound_ < 0.35
    (0.0, True)
    """

    def __init__(
        self,
        voters: VoterSet | None = None,
        *,
        mean_margin: float | str = "auto",
        prior: Any = "uniform",
        bound: str = "auto",
        per_class: bool = False,
        delta: float = 0.05,
        prior_size: float | str = "auto",
        n_jobs: int | None = None,
        random_state: Any = None,
        verbose: int = 0,
    ) -> None:
        self.voters = voters
        self.mean_margin = mean_margin
        self.prior = prior
        self.bound = bound
        self.per_class = per_class
        self.delta = delta
        self.prior_size = prior_size
        self.n_jobs = n_jobs
        self.random_state = random_state
        self.verbose = verbose

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_class = False
        return tags

    def decision_function(self, X: Table) -> Array:
        """The vote f in [−1, 1] for each row of X, positive for the second of `classes_`."""
        return self._decide(self._check_X(X))

    def predict(self, X: Table) -> Array:
        """The class with the most weight, for each row of X."""
        is_second = self.decision_function(X) > 0
        return self.classes_[is_second.astype(int)]

    def _decide(self, X: Table) -> Array:
        return (self._tally(X, self._signed_weights_) @ [-1, 1]).round(12)

    def _distribution(self, X: Table) -> Array:
        return np.clip((1 + np.outer(self._decide(X), [-1, 1])) / 2, 0, 1)

    def _fit(self, X: Table, y: Any, prior_rows: Any, groups: Any) -> Array:
        self._check_options()
        task = self._prepare(X, y, prior_rows, groups)
        if len(self.classes_) > 2:
            raise ValueError(
                f"Only binary classification is supported. y has {len(self.classes_)} classes, and "
                "alignment needs two: use MajorityVoteClassifier, PBGreedyBoost or CatoniSVC."
            )
        self._committee_, table = self._voter_set()._assemble_and_score(task)
        # The positions in the committee of one voter from each pair.
        firsts = np.arange(0, table.n_voters, 1 + self._committee_.has_complements)
        self._pair_up(check_prior_weights(self.prior, table.n_voters))
        box = self.prior_[::2] + self.prior_[1::2]

        problem = _Margins.of(table.tables, firsts)
        weights = self._solve(problem, box)
        self._signed_weights_ = np.bincount(firsts, weights, table.n_voters)
        self.posterior_ = np.column_stack([box + weights, box - weights]).ravel() / 2
        self.mean_margin_, self.kl_, self._shares_ = float(problem.means @ weights), 0.0, _SHARES
        self._errors_ = None if self._out_of_bag_ else self._count_errors(task)

        claims, remedy = problem.claims(weights), self._remedy()
        if not is_auto(self.mean_margin):
            remedy = "A small mean_margin leaves the Gibbs risk near 1/2; use mean_margin='auto'."
        statement = self._statement(self._predictor("vote"))
        self._publish(self._reported(claims, self.bound), claims, statement, remedy)

        def claim_on(rows: Array) -> Claim:
            part = _Margins.of(table.subset(rows).tables, firsts)
            return self._reported(part.claims(weights), self.bound)

        self._publish_classes(table.labels, claim_on)
        counted = self._counted_tally(task, table, self._signed_weights_) @ [-1, 1]
        return self.classes_[(counted.round(12) > 0).astype(int)]

    def _check_options(self) -> None:
        check_option("bound", self.bound, ("auto", *_SHARES))
        if not is_auto(self.mean_margin):
            check_number("mean_margin", self.mean_margin, level)
        if isinstance(self.prior, str) and self.prior != "uniform":
            raise ValueError(
                f"prior must be 'uniform' or an array of weights; got {self.prior!r}. An aligned "
                "posterior pays no KL term for a localised prior to lower."
            )

    def _pair_up(self, prior: Array) -> None:
        committee = self._committee_
        self.voters_, self.voter_names_, self.prior_ = committee.voters, committee.names, prior
        if not committee.has_complements:
            self.voters_ = [
                each for v in committee.voters for each in (v, Complement(v, self.classes_))
            ]
            self.voter_names_ = [each for name in committee.names for each in (name, f"not {name}")]
            self.prior_ = prior.repeat(2) / 2

    def _solve(self, problem: "_Margins", box: Array) -> Array:
        extreme = np.where(problem.means < 0, -box, box)
        largest, self.n_iter_ = float(problem.means @ extreme), 1
        if not is_auto(self.mean_margin):
            if float(self.mean_margin) > largest:
                raise ValueError(
                    f"mean_margin={self.mean_margin} is out of reach: these voters attain at most "
                    f"{largest:.4g}. Lower it, or use 'auto'."
                )
            weights, self.n_iter_ = min_cq(
                problem.products, problem.means, box, float(self.mean_margin)
            )
            return weights
        candidates = [extreme]
        for part in _MARGINS_TRIED if largest > 0 else ():
            weights, steps = min_cq(problem.products, problem.means, box, part * largest, 1e-6)
            candidates.append(weights)
            self.n_iter_ += steps
        return min(
            candidates, key=lambda w: self._reported(problem.claims(w), "auto").value(self.delta)
        )

    def _count_errors(self, task: Task) -> int:
        rows = task.split.bound
        return int(np.sum((self._decide(take_rows(task.X, rows)) > 0) != task.labels[rows]))

    def _reported(self, claims: dict[str, Claim], bound: str) -> Claim:
        return reported_claim(claims, bound, _SHARES, self.delta)


@dataclass(frozen=True)
class _Margins:
    """Each voter's mean of y·h, and each pair's mean of h·h′."""

    means: Array
    products: Array
    n: int
    n_pairs: int

    @classmethod
    def of(cls, tables: PairTables, voters: Array) -> "_Margins":
        products = 1 - 2 * tables.disagreements[np.ix_(voters, voters)]
        return cls(1 - 2 * tables.risks[voters], products, tables.n, tables.n_pairs)

    def claims(self, weights: Array) -> dict[str, Claim]:
        first, second = self.means @ weights, weights @ self.products @ weights
        risk, disagreement = np.clip([(1 - first) / 2, (1 - second) / 2], 0, 1)
        moments = Moments(risk, np.nan, disagreement, self.n, self.n_pairs, self.n_pairs)
        gibbs = claim("aligned", risk=risk, n=self.n)
        # KL drops out only of divergences that treat a voter and its complement alike.
        c_bound = c_bound_claim(moments, {"kl": 0.0}, "seeger")
        return {"gibbs": gibbs, "factor2": doubled(gibbs), "c_bound": c_bound}


@dataclass(frozen=True, eq=False)
class Complement:
    """Answers with the other class. The voter of a precomputed table is a column number."""

    voter: Any
    classes: Array

    def predict(self, X: Table) -> Array:
        votes = (
            np.asarray(X)[:, self.voter] if isinstance(self.voter, int) else self.voter.predict(X)
        )
        return self.classes[(votes == self.classes[0]).astype(int)]
