"""The numbers that every bound on a vote starts from."""

from typing import NamedTuple

from skpacbayes._data.tables import Array
from skpacbayes._data.units import Units


class Moments(NamedTuple):
    """What the bound rows say about W, the posterior's weight on wrong answers for a row.

    Out of bag, pairs of voters are scored on fewer rows than single voters, so `risk` need not
    equal ``joint_error + disagreement / 2``. The latter is the risk on the pairs' own rows.

    Attributes
    ----------
    risk : float
        The mean of W: how often a voter drawn from the posterior errs.
    joint_error : float
        The mean of W²: how often two such voters both err.
    disagreement : float
        The mean of 2W(1 − W): how often exactly one of the two errs.
    n : int
        The rows, or groups, behind `risk`.
    n_pairs : int
        Those behind `joint_error`.
    n_disagreement : int
        Those behind `disagreement`. They are the same as the last, unless the bound sets
        `VoteBound.uses_unlabeled`.
    """

    risk: float
    joint_error: float
    disagreement: float
    n: int
    n_pairs: int
    n_disagreement: int


def moments_of(wrong: Array, units: Units, n: int) -> Moments:
    """From W on each row, shape (n_rows,). Those rows can be a sample of the n that count."""
    risk, joint_error = units.mean(wrong), units.mean(wrong**2)
    return Moments(risk, joint_error, max(2 * (risk - joint_error), 0.0), n, n, n)
