"""Exponential weights, which minimise every bound that rises with the risk and the KL term."""

from collections.abc import Callable

import numpy as np
from scipy.optimize import minimize_scalar
from scipy.special import rel_entr, softmax

from skpacbayes._data.domains import Numbers
from skpacbayes._data.tables import Array, row_blocks

_STEPS_PER_DECADE = 12
_MINIMA_REFINED = 3


def kl_divergence(posterior: Array, prior: Array) -> Numbers:
    """KL(posterior‖prior), for weights of shape (n_voters,) or (n_posteriors, n_voters)."""
    return np.maximum(rel_entr(posterior, prior).sum(axis=-1), 0.0)


def exponential_weights(risks: Array, prior: Array, inverse_temperature: Numbers) -> Array:
    """Q ∝ P exp(−β·risk), for one β or for each of an array of them."""
    regret = risks - risks[prior > 0].min()
    with np.errstate(divide="ignore"):
        return softmax(np.log(prior) - np.multiply.outer(inverse_temperature, regret), axis=-1)


def minimise_on_path(
    risks: Array, prior: Array, bound: Callable[[Numbers, Numbers], Numbers]
) -> Array:
    """The posterior with the least `bound(risk, kl)`. The path has local minima, so scan it."""
    # Voters of equal risk keep their proportions, so they act as one.
    levels, level = np.unique(risks, return_inverse=True)
    mass = np.bincount(level, prior)

    def value(inverse_temperature: Numbers) -> Numbers:
        weights = exponential_weights(levels, mass, inverse_temperature)
        return bound(np.clip(weights @ levels, 0, 1), kl_divergence(weights, mass))

    # From the prior itself to where only the best voters are left.
    grid = np.append(0, np.logspace(-2, 12, 14 * _STEPS_PER_DECADE))
    values = np.hstack([value(grid[part]) for part in row_blocks(len(grid), 8 * len(levels))])
    best, least = grid[values.argmin()], values.min()
    dips = 1 + np.flatnonzero((values[1:-1] < values[:-2]) & (values[1:-1] <= values[2:]))
    for dip in dips[np.argsort(values[dips])][:_MINIMA_REFINED]:
        found = minimize_scalar(value, bounds=grid[[dip - 1, dip + 1]], method="bounded")
        if found.fun < least:
            best, least = found.x, found.fun
    return exponential_weights(risks, prior, best)
