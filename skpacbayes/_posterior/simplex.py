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
from .._theorems.vote import panel_error
from .exponential import minimise_on_path
from .objectives import OBJECTIVES, Objective

WeightObjective: TypeAlias = Callable[[Array, float], tuple[float, Array, float]]
"""From the weights and their KL term to the bound and its derivatives in both."""


class Optimum(NamedTuple):
    weights: Array
    n_iter: int = 1
    value: float = np.inf


def minimise_vote_bound(name: str, tables: PairTables, prior: Array, nats: float) -> Optimum:
    if (tables.n if name == "factor2" else tables.n_pairs) == 0:
        return Optimum(prior)
    if name == "factor2":
        return Optimum(
            minimise_on_path(
                tables.risks, prior, lambda risk, kl: solve_mixture(risk, kl + nats, tables.n).value
            )
        )
    starts = [prior]
    if name != "tandem":  # the C-bound is flat or nearly so where it is vacuous
        starts = [
            minimise_vote_bound(n, tables, prior, nats).weights for n in ("tandem", "factor2")
        ]
    objective = partial(on_tables, OBJECTIVES[name], tables, nats)
    return min((descend(objective, prior, start) for start in starts), key=lambda o: o.value)


def on_tables(
    objective: Objective, tables: PairTables, nats: float, weights: Array, kl: float
) -> tuple[float, Array, float]:
    value, slopes = objective(tables.at(weights), kl, nats)
    gradient = slopes.risk * tables.risks
    if slopes.joint_error:
        gradient += 2 * slopes.joint_error * (tables.joint_errors @ weights)
    if slopes.disagreement:
        gradient += 2 * slopes.disagreement * (tables.disagreements @ weights)
    return value, gradient, slopes.kl


def on_panel(
    losses: Array,
    row_weights: Array,
    n: int,
    nats: float,
    draws: int,
    quorum: int,
    weights: Array,
    kl: float,
) -> tuple[float, Array, float]:
    """The margin bound for one panel, from a rows × voters array of losses."""
    # Not BLAS: on so small a product, its threads and those of L-BFGS only hold each other up.
    wrong = np.clip(np.einsum("iv,v->i", losses, weights), 0, 1)
    bound = solve_mixture(row_weights @ panel_error(wrong, draws, quorum), draws * kl + nats, n)
    log_ways = gammaln(draws + 1) - gammaln(quorum) - gammaln(draws - quorum + 1)
    density = np.exp(log_ways + xlogy(quorum - 1, wrong) + xlog1py(draws - quorum, -wrong))
    scale = 1 / panel_error(0.5, draws, quorum)
    gradient = scale * bound.per_risk * np.einsum("i,iv->v", row_weights * density, losses)
    return scale * bound.value, gradient, scale * draws * bound.per_nat


def descend(objective: WeightObjective, prior: Array, start: Array, max_iter: int = 300) -> Optimum:
    """L-BFGS on the logits of the voters that the prior allows."""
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
