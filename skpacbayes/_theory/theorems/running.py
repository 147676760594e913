"""A bound on a stream of losses that holds at all times at once, with no independence."""

from skpacbayes._data.domains import Numbers
from skpacbayes._theory.numerics.mixture import solve_mixture
from ._inputs import RISK, N
from ._theorem import BoundsRisk

_PLANNED_ROWS = 1e9  # stored certificates are verified with this: it can never change


class Running(BoundsRisk):
    name = "running"
    wording = (
        "Catoni's bound, averaged over its constant. By Ville's inequality it holds after every "
        "row at once, however the rows depend on one another."
    )
    inputs = (RISK, N)

    def bound(self, nats: Numbers, risk: Numbers, n: Numbers) -> Numbers:
        return solve_mixture(risk, nats, n, _PLANNED_ROWS).value
