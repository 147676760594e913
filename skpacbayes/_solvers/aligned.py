"""The weights of an aligned vote, in which a voter and its complement keep their prior weight."""

from dataclasses import dataclass
from functools import partial

import numpy as np

from .._data.tables import Array
from .._posterior.aligned import min_cq
from .._shares import ALIGNED_VOTE
from .._statistics.ballots import tally
from .._statistics.losses import HeldOutLosses, LossTable, PairTables
from .._statistics.moments import Moments
from .._theorems import Choice, Claim
from .._theorems.aligned import Aligned
from .._theorems.c_bound import CBound
from .._theorems.factor2 import doubled
from .solution import Solution
from .vote import batch_obstacle_of, remedy_for, with_error_rate

_MARGINS_TRIED = (0.99, 0.95, 0.9, 0.8, 0.6, 0.3)  # as parts of the largest mean margin
_FIXED_MARGIN_REMEDY = "A small mean_margin leaves the Gibbs risk near 1/2; use mean_margin='auto'."


@dataclass(frozen=True, kw_only=True)
class AlignedSolution(Solution):
    firsts: Array
    """The position in the committee of one voter from each complementary pair."""
    weights: Array
    """For each of those, its weight minus its complement's."""
    mean_margin: float
    n_iter: int

    def claims(self, rows: LossTable) -> dict[str, Claim]:
        claims = _Margins.of(rows.tables, self.firsts).claims(self.weights)
        if not isinstance(rows, HeldOutLosses) or rows.units.n == 0:
            return claims
        count = partial(tally, weights=self.by_voter(rows.n_voters), n_classes=2)
        leads = [lead_of(count(rows.ballots(rows.rows[block]))) for block in rows.blocks()]
        return with_error_rate(claims, rows.units.mean((np.concatenate(leads) > 0) != rows.labels))

    def by_voter(self, n_voters: int) -> Array:
        return np.bincount(self.firsts, self.weights, n_voters)


def lead_of(totals: Array) -> Array:
    """The second class's lead, from totals of shape (n_rows, 2), rounded so that ties stay ties."""
    return (totals @ [-1, 1]).round(12)


def solve_aligned(
    table: LossTable, firsts: Array, box: Array, mean_margin: float | None, bound: str, delta: float
) -> AlignedSolution:
    """MinCq at this `mean_margin`, or for None at the one with the smallest certificate.

    `box` is the prior weight of each pair, which limits the size of its signed weight.
    """
    problem, choice = _Margins.of(table.tables, firsts), Choice(bound, ALIGNED_VOTE, delta)
    extreme = np.where(problem.means < 0, -box, box)
    largest = float(problem.means @ extreme)
    if mean_margin is None:
        candidates = [(extreme, 1)] + [
            min_cq(problem.products, problem.means, box, part * largest, 1e-6)
            for part in (_MARGINS_TRIED if largest > 0 else ())
        ]
    elif mean_margin <= largest:
        candidates = [min_cq(problem.products, problem.means, box, mean_margin)]
    else:
        raise ValueError(
            f"mean_margin={mean_margin} is out of reach: these voters attain at most "
            f"{largest:.4g}. Lower it, or use 'auto'."
        )
    judge = choice._replace(bound="auto")
    weights = min((found for found, _ in candidates), key=lambda w: judge.value(problem.claims(w)))
    return AlignedSolution(
        choice=choice,
        remedy=remedy_for(table) if mean_margin is None else _FIXED_MARGIN_REMEDY,
        batch_obstacle=batch_obstacle_of(table),
        firsts=firsts,
        weights=weights,
        mean_margin=float(problem.means @ weights),
        n_iter=sum(steps for _, steps in candidates),
    )


@dataclass(frozen=True)
class _Margins:
    """Each voter's mean of y·h, and each pair's mean of h·h′, for labels and votes in ±1."""

    means: Array
    products: Array
    n: int
    n_pairs: int

    @classmethod
    def of(cls, tables: PairTables, voters: Array) -> "_Margins":
        products = 1 - 2 * tables.disagreements[np.ix_(voters, voters)]
        return cls(1 - 2 * tables.risks[voters], products, tables.n, tables.n_pairs)

    def claims(self, weights: Array) -> dict[str, Claim]:
        first, second = self.means @ weights, weights @ self.products @ weights
        risk, disagreement = np.clip([(1 - first) / 2, (1 - second) / 2], 0, 1)
        moments = Moments(risk, np.nan, disagreement, self.n, self.n_pairs, self.n_pairs)
        gibbs = Aligned.claim(risk=risk, n=self.n).with_estimate(risk if self.n else None)
        # KL drops out only of divergences that treat a voter and its complement alike.
        c_bound = CBound("seeger")._claim(moments, {"kl": 0.0})
        return {"gibbs": gibbs, "factor2": doubled(gibbs), "c_bound": c_bound}
