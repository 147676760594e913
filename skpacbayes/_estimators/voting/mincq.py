"""MinCq: the least second moment of the margin, for a given first moment, within a box."""

from collections.abc import Callable, Iterator

import numpy as np
from scipy.optimize import Bounds, minimize

from skpacbayes._data.tables import Array

_MAX_ROUNDS = 30
_STIFFNESS = 10
_PULLS = (16, 8, 4, 2, 1, 0.5)
_STEPS = 12
_MOST_DESCENTS = 300
_MEMORY = 10
_PATIENCE = 3


def min_cq(
    products: Callable[[Array], Array],
    margins: Array,
    box: Array,
    mean_margin: float,
    tolerance: float = 1e-12,
) -> tuple[Array, int]:
    """Minimise wᵀ·products·w subject to margins·w = mean_margin and |w| ≤ box.

    An augmented Lagrangian leaves only the box, which L-BFGS-B handles. Also returns its steps.
    """
    largest = np.abs(margins) @ box
    # In units of the mean margin, the problem has the same scale whatever that is.
    limits = Bounds(-box / mean_margin, box / mean_margin)
    scaled = np.sign(margins) * box / largest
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


def descend(
    products: Callable[[Array], Array],
    margins: Array,
    box: Array,
    mean_margin: float,
    start: Array,
    tolerance: float,
) -> tuple[Array, int]:
    """Roughly what `min_cq` gives, from `start`, whose mean margin is at least as large.

    These are projected gradient steps with Barzilai and Borwein's lengths. Each costs one product
    and little else. They stop once a few of them gain less than `tolerance` of the value.
    """
    best = weights = start * (mean_margin / (margins @ start))
    product = products(weights)
    values, length = [weights @ product], np.linalg.norm(weights) / (np.linalg.norm(product) or 1)
    for _ in range(_MOST_DESCENTS):
        move = _nearest(weights - length * product, margins, box, mean_margin) - weights
        if not (slope := move @ product) < -1e-12 * abs(values[-1]):
            break
        change = products(move)
        curve = max(move @ change, 1e-6 * (move @ move))  # out of bag, it can be negative
        # Long steps may raise the value for a while, and are cut short only if they go too far.
        step = 1.0 if values[-1] + 2 * slope + curve < max(values[-_MEMORY:]) else -slope / curve
        weights, product = weights + step * move, product + step * change
        values.append(weights @ product)
        best, length = weights if values[-1] == min(values) else best, move @ move / curve
        if min(values[:-_PATIENCE], default=np.inf) - min(values) < tolerance * abs(min(values)):
            break
    return np.clip(best, -box, box), len(values)


def _nearest(point: Array, margins: Array, box: Array, mean_margin: float) -> Array:
    """The nearest weights in the box with this mean margin, by Newton's method and bisection."""
    low, high, shift = -np.inf, np.inf, (mean_margin - margins @ point) / (margins @ margins)
    for _ in range(100):
        moved = point + shift * margins
        weights = np.minimum(np.maximum(moved, -box), box)
        if abs(gap := mean_margin - margins @ weights) < 1e-8 * mean_margin:
            break
        low, high = (shift, high) if gap > 0 else (low, shift)
        slope = margins @ (margins * (moved == weights))
        shift += gap / max(slope, 1e-4 * (margins @ margins))
        shift = shift if low < shift < high else (low + high) / 2
    return weights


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
