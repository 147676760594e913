"""Ridge regression as a bound minimiser."""

from typing import Any

import numpy as np
from sklearn.base import RegressorMixin

from .._accounting.claim import Claim, best_of, claim, one_of
from .._accounting.vote import INEQUALITY, reported_claim
from .._certificate import Statement
from .._data.labels import as_column
from .._data.reproduction import sample_of
from .._data.split import PriorNeed, Split, rows_for_summaries
from .._data.tables import Array, Table, is_mostly_zero
from .._data.units import Units
from .._parallel import progress
from .._parameters import check_number, check_option, is_auto
from .._posterior.ridge import ridge, shifts_on_path, validated_ridge
from .._statistics.clipped_loss import clipped_loss, noisy_clipped_loss
from .base_kernel import KernelEstimator

_POWERS = {"absolute": 1, "squared": 2}
_NOISES = 2.0 ** -np.arange(9)  # σ/B
_OCCAM_SHARE = 0.9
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

    def predict(self, X: Table) -> Array:
        """The prediction of the posterior's mean, for each row of X."""
        return self._scores_and_norms(self._check_X(X))[0][:, 0]

    def _certified_loss(self) -> tuple[Any, ...]:
        return self.loss, self.clip

    def _prior_need(self) -> PriorNeed:
        need = super()._prior_need()
        if need.purpose:
            return need
        return PriorNeed("to fix the scales of φ and y", rows_for_summaries)

    def _fit(self, X: Table, y: Any, prior_rows: Any, groups: Any) -> Array:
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
            if is_auto(self.alpha):
                weights = centre + self._best_shift(X, targets, split, centre, rng)
            else:
                features = self._features_.of_rows(X, np.arange(len(targets)))
                size, self.n_iter_ = _size_of(targets), 1
                weights = size * ridge(features, targets / size, float(self.alpha))
            advance(1)
            counted = self._finish(X, targets, split, centre, weights)
            advance(1)
        return counted

    def _fit_prior(self, X: Table, targets: Array, prior: Array) -> Array:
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
            return size * validated_ridge(features, own / size, is_thin=is_thin)
        return np.append(np.zeros(features.width - 1), own.mean())[:, None]

    def _best_shift(
        self, X: Table, targets: Array, split: Split, centre: Array, rng: np.random.Generator
    ) -> Array:
        rows = np.sort(rng.permutation(split.bound)[: self._features_.row_limit])
        features, units = self._features_.of_rows(X, rows), split.units.subset(rows)
        residuals = targets[rows] - features.times(centre)[:, 0]
        # One wild target must not steer the fit, since the loss does not feel it.
        path = shifts_on_path(features, np.clip(residuals / self.clip_, -1, 1), units.weights)

        def value(shift: Array, n: int = split.bound_units.n) -> float:
            claims = self._claims(
                residuals - features.times(shift)[:, 0], features.norms, units, n, shift
            )
            return self._reported(claims).value(self.delta)

        shifts, values = [np.zeros_like(centre)], [value(np.zeros_like(centre))]
        for shift in path:
            shifts.append(self.clip_ * shift)
            values.append(value(shifts[-1]))
            if len(values) > 4 and values[-1] > values[-2] > values[-3] > values[-4]:
                break
        self.n_iter_ = len(values)
        return shifts[int(np.argmin(values))]

    def _claims(
        self, residuals: Array, norms: Array, units: Units, n: int, shift: Array
    ) -> dict[str, Claim]:
        residuals, lengths = residuals / self.clip_, norms / self._radius_
        distance = self._radius_ * np.linalg.norm(shift / self.clip_)
        line = one_of(len(_NOISES), "widths")

        def with_noise(noise: float) -> Claim:
            losses = noisy_clipped_loss(residuals, noise * np.minimum(lengths, 1), self._power_)
            # The theorem needs ‖φ‖ ≤ 1. A row outside that ball is charged the whole loss.
            risk, kl = units.mean(np.where(lengths <= 1, losses, 1.0)), (distance / noise) ** 2 / 2
            numbers = {"risk": risk, "kl": kl, "n": n, "noise": noise, "power": self._power_}
            return claim("gaussian_regression", inequality=INEQUALITY, **numbers).paying(line)

        mean = best_of(map(with_noise, _NOISES), self.delta)
        gibbs = claim(INEQUALITY, risk=mean.inputs["risk"], kl=mean.inputs["kl"], n=n).paying(line)
        claims = {"gibbs": gibbs, "mean": mean}
        if self._can_keep_centre() and not shift.any():
            claims["occam"] = claim(
                "chernoff", risk=units.mean(clipped_loss(residuals, self._power_)), n=n
            )
        return claims

    def _can_keep_centre(self) -> bool:
        return self.prior == "learned" and is_auto(self.alpha)

    def _reported(self, claims: dict[str, Claim]) -> Claim:
        shares = {"occam": _OCCAM_SHARE, "mean": 1 - _OCCAM_SHARE}
        return reported_claim(
            claims, "auto" if self._can_keep_centre() else "mean", shares, self.delta
        )

    def _finish(
        self, X: Table, targets: Array, split: Split, centre: Array, weights: Array
    ) -> Array:
        self._set_weights(weights)
        if self.kernel == "linear":
            self.coef_, self.intercept_ = self.coef_[0], self.intercept_[0]
        self.posterior_, self.prior_, units = weights[:, 0], centre[:, 0], split.bound_units
        scores, norms = self._scores_and_norms(X, split.bound)
        claims = self._claims(
            targets[split.bound] - scores[:, 0], norms, units, units.n, weights - centre
        )
        self.kl_ = float(claims["mean"].inputs["kl"])
        remedy = "More rows, a larger alpha or a larger clip would help."
        self._publish(
            self._reported(claims), claims, self._statement(self._predictor("mean")), remedy
        )
        return scores[sample_of(len(scores)), 0]

    def _statement(self, predictor: str) -> Statement:
        quantity = f"mean {self.loss} error (residuals clipped at {self.clip_:.6g})"
        statement = super()._statement(predictor)
        return statement._replace(quantity=quantity, max_loss=self.clip_**self._power_)

    def _predictor(self, claim_name: str) -> str:
        if claim_name == "gibbs":
            return "the Gibbs regressor, which draws new weights from the posterior for each row"
        return "the fitted PACBayesRidge, which predicts with the posterior's mean"


def _size_of(targets: Array) -> float:
    """A power of two near the largest target. Dividing by it is exact and keeps squares finite."""
    return float(np.ldexp(0.5, np.frexp(np.abs(targets).max())[1]))
