"""A vote with whole-number weights, and the share of δ that naming it costs."""

from typing import NamedTuple

import numpy as np

from skpacbayes._data.tables import Array
from skpacbayes._estimators.gaussian.posterior import Candidate
from skpacbayes._theory.shares import Share, booster_points_share, points_share
from .pool import scores_of, sign_features


class Card(NamedTuple):
    """Each voter adds its points where it holds, and subtracts them elsewhere."""

    points: Array
    """Whole numbers, shape (n_voters, n_scores). Every voter has one that is not zero."""
    worth: float
    """The points that one unit of the booster's log-odds adds. It is 0 with no centre."""
    multiple: float = 1.0
    """The Gaussian posterior's mean scores are the totals times this, and so predict alike."""

    def totals(self, centre: Array, signs: Array) -> Array:
        """Shape (n_rows, n_scores). Sums of whole numbers are exact, so a tie is always a tie."""
        answers = sign_features(signs[:, : len(self.points)])
        return answers.times(self.points.astype(float)) + self.worth * centre


def mean_scores(mean: Candidate | Card, centre: Array, signs: Array) -> Array:
    """The scores that decide `predict`, (n_rows, n_scores), with real weights or whole ones."""
    if isinstance(mean, Card):
        return mean.multiple * mean.totals(centre, signs)
    return scores_of(mean, centre, signs)


def card_ledger(chosen: int, points: int, total: int, *, has_centre: bool) -> tuple[Share, ...]:
    """What Occam's bound pays for a card. The numbers are those of `points_share`."""
    if has_centre and not chosen:
        return (booster_points_share(adds_points=False),)
    line = points_share(chosen, points, total)
    return (booster_points_share(adds_points=True), line) if has_centre else (line,)


def size_of(points: Array) -> tuple[int, int]:
    """How many of the points are not zero, and the sum of their sizes."""
    return int(np.count_nonzero(points)), int(np.abs(points).sum())
