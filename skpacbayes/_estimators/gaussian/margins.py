"""Margins of a Gaussian posterior against each rival class, and their derivatives.

Scores have one column for two classes and one a class otherwise. A margin is the lead of the
right class over a rival, in standard deviations of the posterior's noise.
"""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from skpacbayes._data.tables import Array
from skpacbayes._data.units import Units
from .features import Features


def score_width(n_classes: int) -> int:
    return 1 if n_classes == 2 else n_classes


def winners(scores: Array) -> Array:
    return (scores[:, 0] > 0).astype(np.intp) if scores.shape[1] == 1 else scores.argmax(axis=1)


def rival_margins(scores: Array, norms: Array, labels: Array) -> Array:
    if scores.shape[1] == 1:
        return scores * ((2.0 * labels - 1) / norms)[:, None]
    own = np.arange(len(labels)), labels
    margins = (scores[own][:, None] - scores) / (np.sqrt(2) * norms[:, None])
    margins[own] = np.inf
    return margins


@dataclass(frozen=True)
class MarginProblem:
    """Scores are scale·centre + features·shift; only the shift is random under the posterior."""

    features: Features
    norms: Array
    labels: Array
    centre: Array
    """The scores of the prior's centre at scale 1."""
    units: Units
    n: int
    """The units that will be certified on, of which these can be a sample."""
    centre_error: float = 0.0
    """How far the true centre can be from that one, if it is only estimated."""
    mean_weight: float = 1.0
    """The mean of the rows' class weights. It multiplies C, as in scikit-learn."""

    def weighted(self, row_weights: Array | None) -> "MarginProblem":
        """The problem with class weights. Its bounds steer a fit, and are never certificates."""
        if row_weights is None:
            return self
        mean = float(self.units.weights @ row_weights)
        if mean == 0:
            raise ValueError("class_weight is 0 for every class in the bound rows. Raise it.")
        units = replace(self.units, emphasis=row_weights / mean)
        return replace(self, units=units, mean_weight=mean)

    @property
    def no_shift(self) -> Array:
        return np.zeros((self.features.width, self.centre.shape[1]))

    def margins(self, shift: Array, scale: float) -> Array:
        scores = self.features.times(shift)
        scores = scores + scale * self.centre if scale else scores
        if scores.shape[1] == 1:
            return scores * self._signed_inverse_norms
        return rival_margins(scores, self.norms, self.labels)

    def per_score(self, per_margin: Array) -> Array:
        """Carry a derivative in the margins back to the scores."""
        if per_margin.shape[1] == 1:
            return per_margin * self._signed_inverse_norms
        per_score = -per_margin
        per_score[np.arange(len(self.labels)), self.labels] = per_margin.sum(axis=1)
        return per_score / (np.sqrt(2) * self.norms[:, None])

    def kl(self, shift: Array, scale: float) -> tuple[float, Array]:
        """The KL term and its gradient."""
        distance = float(np.linalg.norm(shift))
        reach = distance + scale * self.centre_error
        return reach**2 / 2, shift * (reach / distance if distance else 0.0)

    @cached_property
    def _signed_inverse_norms(self) -> Array:
        return rival_margins(np.ones((len(self.labels), 1)), self.norms, self.labels)
