"""Betting on a ratio of two means. Only stored certificates use it: Gaffke's is tighter."""

import math
from typing import Any

import numpy as np

from skpacbayes._data.domains import Numbers, non_negative, rate
from skpacbayes._theory.numerics.betting import first_ruled_out
from ._inputs import RISK, Input, N
from ._theorem import BoundsRisk


class BettingRatio(BoundsRisk):
    name = "betting_ratio"
    wording = (
        "The betting bound of Waudby-Smith and Ramdas on a weighted mean, for a predictor fixed "
        "without these rows."
    )
    inputs = (
        RISK,
        Input("losses", rate, "for each bar of a histogram: the weight that is lost", is_list=True),
        Input("gains", rate, "the rest of the weight", is_list=True),
        Input("counts", non_negative, "and how many rows, or groups, are at it", is_list=True),
        N,
    )

    def bound(self, nats: float, losses: Numbers, gains: Numbers, **bars: Any) -> float:
        def factors(ratio: float, bets: Numbers) -> Numbers:
            return 1 + np.outer(bets, np.asarray(gains) * ratio / (1 - ratio) - np.asarray(losses))

        return first_ruled_out(factors, bars["counts"], bars["n"], nats)

    def check(self, risk: float, losses: Numbers, gains: Numbers, counts: Numbers, n: int) -> None:
        if not len(losses) == len(gains) == len(counts) or not math.isclose(sum(counts), n):
            raise ValueError("losses, gains and counts must be equally long, and counts sum to n.")
        lost, gained = np.dot(losses, counts), np.dot(gains, counts)
        if not math.isclose(lost, risk * (lost + gained), abs_tol=1e-9 * n):
            raise ValueError("risk must be the ratio that the histogram gives.")
