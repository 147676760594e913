"""Bounds by betting, after Waudby-Smith and Ramdas, and Orabona and Jun.

A gambler stakes a part c of their wealth, on each row, on the loss being below a supposed mean μ.
If μ is the true mean the bets are fair, and the wealth rarely grows to 1/δ. So a μ at which it does
is ruled out. The wealth is averaged over a fixed grid of bets.
"""

from collections.abc import Callable

import numpy as np

from skpacbayes._data.domains import Numbers
from skpacbayes._theory.shares import BETS

# Stored certificates are verified against these grids: they can never change.
_N_USUAL, _N_SMALL = 16, 8
_LEVELS = np.sin(np.linspace(0, np.pi / 2, 33)) ** 2
_BISECTIONS = 50


def bets(n: int) -> tuple[Numbers, Numbers]:
    """The bets for n losses, and the logarithms of their weights.

    The best bet is about √(2 ln(1/δ)/n)·(1 − μ)/deviation, which is above 3/√n unless μ is large.
    """
    least = min(3 / np.sqrt(n), 0.5)
    usual = np.geomspace(1, least, _N_USUAL)
    small = np.geomspace(least, least**2 / 9, _N_SMALL + 1)[1:]
    weights = [BETS["usual"] / _N_USUAL] * _N_USUAL + [BETS["small"] / _N_SMALL] * _N_SMALL
    return np.append(usual, small), np.log(weights)


def first_ruled_out(log_wealth: Callable[[float, Numbers], Numbers], n: int, nats: float) -> float:
    """The least μ in [0, 1) at which the mean wealth reaches 1/δ, rounded up; 1 if there is none.

    `log_wealth` takes μ and the bets, shape (n_bets,), and returns each bet's. It must rise with μ.
    """
    (stakes, log_weights), low, high = bets(n), 0.0, 1.0
    needed = nats + 1e-14 * n  # more than rounding can add to a sum of n logarithms
    with np.errstate(divide="ignore"):
        for _ in range(_BISECTIONS):
            middle = (low + high) / 2
            is_ruled_out = np.logaddexp.reduce(log_wealth(middle, stakes) + log_weights) >= needed
            low, high = (low, middle) if is_ruled_out else (middle, high)
    return high


def histogram(losses: Numbers, repeats: Numbers = 1.0) -> tuple[Numbers, Numbers]:
    """Losses in [0, 1], shape (n,), as at most 33 levels and how many losses are at each.

    Each loss is split between its two neighbouring levels so that its mean is kept. The logarithm
    of the wealth is concave in a loss, so that can only lower it. `repeats` says how often each
    loss occurs.
    """
    counts: Numbers = sum(
        np.bincount(at, part * repeats, len(_LEVELS)) for at, part in _split(losses)
    )
    return _LEVELS[counts > 0], counts[counts > 0]


def _split(numbers: Numbers) -> list[tuple[Numbers, Numbers]]:
    """The level below each number and the one above, each with the part of it that goes there."""
    below = np.minimum(np.searchsorted(_LEVELS, numbers, side="right"), len(_LEVELS) - 1) - 1
    upper_part = (numbers - _LEVELS[below]) / np.diff(_LEVELS)[below]
    return [(below, 1 - upper_part), (below + 1, upper_part)]
