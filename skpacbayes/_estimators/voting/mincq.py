"""MinCq: the least second moment of the margin, for a given first moment, within a box."""

from collections.abc import Callable, Iterator

import numpy as np
from scipy.optimize import Bounds, minimize

from skpacbayes._data.tables import Array

_MAX_ROUNDS = 30
_STIFFNESS = 10
_PULLS = (16, 8, 4, 2, 1, 0.5)
_STEPS = 12


def min_cq(
    products: Callable[[Array], Array],
    margins: Array,
    box: Array,
    mean_margin: float,
    tolerance: float = 1e-12,
    start: Array | None = None,
) -> tuple[Array, int]:
    """Minimise wᵀ·products·w subject to margins·w = mean_margin and |w| ≤ box.

    An augmented Lagrangian leaves only the box, which L-BFGS-B handles. Also returns its steps.
    `start` is the solution at a larger mean margin, if one is known.
    """
    largest = np.abs(margins) @ box
    # In units of the mean margin, the problem has the same scale whatever that is.
    limits = Bounds(-box / mean_margin, box / mean_margin)
    scaled = np.sign(margins) * box / largest if start is None else start / (margins @ start)
    penalty, target, n_iter = _STIFFNESS / largest**2, 1.0, 0

    def lagrangian(w: Array) -> tuple[float, Array]:
        pull, gap = products(w), margins @ w - target
        return w @ pull + penalty * gap**2, 2 * (pull + penalty * gap * margins)

    for _ in range(_MAX_ROUNDS):
        options = {"ftol": tolerance, "gtol": 1e-10, "maxiter": 3000}
        found = minimize(
            lagrangian, scaled, jac=True, method="L-BFGS-B", bounds=limits, options=options
        )
        scaled, n_iter = found.x, n_iter + found.nit
        shortfall = 1 - margins @ scaled
        if shortfall**2 < tolerance:
            break
        target += shortfall
    return np.clip(scaled * mean_margin, -box, box), n_iter


def min_cq_path(
    products: Callable[[Array], Array], margins: Array, box: Array
) -> Iterator[tuple[Array, int]]:
    """For very many voters: near-solutions at falling mean margins, and the steps that each took.

    Each minimises wᵀ·products·w − 2·pull·margins·w by Frank and Wolfe's steps, which are few here,
    since the votes within reach of many voters form a smooth body.
    """
    weights = np.where(margins < 0, -box, box)
    product = products(weights)
    for pull in np.array(_PULLS) * (weights @ product) / (weights @ margins):
        for _ in range(_STEPS):
            downhill = pull * margins - product
            move = np.where(downhill < 0, -box, box) - weights
            change = products(move)
            step = min(move @ downhill / max(move @ change, 1e-300), 1.0)
            weights, product = weights + step * move, product + step * change
        yield np.clip(weights, -box, box), _STEPS
