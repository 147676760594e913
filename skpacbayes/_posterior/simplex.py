"""Minimising a vote's bound over weights on voters."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple, TypeAlias

import numpy as np
from scipy.optimize import minimize
from scipy.special import gammaln, logsumexp, xlog1py, xlogy

from .._data.tables import Array
from .._numerics.mixture import solve_mixture
from .._statistics.losses import PairTables
from .._theorems import VoteBound
from .._theorems.factor2 import Factor2
from .._theorems.margin import quorum_errs
from .._theorems.tandem import Tandem
from .exponential import minimise_on_path

WeightObjective: TypeAlias = Callable[[Array, float], tuple[float, Array, float]]
"""From the weights and their KL term to the bound and its derivatives in both."""


class Optimum(NamedTuple):
    """Weights, shape (n_voters,), with the optimiser's steps and the value reached."""

    weights: Array
    n_iter: int = 1
    value: float = np.inf


def minimise_vote_bound(bound: VoteBound, tables: PairTables, prior: Array, nats: float) -> Optimum:
    """The weights with the least `bound` at ln(1/δ) = `nats`."""
    if (tables.n if isinstance(bound, Factor2) else tables.n_pairs) == 0:
        return Optimum(prior)
    if isinstance(bound, Factor2):  # exponential weights minimise it exactly
        return Optimum(
            minimise_on_path(
                tables.risks, prior, lambda risk, kl: solve_mixture(risk, kl + nats, tables.n).value
            )
        )
    starts = [prior]
    if not isinstance(bound, Tandem):  # the C-bound, for one, is nearly flat where it is vacuous
        simpler = Tandem(), Factor2()
        starts = [minimise_vote_bound(each, tables, prior, nats).weights for each in simpler]
    objective = partial(moments_objective, bound, tables, nats)
    return min(
        (minimise_over_weights(objective, prior, start) for start in starts), key=lambda o: o.value
    )


def moments_objective(
    bound: VoteBound, tables: PairTables, nats: float, weights: Array, kl: float
) -> tuple[float, Array, float]:
    """A vote bound as a `WeightObjective`, once its first three arguments are given."""
    slopes = bound.slopes(tables.at(weights), kl, nats)
    gradient = slopes.risk * tables.risks
    if slopes.joint_error:
        gradient += 2 * slopes.joint_error * (tables.joint_errors @ weights)
    if slopes.disagreement:
        gradient += 2 * slopes.disagreement * (tables.disagreements @ weights)
    return slopes.value, gradient, slopes.kl


def margin_objective(
    losses: Array,
    row_weights: Array,
    n: int,
    nats: float,
    draws: int,
    quorum: int,
    weights: Array,
    kl: float,
) -> tuple[float, Array, float]:
    """The margin bound at one quorum, as a `WeightObjective`. `losses` is (n_rows, n_voters)."""
    # Not BLAS: on so small a product, its threads and those of L-BFGS only hold each other up.
    wrong = np.clip(np.einsum("iv,v->i", losses, weights), 0, 1)
    bound = solve_mixture(row_weights @ quorum_errs(wrong, draws, quorum), draws * kl + nats, n)
    log_ways = gammaln(draws + 1) - gammaln(quorum) - gammaln(draws - quorum + 1)
    density = np.exp(log_ways + xlogy(quorum - 1, wrong) + xlog1py(draws - quorum, -wrong))
    scale = 1 / quorum_errs(0.5, draws, quorum)
    gradient = scale * bound.per_risk * np.einsum("i,iv->v", row_weights * density, losses)
    return scale * bound.value, gradient, scale * draws * bound.per_nat


def minimise_over_weights(
    objective: WeightObjective, prior: Array, start: Array, max_iter: int = 300
) -> Optimum:
    """Descend from the weights `start`, by L-BFGS on the logits of the voters with prior weight."""
    allowed = prior > 0
    log_prior = np.log(prior[allowed])

    def weights_of(logits: Array) -> tuple[Array, Array]:
        log_weights, weights = logits - logsumexp(logits), np.zeros(len(prior))
        weights[allowed] = np.exp(log_weights)
        return weights, log_weights - log_prior

    def value_and_gradient(logits: Array) -> tuple[float, Array]:
        weights, log_ratios = weights_of(logits)
        kept = weights[allowed]
        value, per_weight, per_kl = objective(weights, max(kept @ log_ratios, 0.0))
        slopes = per_weight[allowed] + per_kl * log_ratios
        return value, kept * (slopes - kept @ slopes)

    # A weight of nearly zero has nearly no gradient and could never come back.
    logits = np.log(start[allowed] + 1e-4 * prior[allowed])
    options = {"maxiter": max_iter, "ftol": 1e-10, "gtol": 1e-9}
    found = minimize(value_and_gradient, logits, jac=True, method="L-BFGS-B", options=options)
    return Optimum(weights_of(found.x)[0], max(found.nit, 1), found.fun)
