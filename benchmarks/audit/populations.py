"""Distributions on finitely many points, so that a model's true risk is a plain sum."""

from typing import NamedTuple

import numpy as np
from scipy.special import expit

POINTS = 3000


class Sample(NamedTuple):
    X: np.ndarray
    y: np.ndarray
    groups: np.ndarray | None


class Population(NamedTuple):
    """Equally likely units of `unit_size` adjacent rows, which share one label drawn at random."""

    X: np.ndarray
    positive: np.ndarray
    """For each row, the probability of class 1."""
    unit_size: int = 1

    def draw(self, n, rng):
        first = self.unit_size * rng.integers(len(self.X) // self.unit_size, size=n)
        rows = (first[:, None] + np.arange(self.unit_size)).ravel()
        y = (rng.random(n) < self.positive[first]).astype(int).repeat(self.unit_size)
        groups = np.arange(n).repeat(self.unit_size) if self.unit_size > 1 else None
        return Sample(self.X[rows], y, groups)

    def mean(self, loss_if_0, loss_if_1):
        return np.mean((1 - self.positive) * loss_if_0 + self.positive * loss_if_1)

    def risk(self, predicted):
        return self.mean(predicted != 0, predicted != 1)

    def class_risk(self, predicted, label):
        mass = self.positive if label else 1 - self.positive
        return np.average(predicted != label, weights=mass)


def _populations():
    rng = np.random.default_rng(0)
    wide, narrow = rng.normal(size=(POINTS, 100)), rng.normal(size=(POINTS, 5))
    centres = narrow[: POINTS // 3].repeat(3, axis=0)
    return {
        "pure noise": Population(wide, np.full(POINTS, 0.5)),
        "label noise": Population(narrow, np.where(narrow[:, 0] + narrow[:, 1] > 0, 0.9, 0.1)),
        "rare class": Population(narrow, expit(3 * narrow[:, 0] - 6)),
        "clustered": Population(centres + 0.01 * narrow, expit(2 * centres[:, 0]), unit_size=3),
    }


POPULATIONS = _populations()
