"""The Gibbs risk of cross-validation's models, after Blum, Kalai and Langford.

Each voter is a fixed predictor for its own fold, and gets a test-set bound at an equal part of δ.
Pooling the folds into one test would be false, since each fold trained the other voters.
"""

import math
from collections.abc import Mapping, Sequence
from typing import Any, ClassVar

import numpy as np

from skpacbayes._data.domains import Numbers, count, non_negative, rate, round_up
from skpacbayes._theory.numerics.tails import invert_binomial
from ._inequality import Inequality
from ._inputs import RISK, Input, N
from .betting import Betting

_WEIGHTS = Input("weights", rate, "the posterior's weight on each voter", is_list=True)
_SIZES = Input("sizes", count, "the rows, or groups, in each voter's fold", is_list=True)


class CrossFitted(Inequality):
    name = "cross_fitted"
    wording = "The weighted mean of each voter's exact binomial tail on the fold that it never saw."
    inputs: ClassVar[tuple[Input, ...]] = (
        RISK,
        N,
        _WEIGHTS,
        _SIZES,
        Input("errors", count, "those that it got wrong", is_list=True),
    )
    fits_any_posterior = False

    def bound(self, nats: float, weights: Numbers, sizes: Sequence[int], **losses: Any) -> Numbers:
        own = nats + math.log(len(sizes))
        bounds = [self._of_fold(own, k, n, losses) if n else 1.0 for k, n in enumerate(sizes)]
        return round_up(math.fsum(np.multiply(weights, bounds)))

    def _of_fold(self, nats: float, k: int, n: int, losses: Mapping[str, Any]) -> float:
        """Bound the error of voter k from the n rows of its fold."""
        return invert_binomial(losses["errors"][k], n, nats)

    def check(self, weights: Sequence[float], sizes: Sequence[int], **others: Any) -> None:
        if len(weights) != len(sizes) or not math.isclose(sum(weights), 1, rel_tol=1e-9):
            raise ValueError("weights must hold one number for each fold, and sum to 1.")
        errors = others.get("errors", sizes)
        if len(errors) != len(sizes) or np.any(np.greater(errors, sizes)):
            raise ValueError("errors must hold one count for each fold, up to its size.")


class CrossFittedBetting(CrossFitted):
    """Only stored certificates use it."""

    name = "cross_fitted_betting"
    wording = "The weighted mean of each voter's betting bound on the fold that it never saw."
    inputs = (
        RISK,
        N,
        _WEIGHTS,
        _SIZES,
        Input("folds", count, "for each bar of the folds' histograms: its fold", is_list=True),
        Input("levels", rate, "its loss", is_list=True),
        Input("counts", non_negative, "and how many rows are at it", is_list=True),
    )

    def _of_fold(self, nats: float, k: int, n: int, losses: Mapping[str, Any]) -> float:
        own = np.equal(losses["folds"], k)
        levels, counts = (np.array(losses[name])[own] for name in ("levels", "counts"))
        return Betting().bound(nats, levels, counts, n)

    def check(self, weights: Sequence[float], sizes: Sequence[int], **others: Any) -> None:
        super().check(weights, sizes)
        totals = np.bincount(others["folds"], others["counts"], len(sizes))
        if len(others["levels"]) != len(others["folds"]) or not np.allclose(totals, sizes, 1e-9):
            raise ValueError("each fold's counts must have their levels, and sum to its size.")
