"""The claims about a Gaussian posterior, and the grids that they pay for."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from scipy.special import ndtr

from .._data.tables import Array
from .._data.units import Units
from .._numerics.mixture import solve_mixture
from .._statistics.margins import wrong_weight
from .._statistics.moments import moments_of
from .claim import Claim, Share, claim, one_of, share
from .vote import INEQUALITY, vote_claims

SCALES = (0.0, 0.5, 1.0, 2.0, 4.0, 8.0, 16.0, 64.0)
"""Multiples of the prior's centre, whose scores are in units of log-odds."""
SHARP = 1024.0
"""At this scale the noise is all but gone. There the KL term is 0 and every nat shows."""
MARGINS = (0.0, 0.5, 0.75, 1.0, 1.25, 1.5, 1.75, 2.0, 2.5, 3.0)
_SHARP_MARGIN = 4.0


def scale_share(scale: float, *, has_sharp: bool = True) -> Share:
    fraction = 0.5 if scale == SHARP else (0.5 if has_sharp else 1) / len(SCALES)
    return share(fraction, f"the prior's scale, {scale:g}, from a grid")


def margin_claim(
    margins: Array, units: Units, n: int, kl_term: Mapping[str, Any], scale: float, nats: float
) -> Claim:
    """`nats` is about KL + ln(1/δ); it only steers the choice of margin, which is paid for."""
    grid = np.array([_SHARP_MARGIN] if scale == SHARP else MARGINS)
    risks = np.array([units.mean(wrong_weight(margins, margin)) for margin in grid])
    line = one_of(len(grid), "margins")
    best = np.argmin(solve_mixture(risks, nats + line.nats, max(n, 1)).value / ndtr(grid))
    numbers = {"risk": risks[best], "margin": grid[best], "n": n, **kl_term}
    return claim("gaussian_margin", inequality=INEQUALITY, **numbers).paying(line)


def moment_claims(
    margins: Array, units: Units, n: int, kl_term: Mapping[str, Any]
) -> dict[str, Claim]:
    moments = moments_of(wrong_weight(margins), units, n)
    return vote_claims(moments, kl_term, exact=margins.shape[1] == 1)
