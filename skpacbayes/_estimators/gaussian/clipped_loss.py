"""The loss min(|residual|, 1)^power, and its mean under Gaussian noise."""

import numpy as np
from scipy.special import ndtr
from scipy.stats import norm

from skpacbayes._data.tables import Array


def clipped_loss(residuals: Array, power: int) -> Array:
    return np.minimum(np.abs(residuals), 1.0) ** power


def noisy_clipped_loss(residuals: Array, deviations: Array, power: int) -> Array:
    """From the moments of a normal variable X truncated to [−1, 1]; outside, the loss is 1."""
    s = deviations
    a = np.minimum(np.abs(residuals), 1 + 40 * s)
    low, zero, high = (-1 - a) / s, -a / s, (1 - a) / s
    if power == 1:
        signed_mass = ndtr(high) - 2 * ndtr(zero) + ndtr(low)
        inside = a * signed_mass + s * (2 * norm.pdf(zero) - norm.pdf(low) - norm.pdf(high))
    else:
        edges = (a - 1) * norm.pdf(low) - (a + 1) * norm.pdf(high)
        inside = (a**2 + s**2) * (ndtr(high) - ndtr(low)) + s * edges
    return np.clip(inside + ndtr(low) + ndtr(-high), 0, 1)
