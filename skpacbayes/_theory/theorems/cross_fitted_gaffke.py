"""The Gibbs risk of cross-validation's models, with Gaffke's bound on each fold."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from skpacbayes._data.domains import count
from skpacbayes._data.tables import Array
from skpacbayes._data.units import Units
from skpacbayes._theory.numerics.gaffke import Bootstrap
from ._inputs import Input
from ._theorem import TRIVIAL, Claim
from .cross_fitted import CrossFitted
from .gaffke import HIGHEST_MOVED, LEVELS, check_histograms, histogram_inputs

_N_LEVELS = 40


class CrossFittedGaffke(CrossFitted):
    name = "cross_fitted_gaffke"
    wording = "The weighted mean of Gaffke's bound for each voter, on the fold that it never saw."
    inputs = (
        *(each for each in CrossFitted.inputs if each.name != "errors"),
        LEVELS,
        Input("counts", count, "how many rows are at each, fold after fold", is_list=True),
        HIGHEST_MOVED,
    )

    @classmethod
    def of(cls, folds: Sequence[Array], weights: Array, n: int) -> Claim:
        """From each voter's losses in [0, 1] on its own fold, and the voters' weights.

        With groups, the losses are the groups' means. `n` counts all the rows, or groups.
        """
        if not any(map(len, folds)):
            return TRIVIAL
        return _claim(cls, folds, weights, n, **histogram_inputs(folds, _N_LEVELS))

    def _of_fold(self, nats: float, k: int, n: int, losses: Mapping[str, Any]) -> float:
        counts = np.reshape(losses["counts"], (-1, len(losses["levels"])))[k]
        return Bootstrap.of_mean(losses["levels"], counts, losses["highest_moved"]).bound(nats)

    def check(self, weights: Sequence[float], sizes: Sequence[int], **others: Any) -> None:
        super().check(weights, sizes)
        check_histograms(others["levels"], others["counts"], others["highest_moved"], sizes)


def cross_fitted_claim(losses: Array, unseen: Array, units: Units, weights: Array) -> Claim:
    """Make the claim from the voters' `losses` and their folds' mask, both (n_rows, n_voters)."""
    pairs = zip(losses.T, unseen.T, strict=True)
    folds = [units.subset(fold).means(own[fold]) for own, fold in pairs]
    if losses.dtype != bool or units.has_groups:
        return CrossFittedGaffke.of(folds, weights, units.n)
    return _claim(CrossFitted, folds, weights, units.n, errors=[round(f.sum()) for f in folds])


def _claim(kind: Any, folds: Sequence[Array], weights: Array, n: int, **more: Any) -> Claim:
    sizes = [len(own) for own in folds]
    risk = min(float(weights @ [own.mean() if len(own) else 1.0 for own in folds]), 1.0)
    claim = kind.claim(risk=risk, n=n, weights=weights, sizes=sizes, **more)
    return claim.with_estimate(risk if all(sizes) else None)
