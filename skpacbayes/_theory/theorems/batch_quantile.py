"""From a bound on the error rate to one on the errors within a batch of new rows."""

import math
from bisect import bisect_left
from collections.abc import Mapping, Sequence

from scipy.special import bdtrc

from skpacbayes._data.domains import Numbers
from skpacbayes._theory.shares import BATCH_QUANTILE
from ._inputs import N_NEW
from ._parts import PARTS, as_part, from_part, part_bounds
from ._theorem import Claim, Theorem


class BatchQuantile(Theorem):
    name = "batch_quantile"
    wording = "The errors in a batch of new rows are binomial, at a rate below the model's bound."
    inputs = (N_NEW, PARTS)

    @classmethod
    def of(cls, error_rate: Claim, n_new: int) -> Claim:
        return cls.claim(n_new=n_new, parts=[as_part(error_rate)])

    def bound(self, nats: float, n_new: int, parts: Sequence[Mapping]) -> Numbers:
        rate = max(part_bounds(parts, nats + BATCH_QUANTILE.nats("rate")))
        chance = math.exp(-nats - BATCH_QUANTILE.nats("draws")) * (1 - 1e-9)
        most = bisect_left(range(int(n_new)), True, key=lambda k: bdtrc(k, n_new, rate) < chance)
        return most / n_new

    def empirical(self, nats: float, n_new: int, parts: Sequence[Mapping]) -> float:
        return from_part(parts[0]).empirical_value()
