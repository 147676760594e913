"""Chernoff's method for a weighted sum of the mean losses of independent samples.

For any tilt λ > 0, the chance of a sum as low as the observed S is at most
exp(λS + Σ n·ln(1 − R·(1 − e^(−λw/n)))), where a sample has n rows, weight w and true mean R. A
multiplier ν > 0 turns the worst R with a given sum into a maximum for each sample alone. Every pair
of λ and ν gives a valid bound, so a poor search can only loosen it.
"""

import math
from collections.abc import Callable

import numpy as np
from scipy.optimize import brentq

from skpacbayes._data.domains import Numbers


def stratified_chernoff(
    observed: float, weights: Numbers, sizes: Numbers, repeats: Numbers, nats: float
) -> float:
    """Bound Σ weight·mean from above. `repeats` samples have each positive weight and size."""
    masses, rows, per_row = weights * repeats, sizes * repeats, weights / sizes
    total, nats = float(masses.sum()), max(nats, 1e-3)
    if observed >= total * (1 - 1e-9) or nats == math.inf:
        return total * (1 + 1e-11)

    def solve(log_tilt: float) -> tuple[float, float]:
        """The bound at the best ν for this λ, and a number that is positive if λ is too large."""
        tilt = math.exp(log_tilt)
        exponents = tilt * per_row
        drops = -np.expm1(-exponents)
        turns = np.log(drops / per_row)  # the ln ν at which a sample's worst R leaves 0

        def log_factors(log_multiplier: float) -> Numbers:
            return np.maximum(np.minimum(turns - log_multiplier, 0.0), -exponents)

        def room(log_multiplier: float) -> float:
            return -float(tilt * observed + nats + rows @ log_factors(log_multiplier))

        log_multiplier = _root(room, turns.min(), min((turns + exponents).max(), 700.0))
        logs = log_factors(log_multiplier)
        means = -np.expm1(logs) / drops
        bound = masses @ means - room(log_multiplier) / math.exp(log_multiplier)
        return float(bound), observed - float(masses @ (means * np.exp(-exponents - logs)))

    least = math.log(nats / (total - observed))
    best = _root(lambda x: solve(x)[1], least, max(least + 1, math.log(40 / per_row.min())))
    return min(solve(best)[0], total) * (1 + 1e-11)


def _root(rising: Callable[[float], float], low: float, high: float) -> float:
    """Where a function crosses 0, or the nearer end if it does not."""
    if rising(high) <= 0:
        return high
    return low if rising(low) >= 0 else brentq(rising, low, high, xtol=1e-13, disp=False)
