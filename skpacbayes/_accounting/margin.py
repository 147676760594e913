"""The margin bound of a vote: its grid of panels, and the best of them for given weights."""

import math
from functools import cache

import numpy as np

from .._numerics.domains import Numbers
from .._numerics.mixture import solve_mixture
from .._theorems.vote import panel_error
from .claim import Claim, claim, one_of, total_nats
from .vote import INEQUALITY

# (draws, quorum). A larger panel sees the margin more sharply and pays the KL term more often.
# Quorums lie a half and one and a half standard deviations below half of the panel.
PANELS = (
    (1, 1),
    (2, 2),
    (3, 2),
    *(
        (draws, math.ceil((draws - deviations * math.sqrt(draws)) / 2))
        for draws in (5, 9, 17, 33, 65, 257)
        for deviations in (0.5, 1.5)
    ),
    (1025, 473),
)
PANEL_SHARE = one_of(len(PANELS), "panels")
_LEVELS = 2**14


@cache
def _panel_errors() -> Numbers:
    return panel_error(np.linspace(0, 1, _LEVELS + 1)[:, None], *np.array(PANELS).T)


def margin_claim(
    wrong_weight: Numbers, row_weights: Numbers, kl: float, n: int, delta: float
) -> Claim:
    # The panel's loss rises with the weight, so rounding up to a few levels is safe and fast.
    levels = np.minimum(np.ceil(wrong_weight * _LEVELS).astype(np.intp), _LEVELS)
    mass = np.bincount(levels, row_weights)
    draws, quorum = np.array(PANELS).T
    risks = np.minimum(mass @ _panel_errors()[: len(mass)], 1.0)
    bounds = solve_mixture(risks, draws * kl + total_nats(delta, [PANEL_SHARE]), n).value
    best = np.argmin(bounds / panel_error(0.5, draws, quorum))
    panel = {"draws": draws[best], "quorum": quorum[best]}
    chosen = claim("margin", inequality=INEQUALITY, risk=risks[best], kl=kl, n=n, **panel)
    return chosen.paying(PANEL_SHARE)
