"""A fitted voter set."""

from collections.abc import Sequence
from typing import Any

from .._data.tables import Array, Table, bytes_per_row, take_rows
from .._data.units import Units
from .._statistics.ballots import tally
from .._statistics.losses import HeldOutLosses


class Committee:
    """Voters that answer in class codes. Subclasses say how."""

    has_complements = False
    """Whether each voter at an even position is followed by its opposite."""
    is_soft = False
    subsamples: Array | None = None
    """For out-of-bag voters: voters × units, set where one trained on it, in `np.packbits` form."""

    def __init__(self, voters: Sequence[Any], names: Sequence[str], classes: Array) -> None:
        self.voters, self.names, self.classes = list(voters), list(names), classes

    def ballots(self, X: Table) -> Array:
        raise NotImplementedError

    def tally(self, X: Table, weights: Array) -> Array:
        return tally(self.ballots(X), weights, len(self.classes))

    def row_bytes(self, X: Table) -> int:
        per_voter = 4 * len(self.classes) if self.is_soft else 8
        return bytes_per_row(X) + per_voter * len(self.voters) + 8 * len(self.classes)

    def score(self, X: Table, rows: Array, labels: Array, units: Units) -> HeldOutLosses:
        """The losses on `rows` of X, which no voter was trained on."""
        return HeldOutLosses(
            rows,
            labels,
            units,
            len(self.voters),
            lambda block: self.ballots(take_rows(X, block)),
            len(self.classes),
        )
