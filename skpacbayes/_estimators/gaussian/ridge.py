"""Ridge regression as a bound minimiser."""

from typing import Any

import numpy as np
from sklearn.base import RegressorMixin

from skpacbayes._certificate import Quantity
from skpacbayes._certificate.facts import clipped_error
from skpacbayes._data.labels import as_column
from skpacbayes._data.parameters import check_number, check_option, is_auto
from skpacbayes._data.split import PriorNeed, Split, rows_for_summaries
from skpacbayes._data.tables import Array, GivenTable, Table, is_mostly_zero
from skpacbayes._estimators.base import Fit
from skpacbayes._estimators.parallel import progress
from skpacbayes._guards.reproduction import sample_of
from .kernel_base import KernelEstimator
from .ridge_path import ridge, validated_ridge
from .ridge_solver import RidgeSolution, best_shift

_POWERS = {"absolute": 1, "squared": 2}
_CLIP_IN_DEVIATIONS = 3
_RADIUS_SLACK = 1.25


class PACBayesRidge(RegressorMixin, KernelEstimator):
    """Linear or kernel ridge regression, with a certificate on its clipped error.

    It certifies the mean of ``min(abs(y − prediction), clip)``, or of its square, in y's units.
    No bound on the unclipped error is possible without assumptions on its tails.

    Parameters
    ----------
    alpha : float or "auto", default="auto"
        A number gives scikit-learn's ``Ridge(alpha)`` on the features of all rows. "auto" takes
        the ridge solution around the prior's centre with the smallest certificate, which can be
        that centre itself.
    kernel, gamma, degree, coef0, n_components, standardize
        As in `CatoniSVC`.
    loss : {"absolute", "squared"}, default="absolute"
        The error that is certified.
    clip : float or "auto", default="auto"
        The largest residual that counts in full, fixed without the bound rows. "auto" is three
        standard deviations of y on the prior rows. A smaller clip gives a tighter certificate.
    prior : {"learned", "zero"}, default="learned"
        The centre is ridge regression on the prior rows, or just their mean.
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
    bound_ : float
        The mean clipped loss of `predict` is at most this, with probability 1 − δ.
    certificate_ : Certificate
        The same, with its theorem, numbers and assumptions.
    certificates_ : dict of Certificate
        "gibbs"; "mean", the PAC-Bayes bound on `predict`; and "occam" if the fit stayed at a
        learned centre. Each holds at δ alone.
    clip_ : float
        The clip that was used.
    coef_, intercept_
        For a linear model, the weights in the input's units.
    posterior_, prior_ : ndarray
        The Gaussians' means, with the intercept last.
    kl_ : float
        KL(posterior‖prior).
    prior_rows_ : ndarray of bool
        The rows that were set aside for the prior.
    n_iter_ : int
        The number of posteriors that were compared.

    Examples
    --------
    >>> from sklearn.datasets import load_diabetes
    >>> model = PACBayesRidge(random_state=0).fit(*load_diabetes(return_X_y=True))
    >>> model.bound_ < model.clip_ / 3
    True
    """

    def __init__(
        self,
        alpha: float | str = "auto",
        *,
        kernel: str = "linear",
        gamma: float | str = "scale",
        degree: int = 3,
        coef0: float = 1.0,
        n_components: int = 1000,
        standardize: bool = True,
        loss: str = "absolute",
        clip: float | str = "auto",
        prior: str = "learned",
        delta: float = 0.05,
        prior_size: float | str = "auto",
        random_state: Any = None,
        verbose: int = 0,
    ) -> None:
        self.alpha = alpha
        self.kernel = kernel
        self.gamma = gamma
        self.degree = degree
        self.coef0 = coef0
        self.n_components = n_components
        self.standardize = standardize
        self.loss = loss
        self.clip = clip
        self.prior = prior
        self.delta = delta
        self.prior_size = prior_size
        self.random_state = random_state
        self.verbose = verbose

    def predict(self, X: GivenTable) -> Array:
        """The prediction of the posterior's mean, for each row of X."""
        return self._scores_and_norms(self._check_X(X))[0][:, 0]

    def _certified_loss(self) -> tuple[Any, ...]:
        return self.loss, self.clip

    def _prior_need(self) -> PriorNeed:
        need = super()._prior_need()
        if need.purpose:
            return need
        return PriorNeed("to fix the scales of φ and y", rows_for_summaries)

    def _fit(self, X: GivenTable, y: Any, prior_rows: Any, groups: Any) -> Fit:
        check_option("prior", self.prior, ("learned", "zero"))
        self._power_ = _POWERS[check_option("loss", self.loss, _POWERS)]
        for name in ("alpha", "clip"):
            if not is_auto(getattr(self, name)):
                check_number(name, getattr(self, name))
        X = self._check_X(X, reset=True)
        targets = as_column(y, "y", X.shape[0])
        if targets.dtype.kind not in "biuf":
            raise ValueError("y must hold numbers. For labels, use a classifier such as CatoniSVC.")
        targets = targets.astype(float)
        split, rng = self._split(X, prior_rows, groups)
        with progress(self.verbose, "Prior, posterior, certificate", 3) as advance:
            centre = self._fit_prior(X, targets, self._fit_features(X, split, rng))
            advance(1)
            may_keep = self.prior == "learned" and is_auto(self.alpha)
            start = RidgeSolution.at_centre(
                self.clip_, self._power_, self._radius_, float(self.delta), may_keep_centre=may_keep
            )
            weights = self._solve(X, targets, split, centre, start, rng)
            advance(1)
            self._weights_ = weights
            self._set_coefficients(weights)
            if self.kernel == "linear":
                self.coef_, self.intercept_ = self.coef_[0], self.intercept_[0]
            self.posterior_, self.prior_ = weights[:, 0], centre[:, 0]
            rows = self._score_bound_rows(X, targets, split)
            advance(1)
        return Fit(
            start.moved_by(weights - centre), rows, rows.scores[sample_of(len(rows.labels)), 0]
        )

    def _fit_prior(self, X: Table, targets: Array, prior: Array) -> Array:
        """Fix the clip and the radius on these rows. Returns the prior's mean, (n_weights, 1)."""
        features, own = self._features_.of_rows(X, prior), targets[prior]
        self._radius_ = _RADIUS_SLACK * features.norms.max()
        size = _size_of(own)
        spread = _CLIP_IN_DEVIATIONS * (own / size).std() * size
        self.clip_ = float((spread or 1.0) if is_auto(self.clip) else self.clip)
        if not 1e-300 ** (1 / self._power_) < self.clip_ < 1e300 ** (1 / self._power_):
            raise ValueError(
                f"A {self.loss} error of {self.clip_:.3g} is beyond floating point. Rescale y."
            )
        if self.prior == "learned":
            is_thin = self.kernel == "linear" and is_mostly_zero(X[prior])
            return size * features.expanded(
                validated_ridge(features.compact(), own / size, is_thin=is_thin)
            )
        return np.append(np.zeros(features.width - 1), own.mean())[:, None]

    def _solve(
        self,
        X: Table,
        targets: Array,
        split: Split,
        centre: Array,
        start: RidgeSolution,
        rng: np.random.Generator,
    ) -> Array:
        """The posterior's mean, shaped like `centre`."""
        if not is_auto(self.alpha):
            features = self._features_.of_rows(X, np.arange(len(targets)))
            size, self.n_iter_ = _size_of(targets), 1
            return size * features.expanded(
                ridge(features.compact(), targets / size, float(self.alpha))
            )
        rows = np.sort(rng.permutation(split.bound)[: self._features_.row_limit])
        features, units = self._features_.of_rows(X, rows), split.units.subset(rows)
        residuals = targets[rows] - features.times(centre)[:, 0]
        shift, self.n_iter_ = best_shift(
            start, features.compact(), residuals, units, split.bound_units.n
        )
        return centre + features.expanded(shift)

    def _publish(self, fit: Fit) -> None:
        super()._publish(fit)
        self.kl_ = float(self.certificates_["mean"].inputs["kl"])

    def _quantity(self, claim_name: str) -> Quantity:
        return clipped_error(self.loss, self.clip_)

    def _predictor(self, claim_name: str) -> str:
        if claim_name == "gibbs":
            return "the Gibbs regressor, which draws new weights from the posterior for each row"
        return super()._predictor(claim_name)


def _size_of(targets: Array) -> float:
    """A power of two near the largest target. Dividing by it is exact and keeps squares finite."""
    return float(np.ldexp(0.5, np.frexp(np.abs(targets).max())[1]))
