"""The objective of DALC, after Germain et al.: be right on the source, and sure on the target."""

from functools import partial

import numpy as np

from skpacbayes._data.tables import Array
from .margins import MarginProblem
from .posterior import Candidate, minimise_over_array, penalised_loss, probit


def _joint_error(margins: Array) -> tuple[Array, Array]:
    wrong, slopes = probit(margins)
    return wrong**2, 2 * wrong[:, None] * slopes


def _disagreement(margins: Array) -> tuple[Array, Array]:
    wrong, slopes = probit(margins)
    return 2 * wrong * (1 - wrong), (2 - 4 * wrong[:, None]) * slopes


def adaptation_objective(
    source: MarginProblem, target: MarginProblem | None, C: float, B: float, weights: Array
) -> tuple[float, Array]:
    """C·Σ disagreement + B·Σ joint error + ‖w‖², and its gradient. The target's labels are moot."""
    value, gradient = penalised_loss(source, _joint_error, B, 0.0, weights)
    if target is None:
        return value + np.sum(weights**2) / 2, gradient + weights
    more, slopes = penalised_loss(target, _disagreement, C, 0.0, weights)  # each has half of ‖w‖²
    return value + more, gradient + slopes


def adapted_weights(
    source: MarginProblem, target: MarginProblem | None, C: float, B: float
) -> Candidate:
    """Minimise that objective, which is not convex, from weights of 0.

    From the source's own model it would stay at a boundary that cuts the target's clusters.
    """
    objective = partial(adaptation_objective, source, target, C, B)
    weights, n_iter, value = minimise_over_array(objective, source.no_shift, 1e-12, max_iter=2000)
    return Candidate(weights, 0.0, (), n_iter, value)
