"""The bound on a set covering machine, which a few training rows and a short message determine."""

import math
from typing import Any

from skpacbayes._data.domains import Numbers, count, size
from skpacbayes._theory.numerics.tails import invert_binomial
from ._inputs import ERRORS, Input, N
from .binomial_tail import CountsErrors


class SampleCompression(CountsErrors):
    name = "sample_compression"
    wording = (
        "The sample-compression bound of Littlestone and Warmuth, as Marchand and Shawe-Taylor "
        "apply it: the binomial tail, shared among all sets of rules of this size."
    )
    inputs = (
        ERRORS,
        N,
        Input("n_total", size, "training rows that a threshold could come from"),
        Input("n_features", size, "features that a rule could test"),
        Input("rules", count, "rules whose threshold is a training row's value"),
        Input("zero_rules", count, "rules whose threshold is 0"),
    )

    def bound(self, nats: Numbers, errors: int, n: int, **machine: int) -> Numbers:
        left = n - machine["rules"]  # the machine is fixed for all but its thresholds' rows
        if errors >= left:
            return 1.0
        return invert_binomial(errors, left, (nats + description_nats(**machine)) * (1 + 1e-13))

    def check(self, errors: Numbers, n: Numbers, **others: Any) -> None:
        super().check(errors, n)
        if n > others["n_total"]:
            raise ValueError("n must be at most n_total.")


def description_nats(n_total: int, n_features: int, rules: int, zero_rules: int) -> float:
    """ln(1/π): the cost of naming how many rules there are, which ones, and for which class."""
    total, tests = rules + zero_rules, math.log(2 * n_features)
    which = total * tests + rules * math.log(n_total)
    orders = math.lgamma(rules + 1) + math.lgamma(zero_rules + 1)
    return max(which - orders, 0.0) + math.log(2 * (total + 1) * (total + 2))
