"""Populations of stored scores, on which any metric at any threshold is a plain sum."""

from typing import NamedTuple

import numpy as np
from scipy.special import expit


class Drawn(NamedTuple):
    scores: np.ndarray
    y: np.ndarray
    groups: np.ndarray | None
    points: np.ndarray
    """Which point of the population each row is."""


class ScorePopulation:
    """Equally likely units, each a run of fixed rows. Units weigh equally, whatever their size."""

    def __init__(self, scores, y, sizes, n):
        self.scores, self.y, self.sizes, self.n = scores, y, sizes, n
        self.starts, self.mass = np.cumsum(sizes) - sizes, np.repeat(1 / sizes, sizes) / len(sizes)

    def draw(self, rng, chances=None):
        units = rng.choice(len(self.sizes), self.n, p=chances)
        groups = np.arange(self.n).repeat(self.sizes[units])
        within = np.arange(len(groups)) - np.searchsorted(groups, groups)
        points = self.starts[units][groups] + within
        return Drawn(
            self.scores[points], self.y[points], groups if self.has_groups else None, points
        )

    @property
    def has_groups(self):
        return self.sizes.max() > 1

    def rates(self, threshold, mass=None):
        cells = 2 * self.y + (self.scores >= threshold)
        tn, fp, fn, tp = np.bincount(cells, self.mass if mass is None else mass, 4)
        with np.errstate(invalid="ignore"):
            return {
                "recall": tp / (tp + fn),
                "specificity": tn / (tn + fp),
                "precision": tp / (tp + fp),
                "npv": tn / (tn + fn),
                "f1": 2 * tp / (2 * tp + fp + fn),
            }


def _populations():
    rng, size = np.random.default_rng(0), 4000
    single, sizes = np.ones(size, int), rng.integers(1, 6, size // 3)

    def population(logits, sizes, n, digits=9):
        """The rows of a unit are near copies, with one label."""
        y = (rng.random(len(sizes)) < expit(logits)).astype(int).repeat(sizes)
        scores = expit(logits.repeat(sizes) + rng.normal(0, 0.2, len(y)))
        return ScorePopulation(scores.round(digits), y, sizes, n)

    return {
        "tied scores": population(rng.normal(0, 2.5, size), single, 300, digits=1),
        "rare class": population(rng.normal(-5, 2.5, size), single, 1000),
        "groups": population(rng.normal(0, 2.5, len(sizes)), sizes, 200),
    }


POPULATIONS = _populations()
