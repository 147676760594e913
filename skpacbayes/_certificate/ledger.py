"""A certificate's record of how δ was divided."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from skpacbayes._theory.shares import Share
from .wording import sentence_for


class LedgerLine(NamedTuple):
    """A choice that was paid for, and the part of δ that it leaves."""

    reason: str
    nats: float
    """ln(1/fraction), since the fraction left by a large search can underflow."""

    @property
    def fraction(self) -> float:
        return math.exp(-self.nats)


def in_sentences(delta: float, ledger: Sequence[Share]) -> list[str]:
    opening = f"The chance that the bound is false is at most delta = {delta:g}."
    if not ledger:
        return [f"{opening} The theorem gets all of it."]
    lines = [f"{sentence_for(share)} gets {_part(share.nats)} of that." for share in ledger]
    left = _small(sum(share.nats for share in ledger) - math.log(delta))
    return [opening, *lines, f"That leaves {left} for the theorem."]


def _part(nats: float) -> str:
    return f"{100 * math.exp(-nats):.3g}%" if nats < 9 else _small(nats)


def _small(nats: float) -> str:
    return f"{math.exp(-nats):.3g}" if nats < 600 else f"exp(-{nats:.0f})"
