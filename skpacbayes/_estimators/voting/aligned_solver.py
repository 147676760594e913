"""The weights of an aligned vote, in which a voter and its complement keep their prior weight."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from skpacbayes._data.tables import Array
from skpacbayes._theory.moments import Moments
from skpacbayes._theory.shares import ALIGNED_VOTE
from skpacbayes._theory.solution import Solution
from skpacbayes._theory.theorems import Choice, Claim
from skpacbayes._theory.theorems.aligned import Aligned
from skpacbayes._theory.theorems.c_bound import CBound
from skpacbayes._theory.theorems.factor2 import doubled
from .losses import HeldOutLosses, LossTable
from .mincq import min_cq, min_cq_path
from .pairs import PairTables, RowTables, Tables
from .sampled_votes import Votes
from .vote_solver import batch_obstacle_of, remedy_for, with_error_rate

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
        weights = self.by_voter(rows.n_voters)
        leads = [lead_of(rows.votes(block).tally(weights)) for block in rows.vote_blocks()]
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
    if mean_margin is None and isinstance(table.tables, RowTables) and largest > 0:
        candidates = [(extreme, 1), *min_cq_path(problem.products, problem.means, box)]
    elif mean_margin is None:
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
    """With labels y and votes h in ±1: each voter's mean of y·h, and each pair's mean of h·h′."""

    means: Array
    products: Callable[[Array], Array]
    """That table of pairs times some weights, for a search: it may use a sample of the rows."""
    second_moment: Callable[[Array], float]
    """The mean square of the vote with these weights, on all the rows."""
    n: int
    n_pairs: int

    @classmethod
    def of(cls, tables: Tables, voters: Array) -> "_Margins":
        means = 1 - 2 * tables.risks[voters]
        if isinstance(tables, PairTables):
            pairs = 1 - 2 * tables.disagreements[np.ix_(voters, voters)]
            return cls(means, pairs.dot, lambda w: w @ pairs @ w, tables.n, tables.n_pairs)
        table = tables.table

        def margins(votes: Votes, weights: Array) -> Array:
            return weights.sum() - 2 * votes.wrong_weight(
                np.bincount(voters, weights, table.n_voters)
            )

        def products(weights: Array) -> Array:
            votes, row_weights = table.search_sample
            pulls = row_weights * margins(votes, weights)
            return pulls.sum() - 2 * votes.per_voter(pulls)[voters]

        def second_moment(weights: Array) -> float:
            each = [margins(table.votes(block), weights) for block in table.vote_blocks()]
            return table.units.mean(np.concatenate([[], *each]) ** 2)

        return cls(means, products, second_moment, tables.n, tables.n)

    def claims(self, weights: Array) -> dict[str, Claim]:
        first, second = self.means @ weights, self.second_moment(weights)
        risk, disagreement = np.clip([(1 - first) / 2, (1 - second) / 2], 0, 1)
        moments = Moments(risk, np.nan, disagreement, self.n, self.n_pairs, self.n_pairs)
        gibbs = Aligned.claim(risk=risk, n=self.n).with_estimate(risk if self.n else None)
        # KL drops out only of divergences that treat a voter and its complement alike.
        c_bound = CBound("seeger")._claim(moments, {"kl": 0.0})
        return {"gibbs": gibbs, "factor2": doubled(gibbs), "c_bound": c_bound}
