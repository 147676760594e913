"""The bound on a structured prediction: the candidate that is nearest to a regressor's output."""

from typing import Any

from skpacbayes._data.domains import Numbers, round_up
from ._theorem import Mean
from .gaussian_regression import GaussianRegression


class NearestCandidate(GaussianRegression):
    """The truth is a candidate too, so the nearest is at most twice as far off as the output."""

    name = "nearest_candidate"
    wording = "The nearest candidate has at most four times the regressor's clipped squared error."

    def bound(self, nats: float, *args: Any, **inputs: Any) -> Numbers:
        return round_up(4 * super().bound(nats, *args, **inputs))

    def mean(self, *args: Any, **inputs: Any) -> Mean:
        of_regressor = super().mean(*args, **inputs)
        return of_regressor._replace(factor=4 * of_regressor.factor)
