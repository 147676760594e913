"""Gaffke's bound for a ratio of two means: a rate over weighted rows, or over groups' rows."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from skpacbayes._data.domains import Numbers, finite, level, size
from skpacbayes._theory.numerics.gaffke import Bootstrap
from skpacbayes._theory.numerics.ratio_bins import RatioBins
from skpacbayes._theory.numerics.ratio_cells import RatioCells
from ._inputs import RISK, Input, N
from ._theorem import TRIVIAL, Claim
from .gaffke import OnBootstrap

RATIO_BINS = (
    Input("counts", size, "for each bin of a histogram: its rows, or groups", is_list=True),
    Input("residuals", finite, "their mean of lost weight − risk·weight", is_list=True),
    Input("least_residuals", finite, "the least of those", is_list=True),
    Input("greatest_residuals", finite, "the greatest", is_list=True),
    Input("weights", level, "their mean weight, as a part of the largest one", is_list=True),
    Input("least_weights", level, "the least of those", is_list=True),
    Input("greatest_weights", level, "the greatest", is_list=True),
)


class GaffkeRatio(OnBootstrap):
    name = "gaffke_ratio"
    wording = (
        "Gaffke's bound on a weighted mean: the Bayesian bootstrap with one worst-case row added, "
        "for a predictor fixed without these rows."
    )
    inputs = (RISK, *RATIO_BINS, N)

    @classmethod
    def of(cls, lost: Numbers, weights: Numbers) -> Claim:
        """The claim on E lost / E weights, from i.i.d. pairs with 0 ≤ lost ≤ weight ≤ 1.

        Both have shape (n,). A difference d with |d| ≤ weight goes in as (weight + d)/2, and
        2·bound − 1 then bounds its ratio. Pairs of weight 0 play no part, and n leaves them out.
        """
        return cls.of_cells(RatioCells.of(lost, weights))

    @classmethod
    def of_cells(cls, cells: RatioCells) -> Claim:
        """The same from the pairs' cells, which can be added up over parts of the data."""
        if not (n := int(cells.counts.sum())):
            return TRIVIAL
        risk = min(float(cells.lost.sum() / cells.weights.sum()), 1.0)
        return cls.claim(risk=risk, **RatioBins.of(cells, risk)._asdict(), n=n).with_estimate(risk)

    def bootstrap(self, risk: float, **inputs: Any) -> Bootstrap:
        return stored_bins(inputs).bootstrap(risk)

    def check(self, risk: float, n: int, **inputs: Any) -> None:
        bins = stored_bins(inputs)
        bins.check()
        if bins.counts.sum() != n:
            raise ValueError("counts must sum to n.")
        if abs(bins.counts @ bins.residuals) > 1e-9 * (bins.counts @ bins.weights):
            raise ValueError("risk must be the ratio that the histogram gives.")


def stored_bins(inputs: Mapping[str, Any]) -> RatioBins:
    return RatioBins(*(np.asarray(inputs[name], dtype=float) for name in RatioBins._fields))
