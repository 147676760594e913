"""Voter sets: where the voters come from, and which rows may score each of them."""

from ._bagged import Bagged
from ._base import VoterSet
from ._cross_fitted import CrossFitted
from ._held_out import HeldOut
from ._portfolio import Portfolio
from ._precomputed import Precomputed
from ._prefit import Prefit
from ._stumps import Stumps

__all__ = [
    "Bagged",
    "CrossFitted",
    "HeldOut",
    "Portfolio",
    "Precomputed",
    "Prefit",
    "Stumps",
    "VoterSet",
]
