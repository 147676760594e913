"""The margin bound on the mean of a Gaussian posterior."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from scipy.special import ndtr

from skpacbayes._data.domains import Numbers, round_up
from skpacbayes._data.tables import Array
from skpacbayes._data.units import Units
from skpacbayes._theory.numerics.mixture import solve_mixture
from skpacbayes._theory.shares import SHARP, one_of
from ._inequality import USUAL_INEQUALITY, OnAnyInequality, inequality_named
from ._inputs import MARGIN
from ._theorem import Claim, Mean

MARGINS = (0.0, 0.5, 0.75, 1.0, 1.25, 1.5, 1.75, 2.0, 2.5, 3.0)
_SHARP_MARGIN = 4.0


class GaussianMargin(OnAnyInequality):
    name = "gaussian_margin"
    wording = (
        "The margin bound: where a classifier errs, a noisy copy of it is rarely safely right."
    )
    inputs = (MARGIN,)

    def bound(self, nats: float, inequality: str, margin: float, **inner: Any) -> Numbers:
        return round_up(inequality_named(inequality).bound(nats, **inner) / ndtr(margin))

    def mean(self, risk: float, margin: float, **others: Any) -> Mean:
        return Mean(risk, f"rate at which a noisy copy leads by under {margin:g}", 1 / ndtr(margin))


def wrong_weight(margins: Array, margin: float = 0.0) -> Array:
    """The chance that some rival comes within `margin`: exact for two classes, else a bound."""
    return np.minimum(ndtr(margin - margins).sum(axis=1), 1.0)


def gaussian_margin_claim(
    margins: Array, units: Units, n: int, kl_term: Mapping[str, Any], scale: float, nats: float
) -> Claim:
    """The claim at the best margin of the grid that goes with the prior's `scale`.

    `margins` is (n_rows, n_rivals), as `rival_margins` gives it. `nats` is about KL + ln(1/δ), and
    only steers the choice, which is paid for.
    """
    grid = np.array([_SHARP_MARGIN] if scale == SHARP else MARGINS)
    risks = np.array([units.mean(wrong_weight(margins, margin)) for margin in grid])
    line = one_of(len(grid), "margins")
    best = np.argmin(solve_mixture(risks, nats + line.nats, max(n, 1)).value / ndtr(grid))
    numbers = {"risk": risks[best], "margin": grid[best], "n": n, **kl_term}
    return GaussianMargin.claim(inequality=USUAL_INEQUALITY, **numbers).paying(line)
