"""The weights of a soft vote whose probabilities are closest to the labels."""

import numpy as np
from scipy.optimize import nnls

from skpacbayes._data.tables import Array
from .losses import HeldOutLosses


def least_brier_weights(tables: list[HeldOutLosses]) -> Array:
    """The weights, shape (n_voters,), with the least Brier score on the rows of all the tables."""
    size = tables[0].n_voters
    gram = np.zeros((size, size))
    for table in tables:
        for block in table.blocks():
            residuals = table.ballots(table.rows[block]).astype(float)
            residuals[np.arange(len(residuals)), :, table.labels[block]] -= 1
            residuals *= np.sqrt(table.units.n * table.units.weights[block, None, None])
            gram += np.tensordot(residuals, residuals, ([0, 2], [0, 2]))
    # The least w·gram·w + (Σw − 1)² over w ≥ 0 is a multiple of the least w·gram·w at Σw = 1.
    # The small ridge makes equal voters share their weight.
    gram = gram / (np.trace(gram) or 1.0) + 1e-8 * np.eye(size)
    system = np.vstack([np.linalg.cholesky(gram).T, np.ones(size)])
    weights = nnls(system, np.append(np.zeros(size), 1.0), maxiter=100 * size)[0]
    return weights / weights.sum()
