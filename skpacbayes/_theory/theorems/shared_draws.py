"""The Gibbs classifier when equal rows share a draw. The manual has the argument."""

import math
from typing import Any

from skpacbayes._data.domains import Numbers, non_negative, rate, round_up
from skpacbayes._theory.shares import SHARED_DRAWS
from ._inequality import OnAnyInequality, inequality_named
from ._inputs import Input


class SharedDraws(OnAnyInequality):
    name = "shared_draws"
    wording = "A bound on the Gibbs risk, widened by what repeated rows can cost by sharing a draw."
    inputs = (
        Input("excess", rate, "what those rows' own draws added to the mean loss"),
        Input("excess_norm", non_negative, "how much that depends on their frequencies"),
        Input("collision", rate, "the root of the chance that two rows are equal"),
    )

    def bound(
        self,
        nats: float,
        inequality: str,
        excess: float,
        excess_norm: float,
        collision: float,
        **inner: Any,
    ) -> Numbers:
        distance = (1 + math.sqrt(nats + SHARED_DRAWS.nats("frequencies"))) / math.sqrt(inner["n"])
        for_any_seed = (collision + distance) * math.sqrt((nats + SHARED_DRAWS.nats("seed")) / 2)
        cost = min(excess + excess_norm * distance, for_any_seed)
        gibbs = inequality_named(inequality).bound(nats + SHARED_DRAWS.nats("gibbs"), **inner)
        return round_up(gibbs + cost)

    def empirical(self, nats: float, risk: float, excess: float, **others: Any) -> float:
        return risk + excess
