"""Boosting that the certificate stops."""

import math
from collections.abc import Iterator
from itertools import islice
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator, clone
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.exceptions import ConvergenceWarning

from .._accounting.claim import Share, share, total_nats
from .._accounting.gaussian import SHARP, scale_share
from .._boosting.centre import BoostedCentre
from .._boosting.greedy import GreedyRun
from .._boosting.pool import Pool, TreeSign, answers, make_rules, sign_features, sign_norm
from .._boosting.settings import (
    check_booster,
    declared_categories,
    l2_penalty,
    monotonic_directions,
)
from .._data.categories import CategoryCodes, warn_of_numbers_as_text
from .._data.labels import check_labels, row_weights
from .._data.split import PriorNeed, Split, draw_seed, rows_for_a_model, rows_for_summaries
from .._data.tables import Array, Table, as_numbers, is_frame, take_rows
from .._numerics.tails import chernoff, invert_binomial
from .._parallel import progress
from .._parameters import check_count, check_option
from .._posterior.gaussian import Candidate, GaussianBound
from .._statistics.margins import MarginProblem, score_width, winners
from .._warn import warn
from .base_gaussian import GaussianClassifier, Mean, Sample

_WHOLE_BOOSTER_SHARE = 0.95


class PBGreedyBoost(GaussianClassifier):
    """Adds the pooled stump or tree that most lowers loss + KL, until the certificate stops it.

    Histogram boosting on the prior rows gives the prior's centre and, with stumps, a pool of
    voters that answer ±1. Greedy rounds on the bound rows then build a sparse Gaussian posterior
    around that centre, and are kept only if they lower the certificate. NaN is accepted, and so
    are a DataFrame's categorical and text columns.

    Parameters
    ----------
    loss : {"probit", "exponential"}, default="probit"
        "probit" is the certificate's own loss. "exponential" is AdaBoost with a KL penalty.
    max_depth : int, default=None
        The depth of the trees. With ``prior="zero"``, 1 means that the pool holds only stumps.
    prior : {"learned", "zero"}, default="learned"
        Whether the prior is centred on the booster, or the greedy rounds do all the work.
    estimator : HistGradientBoostingClassifier, default=None
        The booster, searchable as ``estimator__...``. None means no early stopping, 30% of the
        features at each split and leaves of at least 5 rows, and an "auto" L2 penalty: 1 if
        ``learning_rate * n_classes`` is above 3, and otherwise 0. Its seed is replaced. Its class
        weights are keyed by label and rule out greedy rounds; its constraints bind those rounds.
    n_thresholds : int, default=16
        The most stumps in the pool for one feature.
    max_rounds : int, default=100
        The most greedy rounds.
    objective : str, default="auto"
        The certificate that the rounds minimise: "margin", "factor2", "tandem", "c_bound",
        "c_bound_joint", or "occam" for no rounds. "auto" is the better of "margin" and "occam".
    bound : str, default="auto"
        The bound that is reported, from the same names. It never changes `predict`.
    per_class : bool, default=False
        Whether to bound each class's error rate too.
    delta : float, default=0.05
        The probability with which a certificate may fail.
    prior_size : "auto", float or int, default="auto"
        The fraction or count of rows (or groups) that the prior and the pool may use.
    random_state : int, RandomState or None, default=None
        Seeds the split and the booster.
    verbose : int, default=0
        Whether to show a progress bar, which needs tqdm.

    Attributes
    ----------
    bound_, certificate_, certificates_, class_certificates_, prior_rows_
        As in `MajorityVoteClassifier`.
    voters_, voter_names_ : list
        What each accepted round added, such as ``radius > 15.1``. It answers 1 where that holds,
        and −1 elsewhere.
    posterior_, prior_ : ndarray of shape (1 or n_classes, n_rounds)
        The voters' mean weights, which add to the centre's scores; and zeros.
    kl_ : float
        KL(posterior‖prior).
    n_rounds_, n_iter_ : int
        The greedy rounds that were accepted, and those that were tried (at least 1).
    bound_path_, risk_path_ : ndarray
        For each stage of `staged_predict`: its bound, and the part of that which is empirical
        risk. The bounds hold together, and the last is `bound_`.

    Examples
    --------
    >>> from sklearn.datasets import load_breast_cancer
    >>> model = PBGreedyBoost(random_state=0).fit(*load_breast_cancer(return_X_y=True))
    >>> model.bound_ < 0.1
    True
    """

    def __init__(
        self,
        loss: str = "probit",
        *,
        max_depth: int | None = None,
        prior: str = "learned",
        estimator: HistGradientBoostingClassifier | None = None,
        n_thresholds: int = 16,
        max_rounds: int = 100,
        objective: str = "auto",
        bound: str = "auto",
        per_class: bool = False,
        delta: float = 0.05,
        prior_size: float | str = "auto",
        random_state: Any = None,
        verbose: int = 0,
    ) -> None:
        self.loss = loss
        self.max_depth = max_depth
        self.prior = prior
        self.estimator = estimator
        self.n_thresholds = n_thresholds
        self.max_rounds = max_rounds
        self.objective = objective
        self.bound = bound
        self.per_class = per_class
        self.delta = delta
        self.prior_size = prior_size
        self.random_state = random_state
        self.verbose = verbose

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags

    def staged_predict(self, X: Table) -> Iterator[Array]:
        """Yield predictions after each round of the prior's booster, then each greedy round.

        The booster is one stage unless Occam's bound, which covers its prefixes, is reported.
        """
        X = self._check_X(X)
        X = self._categories_(X, self)
        if self._booster_ is not None and self._centre_stages_:
            stages = islice(self._booster_.stages(X), self._first_stage_, self._centre_stages_)
            yield from (self.classes_[winners(scores)] for scores in stages)
        centre, signs = self._centre_and_signs(X)
        yield from (self.classes_[winners(_scores(centre, signs, each))] for each in self._rounds_)

    def _default_parts(self) -> dict[str, BaseEstimator]:
        # Sampling features averages as a forest does, which lets the leaves be small.
        settings = {"early_stopping": False, "max_features": 0.3, "min_samples_leaf": 5}
        return {"estimator": HistGradientBoostingClassifier(l2_regularization="auto", **settings)}

    def _is_scale_invariant(self) -> bool:
        categorical = self._part("estimator").categorical_features
        return categorical is None or isinstance(categorical, str)

    def _has_booster(self) -> bool:
        return self.prior == "learned" or self.max_depth != 1

    def _prior_need(self) -> PriorNeed:
        if self.prior == "learned":
            return PriorNeed("to learn the prior", rows_for_a_model)
        size = (lambda n: -(-n // 3)) if self._has_booster() else rows_for_summaries
        return PriorNeed("to build the pool of voters", size)

    def _convert(self, X: Table) -> Table:
        if is_frame(X):  # the prior rows decide which columns are categorical
            return X
        return as_numbers(X, self, allow_nan=True, allow_sparse=False)

    def _scores_and_norms(self, X: Table) -> tuple[Array, Array]:
        def scores(rows: Table) -> Array:
            return _scores(*self._centre_and_signs(self._categories_(rows, self)), self._mean_)

        row_bytes = 8 * (X.shape[1] + 4 * len(self.classes_)) + len(self.voters_)
        norms = np.full(X.shape[0], sign_norm(len(self.voters_)))
        return self._by_blocks(scores, X, row_bytes), norms

    def _centre_and_signs(self, X: Array) -> tuple[Array, Array]:
        centre, booster = np.zeros((len(X), score_width(len(self.classes_)))), self._booster_
        if booster is not None and self._centre_stages_:
            centre = booster.scores(X, self._centre_stages_)
        return centre, answers(self.voters_, X, () if booster is None else booster.stages(X))

    def _fit(self, X: Table, y: Any, prior_rows: Any, groups: Any) -> Array:
        self._check_options()
        bound = self._check_bounds()
        X = self._check_X(X, reset=True)
        given = check_labels(y, X.shape[0])
        labels = self._encode_labels(given, np.unique(given))
        split, rng = self._split(X, prior_rows, groups)
        with progress(self.verbose, "Boosting the prior, then greedy rounds", None) as advance:
            rules = self._fit_prior(take_rows(X, split.prior), labels[split.prior], draw_seed(rng))
            warn_of_numbers_as_text(X, self._categories_.categories)
            advance(1)
            X_bound = self._categories_(take_rows(X, split.bound), self)
            base, signs, stage_errors = self._read_booster(X_bound, labels[split.bound], split)
            self._mean_ = self._at_centre(base, len(stage_errors), len(stage_errors))
            stage_bounds = self._stage_bounds(stage_errors, base.n, self._shares_.get("occam", 1))
            to_beat = self._to_beat(base, bound, stage_bounds)
            booster = self._part("estimator")
            signs = signs if booster.monotonic_cst is None else []
            run = GreedyRun(base, Pool(X_bound, rules, signs), bound, self.loss, to_beat)
            # The rounds lower the plain error rate, which would undo class weights.
            is_fixed = self.objective == "occam" or booster.class_weight is not None
            self._rounds_ = run.run(0 if is_fixed else self.max_rounds, advance)
        return self._finish(run, stage_errors, stage_bounds)

    def _check_options(self) -> None:
        check_option("loss", self.loss, ("probit", "exponential"))
        check_option("prior", self.prior, ("learned", "zero"))
        check_count("n_thresholds", self.n_thresholds)
        check_count("max_rounds", self.max_rounds, minimum=int(self.prior == "zero"))
        if self.max_depth is not None:
            check_count("max_depth", self.max_depth)
        check_booster(self._part("estimator"), is_the_model=self.prior == "learned")

    def _fit_prior(self, X: Table, labels: Array, seed: int) -> list[Any]:
        """Everything that the prior rows fix. Returns the pool's stumps."""
        model, names, width = clone(self._part("estimator")), self._feature_names(), X.shape[1]
        limit = min(model.max_bins, 255) if self._has_booster() else self.n_thresholds
        self._categories_ = CategoryCodes(X, declared_categories(model, names, width), limit)
        X, categories = self._categories_(X, self), self._categories_.categories
        directions = monotonic_directions(model, names, width)
        self._booster_ = None
        if self._has_booster():
            weights = row_weights(model.class_weight, labels, self.classes_)
            model.set_params(
                random_state=seed,
                max_depth=self.max_depth or model.max_depth,
                categorical_features=[j for j, own in categories.items() if own] or None,
                monotonic_cst=directions,
                class_weight=None,
                l2_regularization=l2_penalty(model, len(self.classes_)),
            )
            self._booster_ = BoostedCentre(model, X, labels, len(self.classes_), weights)
            if weights is None and self._booster_.has_diverged(X, labels):
                warn(
                    "The booster has diverged: it fits its own training rows worse than a blind "
                    "guess. Raise estimator__l2_regularization, or lower estimator__learning_rate.",
                    ConvergenceWarning,
                )
        rules = make_rules(
            X, names or [f"x{j}" for j in range(width)], categories, self.n_thresholds
        )
        # A stump with a free weight could run against a constraint on its feature.
        return [own for own in rules if directions is None or not directions[own[0].feature]]

    def _read_booster(
        self, X: Array, labels: Array, split: Split
    ) -> tuple[MarginProblem, list[Array], Array]:
        """In one pass: the problem before any round, the trees' signs, and each prefix's error."""
        units, signs, errors = split.bound_units, [], []
        scores = zeros = np.zeros((len(X), score_width(len(self.classes_))))
        for stage in self._booster_.stages(X) if self._booster_ is not None else ():
            signs.append(stage > scores)
            errors.append(units.mean(winners(stage) != labels))
            scores = stage
        no_features = sign_features(np.empty((len(X), 0)))
        centre = scores if self.prior == "learned" else zeros
        problem = MarginProblem(no_features, np.ones(len(X)), labels, centre, units, units.n)
        return problem, signs[1:], np.array(errors)

    def _at_centre(self, base: MarginProblem, stages: int, total: int) -> Candidate:
        prefix = (_prefix_share(stages, total),) if self._can_keep_centre() else ()
        return Candidate(base.no_shift, SHARP, (*prefix, scale_share(SHARP)))

    def _stage_bounds(self, errors: Array, n: int, part: float) -> Array:
        """Occam's bound on each prefix of the booster, with this part of δ for all of them."""
        lines = [_prefix_share(stage + 1, len(errors)) for stage in range(len(errors))]
        nats = np.array([total_nats(self.delta * part, [line]) for line in lines])
        if self._grouped_:
            return chernoff(errors, n, nats)
        return invert_binomial((errors * n).round(), n, nats)

    def _to_beat(self, base: MarginProblem, bound: GaussianBound, stage_bounds: Array) -> float:
        if self.prior == "zero":
            return math.inf
        at_centre = bound.certified(base, self._mean_)[0].value
        return min(at_centre, stage_bounds.min()) if self._can_keep_centre() else at_centre

    def _finish(self, run: GreedyRun, stage_errors: Array, stage_bounds: Array) -> Array:
        base, support = run.base, run.support[: len(self._rounds_)]
        self.voters_ = [run.pool.voters[i] for i in support]
        self.voter_names_ = [str(voter) for voter in self.voters_]
        self.n_rounds_, self.n_iter_ = len(support), max(len(run.rounds), 1)
        self._centre_stages_ = len(stage_errors) if run.has_centre else 0
        centre, occam, at_centre = base.centre, None, self._mean_
        if self._rounds_:
            self._mean_ = self._rounds_[-1]
        elif self._can_keep_centre():
            # Among equals, such as vacuous bounds, the longest prefix wins.
            if self._part("estimator").class_weight is None:
                self._centre_stages_ -= int(stage_bounds[::-1].argmin())
            occam = (_prefix_share(self._centre_stages_, len(stage_errors)),)
            self._mean_ = at_centre = self._at_centre(base, self._centre_stages_, len(stage_errors))
            if self._centre_stages_ < len(stage_errors):
                centre = self._centre_and_signs(run.pool.X)[0]
        if not run.has_centre and not any(isinstance(voter, TreeSign) for voter in self.voters_):
            self._booster_ = None
        self.posterior_, self.prior_ = self._mean_.shift.T, np.zeros_like(self._mean_.shift.T)
        signs = run.problem(support).features.matrix

        def evidence(posterior: Candidate) -> tuple[Mean, Sample]:
            scores = _scores(centre, signs, posterior)
            norms = sign_norm(len(posterior.shift)) * base.norms
            mean = Mean(posterior, float(np.sum(posterior.shift**2) / 2), occam)
            return mean, Sample(scores, norms, base.labels, base.units)

        counted = self._certify(*evidence(self._mean_))
        shows_prefixes = self._can_keep_centre() and self.bound in ("auto", "occam")
        shows_centre = run.has_centre and not (shows_prefixes and self._rounds_)
        later = [at_centre] * shows_centre + self._rounds_
        claims = [self._reported(self._claims(*evidence(posterior))) for posterior in later]
        shown = slice((self._centre_stages_ - shows_centre) * shows_prefixes)
        if self.bound == "occam":
            stage_bounds = self._stage_bounds(stage_errors, base.n, 1.0)
        self._first_stage_ = 0 if shows_prefixes else max(self._centre_stages_ - 1, 0)
        self.bound_path_ = np.append(stage_bounds[shown], [c.value(self.delta) for c in claims])
        self.risk_path_ = np.append(stage_errors[shown], [c.empirical_value() for c in claims])
        return counted


def _prefix_share(stages: int, total: int) -> Share:
    if stages == total:
        return share(_WHOLE_BOOSTER_SHARE, "the whole booster rather than a prefix of it")
    return share(
        (1 - _WHOLE_BOOSTER_SHARE) / (total - 1), f"stopping the booster at round {stages}"
    )


def _scores(centre: Array, signs: Array, mean: Candidate) -> Array:
    """A mean from an earlier round uses the first of the voters only."""
    count = len(mean.shift)
    return mean.scale * sign_norm(count) * centre + sign_features(signs[:, :count]).times(
        mean.shift
    )
