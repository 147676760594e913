"""Several samples of losses as histograms on one short list of levels, for Gaffke's bound."""

from collections.abc import Sequence

import numpy as np

from skpacbayes._data.domains import Numbers
from .bins import bin_starts


def shared_histograms(samples: Sequence[Numbers], n_levels: int) -> tuple[Numbers, Numbers, float]:
    """At most `n_levels` levels, each sample's whole count at each, and the highest level moved to.

    The samples are arrays of losses in [0, 1], not all empty. The counts have shape
    (n_samples, n_levels). If there are too many distinct losses, they are moved apart in pairs,
    keeping their sum, until each is on a level. The last one left over is raised to the next.
    """
    distinct, repeats = np.unique(np.concatenate(samples), return_counts=True)
    levels = distinct
    if len(distinct) > n_levels:
        levels = np.union1d(distinct[bin_starts(distinct, repeats, n_levels - 1)], distinct[-1])
    between = np.setdiff1d(distinct, levels, assume_unique=True)
    highest_moved = levels[np.searchsorted(levels, between[-1])] if len(between) else 0.0
    return levels, np.array([_counts(own, levels) for own in samples]), float(highest_moved)


def _counts(losses: Numbers, levels: Numbers) -> Numbers:
    below = np.searchsorted(levels, losses, side="right") - 1
    widths = np.append(np.diff(levels), 1.0)
    raised, rests = np.divmod(np.bincount(below, losses - levels[below], len(levels)), widths)
    counts = np.bincount(below, minlength=len(levels))
    rests[raised >= counts] = 0.0  # only rounding can have left something
    # Each bin now has at most one loss inside it, `rests` above its level. Of two such losses the
    # higher rises and the lower falls, until one of them is on a level.
    loose = None
    for lower in np.flatnonzero(rests)[::-1]:
        if loose is None:
            loose = lower
        elif rests[lower] < (room := widths[loose] - rests[loose]):
            rests[loose] += rests[lower]
        else:
            raised[loose] += 1
            rests[lower] -= room
            loose = lower
    if loose is not None:
        raised[loose] += 1
    return (counts - raised + np.append(0, raised[:-1])).astype(np.int64)
