"""Moving a Gaussian posterior away from its prior, as far as that pays."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import NamedTuple, TypeAlias

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit, logit, ndtr

from .._accounting.claim import Share, total_nats
from .._accounting.gaussian import MARGINS, SCALES, margin_claim, moment_claims
from .._data.tables import Array
from .._statistics.margins import MarginProblem, wrong_weight
from .._statistics.moments import moments_of
from .objectives import OBJECTIVES, c_bound_joint, factor2

Loss: TypeAlias = Callable[[Array], tuple[Array, Array]]
"""From the margins to each row's loss and its derivative in each margin."""


class Candidate(NamedTuple):
    """A posterior whose mean is scale·centre + shift, and the choices that led to it."""

    shift: Array
    scale: float
    ledger: tuple[Share, ...] = ()
    n_iter: int = 1
    value: float = np.inf
    stretch: float = 1.0
    """How much longer the mean is than the minimiser of the loss that gave its direction."""


def _density(z: Array) -> Array:
    return np.exp(-0.5 * np.minimum(z * z, 1000)) / np.sqrt(2 * np.pi)


def probit(margins: Array, margin: float = 0.0) -> tuple[Array, Array]:
    wrong, slopes = wrong_weight(margins, margin), -_density(margin - margins)
    slopes[wrong == 1] = 0
    return wrong, slopes


def exponential(margins: Array) -> tuple[Array, Array]:
    """Continued as a straight line below −30, so that a long step cannot overflow."""
    terms = np.exp(-np.maximum(margins, -30))
    return (terms * (1 - np.minimum(margins + 30, 0))).sum(axis=1), -terms


def logistic(margins: Array) -> tuple[Array, Array]:
    if margins.shape[1] == 1:
        softplus = np.log1p(np.exp(-np.abs(margins))) - np.minimum(margins, 0)
        return softplus[:, 0], -expit(-margins)
    worst = np.minimum(margins.min(axis=1, keepdims=True), 0)
    terms = np.exp(worst - margins)
    total = np.exp(worst) + terms.sum(axis=1, keepdims=True)
    return (np.log(total) - worst)[:, 0], -terms / total


def penalised_loss(
    problem: MarginProblem, loss: Loss, C: float, scale: float, shift: Array
) -> tuple[float, Array]:
    """C·Σ loss + KL, and its gradient."""
    losses, slopes = loss(problem.margins(shift, scale))
    weights = C * problem.n * problem.units.weights
    kl, per_shift = problem.kl(shift, scale)
    per_score = problem.per_score(slopes * weights[:, None])
    return weights @ losses + kl, problem.features.transposed_times(per_score) + per_shift


def minimise_penalised(
    problem: MarginProblem,
    loss: Loss,
    C: float,
    scale: float,
    start: Array,
    tolerance: float = 1e-6,
) -> Candidate:
    objective = partial(penalised_loss, problem, loss, C, scale)
    shift, n_iter, value = descend(objective, start, tolerance, max_iter=2000)
    return Candidate(shift, scale, (), n_iter, value)


def convex_start(
    problem: MarginProblem, start: Candidate, stretch: float, C: float = 0.3
) -> Candidate:
    """Logistic regression, stretched. The probit loss is flat on rows that are far wrong."""
    if not start.shift.size:
        return start._replace(value=np.inf, stretch=stretch)
    found = minimise_penalised(
        problem, logistic, C, start.scale / stretch, start.shift / stretch, 1e-3
    )
    return Candidate(stretch * found.shift, start.scale, start.ledger, stretch=stretch)


def descend(
    objective: Callable[[Array], tuple[float, Array]], start: Array, tolerance: float, max_iter: int
) -> tuple[Array, int, float]:
    def flat(x: Array) -> tuple[float, Array]:
        value, gradient = objective(x.reshape(start.shape))
        return value, gradient.ravel()

    options = {"ftol": tolerance, "gtol": 1e-10, "maxiter": max_iter}
    found = minimize(flat, start.ravel(), jac=True, method="L-BFGS-B", options=options)
    return found.x.reshape(start.shape), max(found.nit, 1), found.fun


class Slope(NamedTuple):
    """A certificate's value, and its derivatives in the scores, the KL term and the margin γ."""

    value: float
    per_score: Array
    per_kl: float
    per_margin: float


