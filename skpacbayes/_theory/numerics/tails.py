"""Bounds on one predictor that was fixed without the rows it is tested on."""

import numpy as np
from scipy.special import betaincc, betainccinv

from skpacbayes._data.domains import SLACK, Numbers
from .kl import kl_upper


def chernoff(risk: Numbers, n: Numbers, nats: Numbers) -> Numbers:
    """The test-set bound for any loss in [0, 1]."""
    return kl_upper(risk, nats / n * (1 + SLACK))


def invert_binomial(errors: Numbers, n: Numbers, nats: Numbers) -> Numbers:
    delta, correct = np.exp(-nats), np.maximum(n - errors, 1)
    root, bound = betainccinv(errors + 1, correct, delta), chernoff(errors / n, n, nats)
    # SciPy's inverse loses digits at large n, so a value counts only if the tail confirms it.
    for nudge in (1e-3, 1e-6, 1e-11):
        p = np.minimum(root * (1 + nudge), 1)
        tail = betaincc(errors + 1, correct, p)  # 0 can be an underflow on the way
        confirmed = (tail > 0) & (tail <= delta) & (errors < n) & (delta > 1e-305)
        bound = np.where(confirmed, np.minimum(p, bound), bound)
    return bound[()]
