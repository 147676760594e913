"""A vote with whole-number weights, and the share of δ that naming it costs."""

from typing import NamedTuple

import numpy as np

from skpacbayes._data.tables import Array
from skpacbayes._estimators.gaussian.posterior import Candidate
from skpacbayes._theory.shares import Share, booster_points_share, points_share
from .pool import SignFeatures, sign_norm


class Card(NamedTuple):
    """Each voter adds its points where it holds, and subtracts them elsewhere."""

    points: Array
    """Whole numbers, shape (n_voters, n_scores). Every voter has one that is not zero."""
    worth: float
    """The points that one unit of the booster's log-odds adds. It is 0 with no centre."""
    multiple: float = 1.0
    """The Gaussian posterior's mean scores are the totals times this, and so predict alike."""

    def totals(self, centre: Array, signs: Array) -> Array:
        """Add up each row's points, (n_rows, n_scores). The sums are exact, so ties stay ties."""
        answers = SignFeatures(signs[:, : len(self.points)])
        return answers.times(self.points.astype(float)) + self.worth * centre


def mean_scores(mean: Candidate | Card, centre: Array, signs: Array) -> Array:
    """Compute the scores that decide `predict`, (n_rows, n_scores), for real or whole weights.

    `centre` holds the booster's scores and `signs` the voters' answers. A mean from an earlier
    round uses only the first voters.
    """
    if isinstance(mean, Card):
        return mean.multiple * mean.totals(centre, signs)
    count = len(mean.shift)
    return mean.scale * sign_norm(count) * centre + SignFeatures(signs[:, :count]).times(mean.shift)


def card_ledger(chosen: int, points: int, total: int, *, has_centre: bool) -> tuple[Share, ...]:
    """What Occam's bound pays for a card. The numbers are those of `points_share`."""
    if has_centre and not chosen:
        return (booster_points_share(adds_points=False),)
    line = points_share(chosen, points, total)
    return (booster_points_share(adds_points=True), line) if has_centre else (line,)


def size_of(points: Array) -> tuple[int, int]:
    """Count the weights that are not zero, and add up their absolute values."""
    return int(np.count_nonzero(points)), int(np.abs(points).sum())
