"""The claim about one predictor that was fixed without the rows that score it."""

from .._data.tables import Array
from .._data.units import Units
from ._theorem import Claim
from .binomial_tail import BinomialTail
from .chernoff import Chernoff


def fixed_predictor_claim(losses: Array, units: Units) -> Claim:
    """The claim on the mean of `losses`, shape (n_rows,): booleans, or numbers in [0, 1].

    The exact binomial tail needs each loss to be 0 or 1. Only the type can promise that, not the
    values, and a group's mean is no such loss.
    """
    risk = units.mean(losses)
    if losses.dtype == bool and not units.has_groups:
        claim = BinomialTail.claim(errors=int(losses.sum()), n=units.n)
    else:
        claim = Chernoff.claim(risk=risk, n=units.n)
    return claim.with_estimate(risk if units.n else None)


def expected_bound(errs: Array, units: Units, n: int, delta: float) -> float:
    """About what that claim gives on n units, from the errors on a sample of them. To steer by."""
    risk = units.mean(errs)
    if units.has_groups:
        return Chernoff.claim(risk=risk, n=n).value(delta)
    return BinomialTail.claim(errors=round(risk * n), n=n).value(delta)
