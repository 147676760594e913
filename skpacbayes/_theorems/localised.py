"""Priors that depend on the unknown distribution, whose KL term can only be bounded."""

import numpy as np
from numpy.typing import ArrayLike

from .._numerics.domains import SLACK, Numbers, confidence_nats, non_negative, rate, size
from .._numerics.xi import kl_radius
from .gibbs import INEQUALITIES


def lever(
    risk: ArrayLike, *, inverse_temperature: ArrayLike, n: ArrayLike, delta: ArrayLike = 0.05
) -> Numbers:
    """The Gibbs bound of Q ∝ P₀ exp(−γ R̂) against the prior P ∝ P₀ exp(−γ R), after Lever et al.

    It is `seeger` with KL ≤ γ √(2 ln(ξ(n)/δ)/n) + γ²/(2n), and holds for that posterior only.
    The `inverse_temperature` γ is fixed without the bound rows.
    """
    temperature = non_negative("inverse_temperature", inverse_temperature)
    return lever_bound(rate("risk", risk), temperature, size("n", n), confidence_nats(delta))


def lever_bound(risk: Numbers, inverse_temperature: Numbers, n: Numbers, nats: Numbers) -> Numbers:
    return INEQUALITIES["seeger"](risk, boltzmann_kl(inverse_temperature, n, nats) + nats, n)


def boltzmann_kl(inverse_temperature: Numbers, n: Numbers, nats: Numbers) -> Numbers:
    gap = np.sqrt(2 * kl_radius(nats, n)) + inverse_temperature / (2 * n)
    return inverse_temperature * gap * (1 + SLACK)


def mean_uncertainty(n: Numbers, nats: Numbers) -> Numbers:
    """How far the mean of n vectors in the unit ball can be from its expectation."""
    return (1 + np.sqrt(2 * nats)) / np.sqrt(n)


def expectation_kl(distance: Numbers, scale: Numbers, n: Numbers, nats: Numbers) -> Numbers:
    """KL from N(scale·E[yφ], I), of a Gaussian at `distance` from that centre's estimate."""
    return (distance + scale * mean_uncertainty(n, nats)) ** 2 / 2 * (1 + SLACK)
