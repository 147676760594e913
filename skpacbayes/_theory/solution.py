"""What a solver hands to an estimator."""

from dataclasses import dataclass
from typing import Any, Protocol

from skpacbayes._data.tables import Array
from skpacbayes._data.units import Units
from .shares import Share
from .theorems import Choice, Claim


class ScoredRows(Protocol):
    """What a model says about its bound rows, in the form that its `Solution` reads."""

    @property
    def labels(self) -> Array: ...

    @property
    def units(self) -> Units: ...

    def subset(self, keep: Array) -> "ScoredRows":
        """The rows at these positions."""


@dataclass(frozen=True, kw_only=True)
class Solution:
    """A posterior and the choices that it must pay for. It holds no rows, and is stored."""

    choice: Choice
    remedy: str = "More rows would help."
    """What to advise if the certificate is vacuous."""
    occam: tuple[Share, ...] | None = None
    """If the prior rows fixed a family that holds this very predictor: the cost of picking it.

    Any test-set bound then holds for it on the bound rows, for any quantity, at that share of δ.
    """
    batch_obstacle: str | None = "none is known for it"
    """Why no transductive theorem covers it, or None if one does."""
    searches: tuple[Share, ...] = ()
    """The searches that it has won since it was fitted."""

    def claims(self, rows: Any) -> dict[str, Claim]:
        """Every claim that applies, by name, about the bound rows or any blind part of them."""
        raise NotImplementedError

    def reported(self, rows: Any, share: Share) -> Claim:
        """The claim that the user's `bound` asks for about one of several parts, at its share."""
        return self.choice.pick(self.claims(rows)).paying(share)
