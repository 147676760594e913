"""The numbers that every bound on a vote starts from."""

from typing import NamedTuple

from .._data.tables import Array
from .._data.units import Units


class Moments(NamedTuple):
    """Empirical moments of the weight on wrong answers, and the rows behind each."""

    risk: float
    joint_error: float
    disagreement: float
    n: int
    n_pairs: int
    n_disagreement: int


def moments_of(wrong: Array, units: Units, n: int) -> Moments:
    risk, joint_error = units.mean(wrong), units.mean(wrong**2)
    return Moments(risk, joint_error, max(2 * (risk - joint_error), 0.0), n, n, n)
