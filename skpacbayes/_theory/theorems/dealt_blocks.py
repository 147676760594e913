"""Gaffke's bound for 1 − AUC, or for a difference in AUC, from rows dealt into blocks."""

from typing import Any

import numpy as np

from skpacbayes._data.domains import Numbers, count, size
from skpacbayes._theory.numerics.deals import N_DEALS
from skpacbayes._theory.numerics.gaffke import Bootstrap, pooled_bound
from ._inputs import RISK, Input
from ._theorem import BoundsRisk, Claim
from .gaffke import HIGHEST_MOVED, LEVELS, check_histograms, histogram_inputs

_N_LEVELS = 32


class DealtBlocks(BoundsRisk):
    name = "dealt_blocks"
    wording = (
        "Gaffke's bound on independent blocks of positive and negative rows, pooled over 16 deals, "
        "for a predictor fixed without these rows."
    )
    inputs = (
        RISK,
        LEVELS,
        Input("counts", count, "how many blocks are at each, deal after deal", is_list=True),
        HIGHEST_MOVED,
        Input("n", size, "rows of the rarer class", counts_rows=True),
    )

    @classmethod
    def of(cls, losses: Numbers, risk: float, n: int | None = None) -> Claim:
        """From the blocks' losses, shape (16, n_blocks), and the loss over all pairs of rows.

        `n` counts the rows of the rarer class, if a block has several.
        """
        bars = histogram_inputs(list(losses), _N_LEVELS)
        return cls.claim(risk=risk, **bars, n=n or losses.shape[1]).with_estimate(risk)

    def bound(self, nats: float, risk: float, **bars: Any) -> float:
        rows = np.reshape(bars["counts"], (N_DEALS, -1))
        deals = [Bootstrap.of_mean(bars["levels"], own, bars["highest_moved"]) for own in rows]
        return pooled_bound(deals, nats, risk)

    def check(self, risk: float, n: int, **bars: Any) -> None:
        n_blocks = sum(bars["counts"]) // N_DEALS
        check_histograms(**bars, sizes=[n_blocks] * N_DEALS)
        if not 0 < n_blocks <= n:
            raise ValueError("a deal must have from 1 to n blocks.")
