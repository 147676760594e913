"""Gaffke's bound for 1 − AUC between two groups' rows, from groups dealt into pairs."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from skpacbayes._data.domains import Numbers, count
from skpacbayes._theory.numerics.deals import N_DEALS
from skpacbayes._theory.numerics.gaffke import pooled_bound
from skpacbayes._theory.numerics.ratio_bins import RatioBins
from skpacbayes._theory.numerics.ratio_cells import RatioCells
from ._inputs import RISK, Input, N
from ._theorem import BoundsRisk, Claim
from .gaffke_ratio import RATIO_BINS, stored_bins

_N_BINS = 8


class DealtGroups(BoundsRisk):
    name = "dealt_groups"
    wording = (
        "Gaffke's bound on the misordered rows between pairs of groups, pooled over 16 deals, for "
        "a predictor fixed without these rows."
    )
    inputs = (
        RISK,
        Input("n_bins", count, "how many of the bins below belong to each deal", is_list=True),
        *RATIO_BINS,
        N,
    )

    @classmethod
    def of(cls, deals: Iterable[tuple[Numbers, Numbers]], risk: float, n: int) -> Claim:
        """From each deal's lost weights and weights, the loss over all pairs, and the groups."""
        bins = [RatioBins.of(RatioCells.of(*deal), risk, _N_BINS) for deal in deals]
        joined = RatioBins(*map(np.concatenate, zip(*bins, strict=True))).shortened()
        n_bins = [len(own.counts) for own in bins]
        return cls.claim(risk=risk, n_bins=n_bins, **joined._asdict(), n=n).with_estimate(risk)

    def bound(self, nats: float, risk: float, n_bins: Sequence[int], **inputs: Any) -> float:
        return pooled_bound([own.bootstrap(risk) for own in _by_deal(n_bins, inputs)], nats, risk)

    def check(self, n_bins: Sequence[int], n: int, **inputs: Any) -> None:
        stored_bins(inputs).check()
        if len(n_bins) != N_DEALS or sum(n_bins) != len(inputs["counts"]):
            raise ValueError(f"n_bins must divide the bins among {N_DEALS} deals.")
        if any(own.counts.sum() > n // 2 for own in _by_deal(n_bins, inputs)):
            raise ValueError("a deal cannot have more pairs than half of n.")


def _by_deal(n_bins: Sequence[int], inputs: dict[str, Any]) -> list[RatioBins]:
    columns = (np.split(column, np.cumsum(n_bins)[:-1]) for column in stored_bins(inputs))
    return [RatioBins(*own) for own in zip(*columns, strict=True)]
