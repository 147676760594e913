"""McAllester's square-root bound."""

import numpy as np
from numpy.typing import ArrayLike

from skpacbayes._data.domains import Numbers, gibbs_arguments, option, round_up
from skpacbayes._theory.numerics.xi import kl_radius
from ._inequality import Inequality


class McAllester(Inequality):
    name = "mcallester"
    wording = "McAllester's PAC-Bayes bound."

    def bound(
        self, nats: Numbers, risk: Numbers, kl: Numbers, n: Numbers, constant: str = "xi"
    ) -> Numbers:
        return round_up(risk + np.sqrt(kl_radius(kl + nats, n, constant) / 2))


def mcallester(
    risk: ArrayLike,
    *,
    kl: ArrayLike,
    n: ArrayLike,
    delta: ArrayLike = 0.05,
    constant: str = "xi",
    side: str = "upper",
) -> Numbers:
    """risk + √((KL + ln(ξ(n)/δ))/(2n)). Arguments are as in `seeger`."""
    nats, risk, kl, n = gibbs_arguments(risk, kl, n, delta)
    if option("side", side, ("upper", "lower")) == "lower":
        return McAllester().lower_bound(nats, risk, kl=kl, n=n, constant=constant)
    return McAllester().bound(nats, risk, kl, n, constant)
