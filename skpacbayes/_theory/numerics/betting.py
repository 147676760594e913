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


def first_ruled_out(
    factors: Callable[[float, Numbers], Numbers], counts: Numbers, n: int, nats: float
) -> float:
    """The least μ in [0, 1) at which the mean wealth reaches 1/δ, rounded up; 1 if there is none.

    `factors` takes μ and the bets, and gives what one row of each bar of a histogram multiplies the
    wealth by, shape (n_bets, n_bars). It must rise with μ. `counts` holds each bar's rows.
    """
    (stakes, log_weights), rows, low, high = bets(n), np.asarray(counts), 0.0, 1.0
    needed = nats + 1e-14 * n  # more than rounding can add to a sum of n logarithms
    with np.errstate(divide="ignore"):
        for _ in range(_BISECTIONS):
            middle = (low + high) / 2
            log_wealth = np.where(rows > 0, np.log(factors(middle, stakes)), 0) @ rows
            is_ruled_out = np.logaddexp.reduce(log_wealth + log_weights) >= needed
            low, high = (low, middle) if is_ruled_out else (middle, high)
    return high


def histogram(losses: Numbers, repeats: Numbers = 1.0) -> tuple[Numbers, Numbers]:
    """Losses in [0, 1], shape (n,), as at most 33 levels and how many losses are at each.

    Each loss is split between its two neighbouring levels so that its mean is kept. The logarithm
    of the wealth is concave in a loss, so that can only lower it. `repeats` says how often each
    loss occurs.
    """
    below = np.minimum(np.searchsorted(_LEVELS, losses, side="right"), len(_LEVELS) - 1) - 1
    upper_part = (losses - _LEVELS[below]) / np.diff(_LEVELS)[below]
    counts = np.bincount(below, (1 - upper_part) * repeats, len(_LEVELS))
    counts = counts + np.bincount(below + 1, upper_part * repeats, len(_LEVELS))
    return _LEVELS[counts > 0], counts[counts > 0]
