"""The support vector machine that Catoni's bound gives."""

from typing import Any

import numpy as np

from .._accounting.claim import holdout_claim, total_nats
from .._accounting.gaussian import SHARP, scale_share
from .._data.labels import check_labels
from .._data.split import Split
from .._data.tables import Array, Table, row_blocks
from .._data.units import Units
from .._parallel import progress
from .._parameters import check_number, check_option, is_auto
from .._posterior.centre import learn_centre
from .._posterior.gaussian import (
    Candidate,
    GaussianBound,
    calibrated_scale,
    convex_start,
    minimise_penalised,
    probit,
    walk_scales,
)
from .._statistics.margins import MarginProblem, score_width, winners
from .._theorems.localised import expectation_kl, mean_uncertainty
from .base_gaussian import GaussianClassifier, Mean, Sample
from .base_kernel import KernelEstimator


class CatoniSVC(KernelEstimator, GaussianClassifier):
    """Minimises C Σᵢ Φ(−mᵢ) + ‖w − w₀‖²/2: an SVM with a sigmoid loss in place of the hinge.

    That is Catoni's bound for the posterior N(w, I) and the prior N(w₀, I). The sum is over the
    bound rows, and mᵢ = yᵢ w·φ(xᵢ)/‖φ(xᵢ)‖, where φ ends in a constant 1. More than two classes
    share one posterior.

    Parameters
    ----------
    C : float or "auto", default="auto"
        A number gives that objective's minimiser, reached from its convex relative. "auto"
        minimises the certificate, and stays at a learned prior's own model where moving costs
        more than it gains.
    kernel : {"linear", "rbf", "poly"}, default="linear"
        A kernel is computed against landmarks among the prior rows. Sparse input stays sparse
        with "linear", or with ``standardize=False``.
    gamma : float or "scale", default="scale"
        The kernel's width, on the standardised features. "scale" is 1/(n_features·variance).
    degree : int, default=3
        The degree of "poly".
    coef0 : float, default=1.0
        The constant term of "poly".
    n_components : int, default=1000
        The most landmarks.
    prior : {"learned", "zero", "expectation"}, default="learned"
        w₀ is a multiple of logistic regression on the prior rows; or 0; or, for two classes, a
        multiple of the unknown mean of y·φ/‖φ‖.
    standardize : bool, default=True
        Whether to standardise each feature on the prior rows. A feature that is constant there
        is ignored, and one that is rarely off its usual value, like a rare word, is damped.
    objective : str, default="auto"
        The certificate that the fit minimises: "margin", "factor2", "tandem", "c_bound",
        "c_bound_joint", or "occam" for the prior's own model. "auto" is the better of "margin"
        and "occam". With a fixed C it only picks the prior's scale.
    bound : str, default="auto"
        The bound that is reported, from the same names. It never changes `predict`.
    per_class : bool, default=False
        Whether to bound each class's error rate too.
    delta : float, default=0.05
        The probability with which a certificate may fail.
    prior_size : "auto", float or int, default="auto"
        The fraction or count of rows (or groups) that the prior may use.
    random_state : int, RandomState or None, default=None
        Seeds the split and the landmarks.
    verbose : int, default=0
        Whether to show a progress bar, which needs tqdm.

    Attributes
    ----------
    bound_, certificate_, certificates_, class_certificates_, prior_rows_, n_iter_
        As in `MajorityVoteClassifier`.
    coef_, intercept_ : ndarray
        For a linear model, the weights in the input's units, shaped as in `LinearSVC`.
    posterior_, prior_ : ndarray of shape (1 or n_classes, n_weights)
        w and w₀, with the intercept last. An expectation prior is unknown, and None.
    kl_ : float
        The KL term that was charged.

    Examples
    --------
    >>> from sklearn.datasets import load_breast_cancer
    >>> model = CatoniSVC(random_state=0).fit(*load_breast_cancer(return_X_y=True))
    >>> model.bound_ < 0.08
    True
    """

    def __init__(
        self,
        C: float | str = "auto",
        *,
        kernel: str = "linear",
        gamma: float | str = "scale",
        degree: int = 3,
        coef0: float = 1.0,
        n_components: int = 1000,
        prior: str = "learned",
        standardize: bool = True,
        objective: str = "auto",
        bound: str = "auto",
        per_class: bool = False,
        delta: float = 0.05,
        prior_size: float | str = "auto",
        random_state: Any = None,
        verbose: int = 0,
    ) -> None:
        self.C = C
        self.kernel = kernel
        self.gamma = gamma
        self.degree = degree
        self.coef0 = coef0
        self.n_components = n_components
        self.prior = prior
        self.standardize = standardize
        self.objective = objective
        self.bound = bound
        self.per_class = per_class
        self.delta = delta
        self.prior_size = prior_size
        self.random_state = random_state
        self.verbose = verbose

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_class = self.prior != "expectation"
        return tags

    def _can_keep_centre(self) -> bool:
        return super()._can_keep_centre() and is_auto(self.C)

    def _transduction_obstacle(self) -> str | None:
        if self.prior_ is None:
            return "an expectation prior is defined by a distribution, not by a fixed set of rows"
        return super()._transduction_obstacle()

    def _fit(self, X: Table, y: Any, prior_rows: Any, groups: Any) -> Array:
        check_option("prior", self.prior, ("learned", "zero", "expectation"))
        if not is_auto(self.C):
            check_number("C", self.C)
        bound = self._check_bounds()
        X = self._check_X(X, reset=True)
        given = check_labels(y, X.shape[0])
        labels = self._encode_labels(given, np.unique(given))
        if self.prior == "expectation" and len(self.classes_) > 2:
            raise ValueError(
                "Only binary classification is supported. prior='expectation' is built on the mean "
                "of y·φ, which needs two classes; use prior='learned'."
            )
        split, rng = self._split(X, prior_rows, groups)
        with progress(self.verbose, "Prior, posterior, certificate", 3) as advance:
            centre, error = self._centre(X, labels, split, self._fit_features(X, split, rng))
            advance(1)
            problem = self._problem(X, labels, split, centre, error, rng)
            posterior = self._posterior(problem, bound)
            advance(1)
            counted = self._finish(X, labels, split, centre, posterior)
            advance(1)
        return counted

    def _centre(self, X: Table, labels: Array, split: Split, prior: Array) -> tuple[Array, float]:
        """The prior's centre at scale 1, and how far off it can be if it is an estimate."""
        feature_map, width = self._features_, score_width(len(self.classes_))
        if self.prior == "learned":
            features = feature_map.of_rows(X, prior)
            units = Units.from_groups(split.units.of_row[prior], len(prior))
            typical_norm = np.sqrt(np.mean(features.norms**2))
            return typical_norm * learn_centre(features, labels[prior], units, width), 0.0
        centre = np.zeros((feature_map.width + 1, width))
        if self.prior == "zero":
            return centre, 0.0
        signed_weights = (2.0 * labels[split.bound] - 1) * split.bound_units.weights
        for block in row_blocks(len(split.bound), feature_map.row_bytes(X)):
            features = feature_map(X[split.bound[block]])
            centre += features.transposed_times((signed_weights[block] / features.norms)[:, None])
        nats = total_nats(self.delta / 2, [scale_share(0, has_sharp=False)])
        return centre, float(mean_uncertainty(split.bound_units.n, nats))

    def _problem(
        self,
        X: Table,
        labels: Array,
        split: Split,
        centre: Array,
        error: float,
        rng: np.random.Generator,
    ) -> MarginProblem:
        rows, limit = split.bound, self._features_.row_limit
        if is_auto(self.C) and len(rows) > limit:
            rows = np.sort(rng.choice(rows, limit, replace=False))
        features, units = self._features_.of_rows(X, rows), split.units.subset(rows)
        scores, n = features.times(centre), split.bound_units.n
        return MarginProblem(features, features.norms, labels[rows], scores, units, n, error)

    def _posterior(self, problem: MarginProblem, bound: GaussianBound) -> Candidate:
        has_sharp = self.prior == "learned" and is_auto(self.C)

        def fit(scale: float, shift: Array | None = None, stretch: float = 1.0) -> Candidate:
            start = Candidate(
                problem.no_shift,
                scale,
                () if self.prior == "zero" else (scale_share(scale, has_sharp=has_sharp),),
            )
            if not is_auto(self.C):
                start = convex_start(problem, start, 1.0, float(self.C))
                found = minimise_penalised(
                    problem, probit, float(self.C), scale, start.shift, 1e-14
                )
            elif shift is None:
                found = bound.minimise(problem, convex_start(problem, start, stretch))
            else:
                found = bound.minimise(problem, start._replace(shift=shift))
            return bound.certified(problem, found._replace(ledger=start.ledger))[0]

        if self.prior == "zero":
            return fit(0.0)
        if self.prior == "expectation":
            return walk_scales(fit, fit(2.0))
        at_centre = Candidate(problem.no_shift, SHARP, (scale_share(SHARP),))
        if self.objective == "occam":
            return at_centre
        # A poor centre is best mended near its own scale, and a good one far above it.
        calibrated = min(calibrated_scale(problem), 2.0)
        moved = min(fit(calibrated), fit(8 * calibrated or 2.0, None, 8.0), key=lambda c: c.value)
        if not is_auto(self.C):
            return walk_scales(fit, moved)
        stay = bound.certified(problem, at_centre)[0].value
        if self._can_keep_centre():
            error = problem.units.mean(winners(problem.centre) != problem.labels)
            tested = holdout_claim(error, problem.n, grouped=self._grouped_)
            stay = min(stay, tested.value(self.delta * self._shares_["occam"]))
        return walk_scales(fit, moved) if moved.value < stay else at_centre

    def _finish(
        self, X: Table, labels: Array, split: Split, centre: Array, posterior: Candidate
    ) -> Array:
        scale, distance = posterior.scale, float(np.linalg.norm(posterior.shift))
        self._set_weights(scale * centre + posterior.shift)
        self.posterior_, self.n_iter_ = self._weights_.T, posterior.n_iter
        self.prior_ = None if self.prior == "expectation" else scale * centre.T
        if self.prior == "expectation":
            n, nats = split.bound_units.n, total_nats(self.delta / 2, posterior.ledger)
            unknown = {
                "prior": "expectation",
                "prior_scale": scale,
                "prior_n": n,
                "distance": distance,
            }
            mean = Mean(posterior, float(expectation_kl(distance, scale, n, nats)), None, unknown)
        else:
            is_centre = scale == SHARP and self._can_keep_centre()
            mean = Mean(posterior, distance**2 / 2, () if is_centre else None)
        scores, norms = self._scores_and_norms(X, split.bound)
        return self._certify(mean, Sample(scores, norms, labels[split.bound], split.bound_units))
