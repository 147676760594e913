"""Rows, their groups, and the empirical statistics that the theorems take."""

from itertools import product
from typing import NamedTuple

import numpy as np


class Rows(NamedTuple):
    X: np.ndarray
    y: np.ndarray
    groups: np.ndarray | None = None

    @property
    def units(self):
        return np.arange(len(self.y)) if self.groups is None else self.groups

    @property
    def n(self):
        return len(np.unique(self.units))

    @property
    def weights(self):
        """Every group weighs the same, and so does every row within a group."""
        return 1 / (self.n * np.bincount(self.units)[self.units])

    def group_means(self, losses):
        if self.groups is None:
            return losses / 1
        return np.array([losses[self.groups == group].mean() for group in np.unique(self.groups)])

    def mean(self, values):
        return self.weights @ values

    def where(self, mask):
        return Rows(self.X[mask], self.y[mask], None if self.groups is None else self.groups[mask])

    def fit(self, model, **more):
        """Fit the model, and return its bound rows."""
        model.fit(self.X, self.y, groups=self.groups, **more)
        return self.where(~model.prior_rows_)

    def fit_with_a_poor_prior(self, model):
        """The same, with the prior rows' labels scrambled, so that the posterior has to move."""
        is_prior, y = self.units < 40, self.y.copy()
        y[is_prior] = np.random.default_rng(0).permutation(y[is_prior])
        return self._replace(y=y).fit(model, prior_rows=is_prior)


def blobs(n, n_classes=2, *, gap=2.5, width=4, grouped=False, seed=0):
    """Gaussian classes. Groups are unequal, numbered in order, and noisier when large."""
    rng = np.random.default_rng(seed)
    sizes = rng.integers(1, 6, n) if grouped else np.ones(n, int)
    groups = np.arange(n).repeat(sizes)
    y = rng.integers(n_classes, size=len(groups))
    noise = rng.normal(size=(len(y), width)) * (0.9 + 0.1 * sizes[groups, None])
    centres = gap * (np.arange(width) % n_classes == np.arange(n_classes)[:, None])
    return Rows(centres[y] + noise, y, groups if grouped else None)


class Moments(NamedTuple):
    risk: float
    joint_error: float
    disagreement: float
    n: int
    n_pairs: int
    n_disagreement: int


def held_out_moments(wrong_weight, rows):
    risk, joint_error = rows.mean(wrong_weight), rows.mean(wrong_weight**2)
    return Moments(risk, joint_error, 2 * (risk - joint_error), rows.n, rows.n, rows.n)


def out_of_bag_moments(losses, unseen, posterior, rows, unlabelled=None):
    """`losses` and `unseen` are voters × rows. `unlabelled` holds losses against any label."""
    unlabelled = np.empty((len(losses), 0)) if unlabelled is None else unlabelled
    risk = joint_error = disagreement = 0.0
    counts = np.zeros((len(losses), len(losses)), int)
    for i, j in product(range(len(losses)), repeat=2):
        scored = unseen[i] & unseen[j]
        own, a, b = rows.where(scored), losses[i, scored], losses[j, scored]
        counts[i, j] = own.n
        differing = own.n * own.mean(a + b - 2 * a * b) + np.sum(unlabelled[i] != unlabelled[j])
        risk += (i == j) * posterior[i] * own.mean(a)
        joint_error += posterior[i] * posterior[j] * own.mean(a * b)
        disagreement += posterior[i] * posterior[j] * differing / (own.n + unlabelled.shape[1])
    n, n_pairs = counts.diagonal().min(), counts.min()
    return Moments(risk, joint_error, disagreement, n, n_pairs, n_pairs + unlabelled.shape[1])
