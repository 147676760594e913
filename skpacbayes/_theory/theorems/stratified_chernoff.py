"""A weighted sum of the mean losses of many independent samples, such as those of the classes."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from skpacbayes._data.domains import Numbers, count, level, rate, size
from skpacbayes._theory.numerics.stratified import stratified_chernoff
from ._inputs import RISK, Input, N
from ._theorem import BoundsRisk, Claim

_MOST_SIZES = 64


class StratifiedChernoff(BoundsRisk):
    name = "stratified_chernoff"
    wording = (
        "Chernoff's bound on a weighted sum of the losses of independent samples, for a predictor "
        "fixed without these rows."
    )
    inputs = (
        RISK,
        Input("constant", rate, "the part of the risk that rests on no rows"),
        Input("weights", level, "for each kind of sample: its weight", is_list=True),
        Input("sizes", size, "its rows, or fewer", is_list=True),
        Input("repeats", size, "and how many samples are of that kind", is_list=True),
        Input("empty", count, "how many samples had no rows"),
        N,
    )

    @classmethod
    def of(cls, risks: Numbers, sizes: Numbers, weights: Sequence[float]) -> Claim:
        """The claim on Σ weight·mean + constant, where `weights` ends with the constant.

        `risks` are the samples' observed means of losses in [0, 1], and `sizes` their rows. A
        sample with no rows counts as 1.
        """
        risks, sizes, slopes = np.asarray(risks), np.asarray(sizes), rate("weights", weights)[:-1]
        unseen, used = slopes[sizes == 0].sum(), (sizes > 0) & (slopes > 0)
        constant = min(float(weights[-1] + unseen), 1.0)
        risk = min(float(slopes[used] @ risks[used]) + constant, 1.0)
        empty = int(np.sum((sizes == 0) & (slopes > 0)))
        n, sizes = int(sizes[used].sum()), sizes[used].astype(np.int64)
        if len(np.unique(sizes)) > _MOST_SIZES:
            # A mean of fewer rows varies more, so keeping five binary digits is safe.
            dropped = np.maximum(np.frexp(sizes)[1] - 5, 0)
            sizes = sizes >> dropped << dropped
        kinds, repeats = np.unique(np.c_[slopes[used], sizes], axis=0, return_counts=True)
        lists = {"weights": kinds[:, 0], "sizes": kinds[:, 1].astype(np.int64), "repeats": repeats}
        claim = cls.claim(risk=risk, constant=constant, **lists, empty=empty, n=n)
        return claim.with_estimate(risk if n and not unseen else None)

    def bound(self, nats: float, risk: float, constant: float, **lists: Any) -> float:
        kinds = (np.asarray(lists[name], dtype=float) for name in ("weights", "sizes", "repeats"))
        weights, sizes, repeats = kinds
        observed = risk * (1 + 1e-13) - constant
        return constant + stratified_chernoff(observed, weights, sizes, repeats, nats)

    def check(self, risk: float, constant: float, n: int, empty: int, **lists: Any) -> None:
        if len(set(map(len, lists.values()))) > 1 or not len(lists["sizes"]):
            raise ValueError("weights, sizes and repeats must be equally long, and not empty.")
        if np.dot(lists["sizes"], lists["repeats"]) > n or risk < constant:
            raise ValueError("the samples must have at most n rows, and risk at least constant.")
