"""The voters' losses on the bound rows."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np

from skpacbayes._data.tables import Array, row_blocks
from skpacbayes._data.units import Units
from .ballots import BallotVotes, Votes, losses_of
from .pairs import PairTables, RowTables, Tables

_MOST_PAIRED = 1000
_SEARCH_BYTES = 2**28


@dataclass(frozen=True)
class LossTable:
    """A rows × voters table that is only ever read in blocks of rows."""

    rows: Array
    """Positions in the underlying store."""
    labels: Array
    units: Units
    n_voters: int
    unlabelled: Tables | None = field(default=None, kw_only=True)
    """The same voters' tables on further rows, of which only the disagreements mean anything."""

    def read(self, block: slice) -> tuple[Array, Array | None]:
        """The losses, (n_rows, n_voters), and a mask of those that count; None means all."""
        raise NotImplementedError

    def subset(self, keep: Array) -> "LossTable":
        rows, labels, units = self.rows[keep], self.labels[keep], self.units.subset(keep)
        return replace(self, rows=rows, labels=labels, units=units, unlabelled=None)

    def blocks(self) -> Iterator[slice]:
        return row_blocks(len(self.rows), 8 * self.n_voters)

    @property
    def is_hard(self) -> bool:
        """Whether every voter names one class, so that each loss is 0 or 1."""
        return self.read(slice(1))[0].dtype == bool

    @cached_property
    def pooled_tables(self) -> Tables:
        """`tables`, with the disagreements measured on any unlabelled rows too."""
        return self.tables if self.unlabelled is None else self.tables.pooled_with(self.unlabelled)

    @cached_property
    def tables(self) -> Tables:
        return self.pair_tables()

    def pair_tables(self) -> PairTables:
        shape = (self.n_voters, self.n_voters)
        both, wrong, counts = np.zeros(shape), np.zeros((1, 1)), np.zeros((1, 1))
        for block in self.blocks():
            losses, scored = self.read(block)
            # Sums of zeros and ones are exact in float32, at twice the speed.
            is_exact = losses.dtype == bool and not self.units.has_shared_units
            dtype: Any = np.float32 if is_exact else np.float64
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
    shortcut: Callable[[Array, Array], Votes] | None = None
    """From rows and their labels to their votes, if that is cheaper than `ballots`."""
    shortcut_bytes: int = 0
    """The memory that the shortcut takes for one row."""

    @cached_property
    def tables(self) -> Tables:
        """Tabulate pairs if the voters are few, which spares a search its passes over the rows."""
        is_tall = self.n_voters <= min(len(self.rows), _MOST_PAIRED)
        return self.pair_tables() if is_tall else RowTables(replace(self))  # no cycle holds X

    def votes(self, block: slice | Array) -> Votes:
        rows, labels = self.rows[block], self.labels[block]
        if self.shortcut is None:
            return BallotVotes(self.ballots(rows), labels, self.n_classes)
        return self.shortcut(rows, labels)

    @property
    def _row_bytes(self) -> int:
        return self.shortcut_bytes or 8 * (self.n_voters + self.n_classes)

    def vote_blocks(self) -> Iterator[slice]:
        return row_blocks(len(self.rows), self._row_bytes)

    def sample(self, most_rows: float) -> tuple[Votes, Array]:
        """The votes on evenly spaced rows, and those rows' weights."""
        step = math.ceil(len(self.rows) / min(most_rows, _SEARCH_BYTES / self._row_bytes))
        weights = self.units.weights[::step]
        return self.votes(slice(None, None, step)), weights / weights.sum()

    @cached_property
    def search_sample(self) -> tuple[Votes, Array]:
        return self.sample(math.inf)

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
        for block in self.vote_blocks():
            wrong_weight[:, block], errs[:, block] = self.votes(block).outcomes(posteriors)
        for weights, wrong, errors in zip(posteriors, wrong_weight, errs, strict=True):
            self._outcomes[weights.tobytes()] = np.minimum(wrong, 1, out=wrong), errors
