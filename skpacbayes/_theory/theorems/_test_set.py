"""The claim about one predictor that was fixed without the rows that score it."""

from skpacbayes._data.tables import Array
from skpacbayes._data.units import Units
from ._theorem import Claim
from .betting import Betting
from .binomial_tail import BinomialTail


def fixed_predictor_claim(losses: Array, units: Units, n: int | None = None) -> Claim:
    """The claim on the mean of `losses`, shape (n_rows,): booleans, or numbers in [0, 1].

    The exact binomial tail needs each loss to be 0 or 1. Only the type can promise that, not the
    values, and a group's mean is no such loss.

    `n` is for a search, whose rows are a sample of n units. The claim is then only a forecast.
    """
    risk = units.mean(losses)
    if losses.dtype == bool and not units.has_groups:
        claim = BinomialTail.claim(
            errors=round(risk * n) if n else int(losses.sum()), n=n or units.n
        )
    else:
        claim = Betting.of(units.means(losses), n)
    return claim.with_estimate(risk if units.n else None)
