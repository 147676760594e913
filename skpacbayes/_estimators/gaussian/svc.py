"""The support vector machine that Catoni's bound gives."""

from typing import Any

import numpy as np

from skpacbayes._data.limits import WEIGHTS
from skpacbayes._data.parameters import check_number, check_option, is_auto
from skpacbayes._data.split import Split
from skpacbayes._data.tables import Array, GivenTable, Table
from skpacbayes._estimators.base import Fit
from skpacbayes._estimators.parallel import progress
from skpacbayes._theory.shares import SHARP
from skpacbayes._theory.theorems import VoteBound
from .base import GaussianClassifier
from .features import Features
from .kernel_base import KernelEstimator
from .margins import MarginProblem, score_width
from .solution import GaussianGoal
from .svc_solver import SVCSolver, estimated_centre, learned_centre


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
    objective : str or VoteBound, default="auto"
        The certificate that the fit minimises: "margin", "factor2", "tandem", "c_bound",
        "c_bound_joint", or "occam" for the prior's own model. "auto" is the better of "margin"
        and "occam". With a fixed C it only picks the prior's scale.
    bound : str or VoteBound, default="auto"
        The bound that is reported, from the same names. It never changes `predict`.
    class_weight : dict or "balanced", default=None
        Weights on the classes' losses, as in scikit-learn. They shape the model, and `bound_` still
        covers the plain error rate. With a learned prior, "auto" then keeps the prior's model.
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
        For a linear model, the log-odds' weights in the input's units, shaped as in `LinearSVC`.
    posterior_, prior_ : ndarray of shape (1 or n_classes, n_weights)
        w and w₀, with the intercept last. An expectation prior is unknown, and None.
    log_odds_scale_ : float
        `decision_function` is the score of the posterior's mean times this.
    kl_ : float
        The KL term that ``certificates_["gibbs"]`` was charged. With an expectation prior it is a
        bound, and is larger for a certificate that gets less of δ.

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
        objective: str | VoteBound = "auto",
        bound: str | VoteBound = "auto",
        per_class: bool = False,
        delta: float = 0.05,
        prior_size: float | str = "auto",
        random_state: Any = None,
        verbose: int = 0,
        class_weight: Any = None,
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
        self.class_weight = class_weight

    def _if_many_classes(self) -> str | None:
        advice = "prior='expectation' is built on the mean of y·φ. Use prior='learned'."
        return advice if self.prior == "expectation" else None

    def _fit(self, X: GivenTable, y: Any, prior_rows: Any, groups: Any) -> Fit:
        check_option("prior", self.prior, ("learned", "zero", "expectation"))
        C = None if is_auto(self.C) else check_number("C", self.C)
        goal = GaussianGoal.of(self, has_own_model=self.prior == "learned" and C is None)
        X, labels, split, rng = self._prepare(X, y, prior_rows, groups)
        goal.check_classes(len(self.classes_))
        with progress(self.verbose, "Prior, posterior, certificate", 3) as advance:
            centre, multiple = self._centre(X, labels, split, self._fit_features(X, split, rng))
            advance(1)
            problem, features = self._problem(X, labels, split, centre, rng)
            posterior, solution = SVCSolver(goal, self.prior, C).solve(problem)
            advance(1)
            centre *= posterior.scale
            self._weights_ = features.expanded(posterior.shift) + centre
            is_centre = posterior.scale == SHARP
            self.log_odds_scale_ = (
                1 / (SHARP * multiple) if is_centre else self._calibrate(X, labels, split)
            )
            self._set_coefficients(self.log_odds_scale_ * self._weights_)
            self.posterior_, self.n_iter_ = self._weights_.T, posterior.n_iter
            self.prior_ = None if self.prior == "expectation" else centre.T
            fit = self._as_fit(solution, self._score_bound_rows(X, labels, split))
            advance(1)
        return fit

    def _centre(self, X: Table, labels: Array, split: Split, prior: Array) -> tuple[Array, float]:
        """The prior's mean at scale 1, (n_weights, n_scores), and what multiple of log-odds it is.

        `prior` lists the rows to fit on.
        """
        width = score_width(len(self.classes_))
        WEIGHTS.check(self._features_.width * width, "Hash to fewer features, or use a kernel.")
        if self.prior == "learned":
            weights = self._row_weights(labels[prior])
            return learned_centre(self._features_, X, labels, split, prior, width, weights)
        if self.prior == "zero":
            return np.zeros((self._features_.width + 1, width)), 1.0
        return estimated_centre(self._features_, X, labels, split), 1.0

    def _problem(
        self, X: Table, labels: Array, split: Split, centre: Array, rng: np.random.Generator
    ) -> tuple[MarginProblem, Features]:
        """The bound rows, or as many as a search needs, on the columns that they use and on all."""
        rows, limit = split.bound, self._features_.row_limit
        if is_auto(self.C) and len(rows) > limit:
            rows = np.sort(rng.choice(rows, limit, replace=False))
        features, units = self._features_.of_rows(X, rows), split.units.subset(rows)
        scores, n = features.times(centre), split.bound_units.n
        problem = MarginProblem(features.compact(), features.norms, labels[rows], scores, units, n)
        return problem.weighted(self._row_weights(labels[rows])), features
