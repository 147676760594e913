"""The bound rows of a threshold classifier: which bounds must pay for the threshold's choice."""

from typing import NamedTuple

from skpacbayes._metrics.evidence import FALSE_NEGATIVE, FALSE_POSITIVE, TRUE_POSITIVE, Evidence
from skpacbayes._theory.shares import Share
from skpacbayes._theory.theorems import Claim


class OrderStatisticTest(NamedTuple):
    """A threshold that is one class's k-th score. The other class had no say in it."""

    code: int
    """That class."""
    claim: Claim
    """The binomial tail of the rows beyond the k-th. It is exact at any δ, as k was fixed."""


class ScreenRows(NamedTuple):
    """A `Source` for the metrics that look at one class at a time, or at scores alone."""

    evidence: Evidence
    """All the bound rows."""
    paying: Evidence
    """Those that can test any threshold, at the `price` of choosing one."""
    price: tuple[Share, ...]
    test: OrderStatisticTest | None
    is_whole: bool
    """Whether the rows are as the test counted them: unweighted, and not a subgroup."""

    def rate(self, target: int, events: tuple[int, ...], others: tuple[int, ...]) -> Claim:
        code = target if TRUE_POSITIVE in events + others else 1 - target
        observed = self.evidence.rate(target, events, others)
        if self.test and code != self.test.code:
            return observed
        if self.test and self.is_whole and events in ((FALSE_NEGATIVE,), (FALSE_POSITIVE,)):
            return self.test.claim.with_estimate(observed.estimate)
        return self.paying.rate(target, events, others).paying(*self.price)
