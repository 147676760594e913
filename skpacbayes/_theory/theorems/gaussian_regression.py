"""Bounds on the clipped loss of a Gaussian posterior's mean, or of its nearest candidate."""

import math
from typing import Any

from skpacbayes._data.domains import Numbers, non_negative, round_up, size
from ._inequality import OnAnyInequality, inequality_named
from ._inputs import Input
from ._theorem import Mean


class GaussianRegression(OnAnyInequality):
    name = "gaussian_regression"
    wording = "A regressor's clipped loss is barely above that of a noisy copy of it."
    inputs = (
        Input("noise", non_negative, "that copy's deviation, as a part of the clip"),
        Input("power", size, "1 for the absolute error, 2 for the squared"),
    )

    def bound(self, nats: float, inequality: str, noise: float, power: int, **inner: Any) -> float:
        noisy = inequality_named(inequality).bound(nats, **inner)
        return round_up(noisy / noise_discount(noise, power))

    def mean(self, risk: float, noise: float, power: int, **others: Any) -> Mean:
        return Mean(risk, "mean clipped loss of a noisy copy", 1 / noise_discount(noise, power))


def noise_discount(noise: Numbers, power: int) -> Numbers:
    """The least part of a clipped loss that is left on average after adding Gaussian noise."""
    return max(1 - power * noise / math.sqrt(2 * math.pi), 0.5)


class NearestCandidate(GaussianRegression):
    """The truth is a candidate too, so the nearest is at most twice as far off as the output."""

    name = "nearest_candidate"
    wording = "The nearest candidate has at most four times the regressor's clipped squared error."

    def bound(self, nats: float, *args: Any, **inputs: Any) -> Numbers:
        return round_up(4 * super().bound(nats, *args, **inputs))

    def mean(self, *args: Any, **inputs: Any) -> Mean:
        of_regressor = super().mean(*args, **inputs)
        return of_regressor._replace(factor=4 * of_regressor.factor)
