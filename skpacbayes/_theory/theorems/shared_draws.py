"""The Gibbs classifier when equal rows share a draw.

Its error rate is the Gibbs risk plus Σ p·g, where p is the probability of a row with its label,
and g is the drawn label's loss minus the mean loss. The observed frequencies lie within `distance`
of p in Euclidean length (McDiarmid). So the sum is at most `excess`, its observed value, plus
`excess_norm`, the length of g, times that distance (Cauchy–Schwarz). Over the seed, it is also at
most a multiple of the length of p, which `collision` estimates (Hoeffding).

Widening only raises a bound, so deciding it from the data cannot make one false.
"""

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
