"""Bound rows that chose a threshold or an interval's width: which bounds must pay for that."""

from dataclasses import dataclass
from typing import NamedTuple

from skpacbayes._metrics.evidence import FALSE_NEGATIVE, FALSE_POSITIVE, TRUE_POSITIVE, Evidence
from skpacbayes._theory.shares import Share
from skpacbayes._theory.theorems import Claim
from skpacbayes._theory.theorems.requirement import OrderStatisticTail
from .scored import Rows


class OrderStatisticTest(NamedTuple):
    """A threshold that is one class's k-th score. The other class had no say in it."""

    code: int
    """That class."""
    claim: Claim
    """The binomial tail of the rows beyond the k-th. It is exact at any δ, as k was fixed."""


class IntervalTest(NamedTuple):
    """How the width of intervals was chosen on the bound rows."""

    rows: Rows
    """Those that can test any width, at the `price` of choosing one."""
    price: Share
    exact: Claim | None
    """The claim on how often all intervals miss, which needs no price: its rank was fixed."""


class ScreenTest(NamedTuple):
    """How a threshold was chosen on the bound rows."""

    rows: Rows
    """All of them."""
    searches: tuple[Share, ...]
    price: tuple[Share, ...]
    """What a bound pays if the choice of the threshold can have flattered it."""
    test: OrderStatisticTest | None


@dataclass(frozen=True, kw_only=True)
class ScreenRows(Evidence):
    """All the bound rows, for the metrics that look at one class at a time or at scores alone."""

    paying: Evidence
    """Those that can test any threshold, at the price of choosing one."""
    screen: ScreenTest
    is_whole: bool
    """Whether the rows are as the test counted them: unweighted, and not a subgroup."""

    @property
    def has_independent_parts(self) -> bool:
        return False  # one threshold was chosen on all of them

    def rate(self, target: int, events: tuple[int, ...], others: tuple[int, ...]) -> Claim:
        code = target if TRUE_POSITIVE in events + others else 1 - target
        observed, test = super().rate(target, events, others), self.screen.test
        if test and code != test.code:
            return observed
        if test and self.is_whole and events in ((FALSE_NEGATIVE,), (FALSE_POSITIVE,)):
            tail = test.claim._replace(theorem=OrderStatisticTail.name)
            return tail.with_estimate(observed.estimate)
        return self.paying.rate(target, events, others).paying(*self.screen.price)
