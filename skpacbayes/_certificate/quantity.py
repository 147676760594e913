"""What a certificate bounds."""

import math
import re
from collections.abc import Sequence
from typing import NamedTuple

_NUMBER = r"(\d[\d.]*(?:e[+-]?\d+)?)"
_CLIPPED = re.compile(rf"mean (absolute|squared) error \(residuals clipped at {_NUMBER}\)")
_LIMIT = re.compile(rf"No loss can exceed {_NUMBER}\.")


class Quantity(NamedTuple):
    """A loss or a metric, the rows that it is averaged over, its range and the side of its bound.

    Theorems bound a number in [0, 1] from above. For an upper bound, that number is the quantity
    divided by `max_loss`. For a lower bound it is one minus that, as the miss rate is for recall.
    """

    name: str = "error rate"
    rows: str = ""
    """Such as "on class 'a'". Empty for all future rows."""
    max_loss: float = 1.0
    """The range is from 0 to this. Unless it is 1, use `clipped_error` or `limit_in_words`."""
    side: str = "upper"

    @property
    def text(self) -> str:
        return f"{self.name} {self.rows}".strip()

    def over(self, rows: str) -> "Quantity":
        return self._replace(rows=f"{self.rows} {rows}".strip())

    def in_own_units(self, number: float) -> float:
        """From the number that a theorem bounds to the quantity."""
        return float(self.max_loss * (number if self.side == "upper" else 1 - number))


ERROR_RATE = Quantity()


def clipped_error(loss: str, clip: float) -> Quantity:
    """The mean of min(|residual|, clip), or for the "squared" `loss` of its square."""
    name = f"mean {loss} error (residuals clipped at {clip:.6g})"
    return Quantity(name, max_loss=clip ** (2 if loss == "squared" else 1))


def limit_in_words(max_loss: float) -> str:
    """The assumption that states the range of any other quantity whose name starts with "mean"."""
    return f"No loss can exceed {max_loss:g}."


def limit_assumption(quantity: Quantity) -> tuple[str, ...]:
    """That assumption, if this quantity needs it."""
    is_needed = quantity.name.startswith("mean ") and not _CLIPPED.match(quantity.name)
    return (limit_in_words(quantity.max_loss),) * is_needed


def fits_range(text: str, assumptions: Sequence[str], max_loss: float) -> bool:
    """Whether `max_loss` is the one that a reader would take from the certificate's words.

    Otherwise an edited `max_loss` would scale the value down, and the arithmetic would still agree.
    """
    stated, limits = 1.0, [found for each in assumptions if (found := _LIMIT.fullmatch(each))]
    if clipped := _CLIPPED.match(text):
        stated = clipped_error(clipped[1], float(clipped[2])).max_loss
    elif text.startswith("mean ") and limits:
        stated = max(float(found[1]) for found in limits)
    else:
        return max_loss == stated
    return math.isclose(max_loss, stated, rel_tol=2e-5)  # the words have six digits