class GaussianBound(NamedTuple):
    """One of the vote bounds, or "margin", as a function of the posterior."""

    name: str
    delta: float

    def slope(self, problem: MarginProblem, at: Candidate, margin: float) -> Slope:
        wrong, slopes = probit(problem.margins(at.shift, at.scale), margin)
        objective = factor2 if self.name == "margin" else OBJECTIVES[self.name]
        if self.name.startswith("c_bound") and slopes.shape[1] > 1:
            objective = partial(c_bound_joint, monotone=True)
        kl, nats = problem.kl(at.shift, at.scale)[0], total_nats(self.delta, at.ledger)
        value, per = objective(moments_of(wrong, problem.units, problem.n), kl, nats)
        per_wrong = (
            per.risk + 2 * per.disagreement + (2 * per.joint_error - 4 * per.disagreement) * wrong
        )
        factor = 0.5 / ndtr(margin)  # 1 at γ = 0, where the margin bound is factor2
        slopes *= (factor * per_wrong * problem.units.weights)[:, None]
        per_margin = -slopes.sum() - factor * value * _density(np.array(margin)) / ndtr(margin)
        return Slope(factor * value, problem.per_score(slopes), factor * per.kl, float(per_margin))

    def certified(self, problem: MarginProblem, at: Candidate) -> tuple[Candidate, float]:
        """The candidate with the value that it can claim, and the margin γ of that claim."""
        margins, kl = problem.margins(at.shift, at.scale), problem.kl(at.shift, at.scale)[0]
        sample = margins, problem.units, problem.n, {"kl": kl}
        if self.name == "margin":
            found = margin_claim(*sample, at.scale, kl + total_nats(self.delta, at.ledger))
        else:
            found = moment_claims(*sample)[self.name]
        value = found.paying(*at.ledger).value(self.delta)
        if value == 1:  # vacuous candidates still differ in how close they come
            value += moment_claims(*sample)["gibbs"].paying(*at.ledger).value(self.delta)
        return at._replace(value=value), found.inputs.get("margin", 0.0)

    def log_value(self, problem: MarginProblem, start: Candidate, x: Array) -> tuple[float, Array]:
        """ln(bound) and its gradient, at x = the shift followed by the margin's logit."""
        at, part = start._replace(shift=x[:-1].reshape(start.shift.shape)), expit(x[-1])
        top = MARGINS[-1] if self.name == "margin" else 0.0
        slope = self.slope(problem, at, top * part)
        per_shift = problem.features.transposed_times(slope.per_score)
        per_shift += slope.per_kl * problem.kl(at.shift, at.scale)[1]
        gradient = np.append(per_shift, slope.per_margin * top * part * (1 - part))
        return np.log(slope.value), gradient / slope.value

    def minimise(self, problem: MarginProblem, start: Candidate, margin: float = 1.0) -> Candidate:
        """Descend on the bound itself. The margin moves freely, and `certified` rounds it."""
        first = np.append(start.shift, logit(np.clip(margin / MARGINS[-1], 0.1, 0.9)))
        x, n_iter, _ = descend(partial(self.log_value, problem, start), first, 1e-5, max_iter=200)
        return start._replace(shift=x[:-1].reshape(start.shift.shape), n_iter=n_iter)


def walk_scales(
    fit: Callable[[float, Array], Candidate], first: Candidate, scales: Sequence[float] = SCALES
) -> Candidate:
    """From `first`, refit at neighbouring scales of the prior for as long as that is better."""
    best = first
    for onward in (
        [s for s in scales if s > first.scale],
        [s for s in scales[::-1] if s < first.scale],
    ):
        for scale in onward:
            found = fit(scale, best.shift)
            if found.value >= best.value:
                break
            best = found
        if best is not first:
            break
    return best


def calibrated_scale(problem: MarginProblem) -> float:
    """The scale at which the centre alone has the least logistic loss: a place to start from."""
    margins = problem.margins(problem.no_shift, 1.0)
    losses = [problem.units.weights @ logistic(max(scale, 1e-9) * margins)[0] for scale in SCALES]
    return SCALES[int(np.argmin(losses))]
