"""The voters' losses on the bound rows, and the tables of single and pair means."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from .._data.tables import Array, row_blocks
from .._data.units import Units
from .ballots import losses_of, settled, tally
from .moments import Moments

MAX_VOTERS = 5000


def check_voter_count(count: int, remedy: str) -> None:
    if count > MAX_VOTERS:
        raise ValueError(
            f"{count:,} voters are too many: second-order bounds keep a table of all pairs, and "
            f"the limit is {MAX_VOTERS:,} voters. {remedy}"
        )


class PairTables(NamedTuple):
    """Each voter's mean loss, shape (n_voters,), and each pair's, shape (n_voters, n_voters).

    A pair is scored on the rows that neither was trained on, and `pair_counts` counts those. The
    other counts are the smallest of any voter or pair, as in `Moments`.
    """

    risks: Array
    joint_errors: Array
    disagreements: Array
    n: int
    n_pairs: int
    n_disagreement: int
    pair_counts: Array | int

    def at(self, weights: Array) -> Moments:
        pairs = (weights @ table @ weights for table in (self.joint_errors, self.disagreements))
        risk, joint_error, disagreement = np.clip([weights @ self.risks, *pairs], 0, 1).tolist()
        return Moments(risk, joint_error, disagreement, self.n, self.n_pairs, self.n_disagreement)

    def pooled_with(self, unlabelled: "PairTables") -> "PairTables":
        """With two classes the disagreement needs no labels, so more rows can measure it."""
        sums = self.disagreements * self.pair_counts + unlabelled.disagreements * unlabelled.n
        return self._replace(
            disagreements=sums / (self.pair_counts + unlabelled.n),
            n_disagreement=self.n_pairs + unlabelled.n,
        )


@dataclass(frozen=True)
class LossTable:
    """A rows × voters table that is only ever read in blocks of rows."""

    rows: Array
    """Positions in the underlying store."""
    labels: Array
    units: Units
    n_voters: int
    unlabelled: PairTables | None = field(default=None, kw_only=True)
    """The same voters' tables on further rows, of which only the disagreements mean anything."""

    def read(self, block: slice) -> tuple[Array, Array | None]:
        """The losses, (n_rows, n_voters), and a mask of those that count; None means all."""
        raise NotImplementedError

    def subset(self, keep: Array) -> "LossTable":
        units = self.units.subset(keep)
        return replace(
            self, rows=self.rows[keep], labels=self.labels[keep], units=units, unlabelled=None
        )

    def blocks(self) -> Iterator[slice]:
        return row_blocks(len(self.rows), 8 * self.n_voters)

    @property
    def is_hard(self) -> bool:
        """Whether every voter names one class, so that each loss is 0 or 1."""
        return self.read(slice(1))[0].dtype == bool

    @cached_property
    def pooled_tables(self) -> PairTables:
        """`tables`, with any unlabelled rows behind the disagreements too."""
        return self.tables if self.unlabelled is None else self.tables.pooled_with(self.unlabelled)

    @cached_property
    def tables(self) -> PairTables:
        shape = (self.n_voters, self.n_voters)
        both, wrong, counts = np.zeros(shape), np.zeros((1, 1)), np.zeros((1, 1))
        for block in self.blocks():
            losses, scored = self.read(block)
            # Sums of zeros and ones are exact in float32, at twice the speed.
            dtype: Any = (
                np.float32
                if losses.dtype == bool and not self.units.has_shared_units
                else np.float64
            )
            L = losses.astype(dtype)
            V = np.ones((len(L), 1), dtype) if scored is None else scored.astype(dtype)
            if self.units.has_shared_units:  # weighting both factors averages each row's product
                root = np.sqrt(self.units.weights[block, None] * self.units.n)
                L, V = L * root, V * root
            both += L.T @ L
            wrong, counts = wrong + L.T @ V, counts + V.T @ V
        counts = counts.round()
        wrong, divisor = np.broadcast_to(wrong, shape), np.maximum(counts, 1)
        risks = np.minimum(wrong.diagonal() / divisor.diagonal(), 1)
        disagreements = (wrong + wrong.T - 2 * both) / divisor
        n, n_pairs = int(counts.diagonal().min()), int(counts.min())
        return PairTables(risks, both / divisor, disagreements, n, n_pairs, n_pairs, counts)


@dataclass(frozen=True)
class OutOfBagLosses(LossTable):
    """Each voter is scored on the rows outside its own subsample; other losses are stored as 0."""

    losses: Array
    unseen: Array
    has_folds: bool = False
    """Whether each voter has its own fold of the rows, so that no pair can be scored."""

    def read(self, block: slice) -> tuple[Array, Array]:
        return self.losses[self.rows[block]], self.unseen[self.rows[block]]


@dataclass(frozen=True)
class HeldOutLosses(LossTable):
    """No voter saw any of the rows, so the whole vote can be scored on each."""

    ballots: Callable[[Array], Array]
    n_classes: int

    def read(self, block: slice) -> tuple[Array, None]:
        return losses_of(self.ballots(self.rows[block]), self.labels[block]), None

    def outcome(self, weights: Array) -> tuple[Array, Array]:
        """For each row: the weight on wrong answers, rounded up, and whether the vote errs."""
        if weights.tobytes() not in self._outcomes:
            self.score_votes(weights[None])
        return self._outcomes[weights.tobytes()]

    @cached_property
    def _outcomes(self) -> dict[bytes, tuple[Array, Array]]:
        return {}

    def score_votes(self, posteriors: Array) -> None:
        """Work out the `outcome` of each row of `posteriors` in one pass over the ballots."""
        wrong_weight = np.empty((len(posteriors), len(self.rows)))
        errs = np.zeros(wrong_weight.shape, bool)
        # Raised by more than any float32 sum can lose.
        upper = (posteriors.T * (1 + (self.n_voters + 2) * 2.0**-23)).astype(np.float32, order="C")
        for block in self.blocks():
            ballots, labels = self.ballots(self.rows[block]), self.labels[block]
            wrong_weight[:, block] = (losses_of(ballots, labels).astype(np.float32) @ upper).T
            for weights, wrong, errors in zip(posteriors, wrong_weight, errs, strict=True):
                close = np.flatnonzero(wrong[block] > 0.499)  # elsewhere the right class has won
                totals = settled(tally(ballots[close], weights, self.n_classes))
                errors[block.start + close] = totals.argmax(axis=1) != labels[close]
        for weights, wrong, errors in zip(posteriors, wrong_weight, errs, strict=True):
            self._outcomes[weights.tobytes()] = np.minimum(wrong, 1, out=wrong), errors
