"""Catoni's bound under the prior P·exp(−β·true risk), which is unknown but serves every posterior.

Apply `catoni` under that prior, and bound the prior's own observed risk by Chernoff's method at
c = C/2. Hölder's inequality joins the two events, at the price of (1 + w)·ln(1/δ).
"""

import numpy as np
from scipy.special import logsumexp

from skpacbayes._data.domains import Numbers, non_negative, round_up
from skpacbayes._data.tables import Array
from ._inequality import Inequality
from ._inputs import Input
from .catoni import Catoni

# β as a part of n(1 − e^(−C)). More of it takes more off the KL term, and multiplies what is left
# by more. Stored certificates are verified with this number: it can never change.
_STRENGTH = 0.05
_STEPS = 20


class CatoniLocalised(Inequality):
    name = "catoni_localised"
    wording = "Catoni's PAC-Bayes bound, with a prior that favours the truly good voters."
    inputs = (
        *Catoni.inputs,
        Input("rebate", non_negative, "what that prior takes off the KL term, in nats"),
    )
    constant = "C"
    fits_any_posterior = False

    def bound(
        self, nats: Numbers, risk: Numbers, kl: Numbers, n: Numbers, C: Numbers, rebate: Numbers
    ) -> Numbers:
        total = np.maximum(C * risk + (kl - rebate + (1 + _holder_weight(C)) * nats) / n, 0)
        # Solve t − strength·(1 − e^(−t)) = total, for t = −ln(1 − r(1 − e^(−C))). Each step stays
        # above the root, and divides the distance to it by at least 20.
        t = total / (1 - _STRENGTH)
        for _ in range(_STEPS):
            t = total - _STRENGTH * np.expm1(-t)
        return round_up(np.expm1(-t) / np.expm1(-C))


def rebate(risks: Array, prior: Array, n: int, C: float) -> float:
    """−ln E_P exp(−γ·observed risk), rounded down, from each voter's risk on the n rows."""
    gamma = n * _holder_weight(C) * C / 2
    is_used = prior > 0
    exact = -float(logsumexp(np.log(prior[is_used]) - gamma * risks[is_used]))
    return max(exact * (1 - 1e-12) - 1e-12, 0.0)


def _holder_weight(C: Numbers) -> Numbers:
    """w = β/(n(e^c − 1)), in a form that cannot overflow."""
    root = np.exp(-C / 2)
    return _STRENGTH * root * (1 + root)
