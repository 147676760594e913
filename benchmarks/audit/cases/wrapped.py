"""The estimators around any model, and ordinary conformal prediction as a control."""

from functools import partial
from importlib.util import find_spec

import numpy as np
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

from skpacbayes import CertifiedClassifier, CertifiedRegressor
from ..populations import POPULATIONS

COVERAGE = 0.9


class Targets:
    """Equally likely groups of adjacent rows, with a heavy tail whose scale differs by group."""

    def __init__(self, sizes, is_rounded=False):
        rng = np.random.default_rng(0)
        self.sizes, self.starts = sizes, sizes.cumsum() - sizes
        self.X = rng.normal(size=(len(sizes), 2)).repeat(sizes, axis=0)
        shared = (rng.standard_t(3, len(sizes)) * np.sqrt(sizes)).repeat(sizes)
        noise = np.exp(self.X[:, 1] / 2) * (shared + 0.3 * rng.normal(size=len(shared)))
        self.y = 2 * self.X[:, 0] + noise
        if is_rounded:
            self.X, self.y = 1.0 * (self.X > 0), self.y.round()

    def draw(self, n, rng):
        chosen = rng.integers(len(self.sizes), size=n)
        sizes = self.sizes[chosen]
        groups = np.arange(n).repeat(sizes)
        rows = (self.starts[chosen] - sizes.cumsum() + sizes)[groups] + np.arange(len(groups))
        return self.X[rows], self.y[rows], groups if self.sizes.max() > 1 else None

    def mean(self, values):
        return np.average(values, weights=1 / self.sizes.repeat(self.sizes))

    def coverage(self, ends):
        return self.mean((ends[:, 0] <= self.y) & (self.y <= ends[:, 1]))


def classifier(population, rng, delta):
    X, y, groups = population.draw(300, rng)
    model = CertifiedClassifier(DecisionTreeClassifier(), random_state=rng.integers(2**31))
    model.fit(X, y, groups=groups)
    return [(model.certificate_, population.risk(model.predict(population.X)))]


def fitted(population, rng, delta):
    X, y, groups = population.draw(400, rng)
    tree, seed = DecisionTreeRegressor(max_depth=4), rng.integers(2**31)
    model = CertifiedRegressor(tree, coverage=COVERAGE, delta=delta, random_state=seed)
    return model.fit(X, y, groups=groups)


def error(population, rng, delta):
    model = fitted(population, rng, delta)
    residuals = np.abs(population.y - model.predict(population.X))
    return [(model.certificate_, population.mean(residuals.clip(max=model.clip_)))]


def coverage(population, rng, delta):
    ends = fitted(population, rng, delta).predict_interval(population.X)
    return population.coverage(ends) < COVERAGE


def conformal(population, rng, delta):
    """It promises the coverage on average over fits, and so knows no δ."""
    from mapie.regression import SplitConformalRegressor

    X, y, _ = population.draw(400, rng)
    model = SplitConformalRegressor(
        DecisionTreeRegressor(max_depth=4, random_state=0), COVERAGE, prefit=False
    )
    model.fit(X[:239], y[:239]).conformalize(X[239:], y[239:])  # as many as we keep
    return population.coverage(model.predict_interval(population.X)[1][..., 0]) < COVERAGE


ROWS_ALONE, TIES = (Targets(np.ones(3000, int), is_rounded) for is_rounded in (False, True))
GROUPS = Targets(1 + np.arange(1000) % 5)
TRIALS = 200
ROWS = {
    "CertifiedClassifier": {
        name: partial(classifier, POPULATIONS[name]) for name in ("label noise", "clustered")
    },
    "CertifiedRegressor: error": {"heavy tail": partial(error, ROWS_ALONE)},
    "CertifiedRegressor: coverage": {
        "heavy tail": partial(coverage, ROWS_ALONE),
        "ties": partial(coverage, TIES),
    },
    "CertifiedRegressor: coverage, groups": {"groups": partial(coverage, GROUPS)},
}
if find_spec("mapie"):  # the tests run without it
    ROWS["naive: MAPIE's split conformal, for one fit"] = {
        "heavy tail": partial(conformal, ROWS_ALONE)
    }
