"""Running one method on one population at one size, and counting its false certificates."""

import warnings
from collections import Counter
from typing import NamedTuple

import numpy as np
from scipy.stats import binomtest

from .methods import METHODS, NAIVE, ROWS_ONLY, Trial
from .populations import POPULATIONS
from .repeated_rows import CASES

DELTAS = (0.05, 0.5)
REPEATS = "Gibbs, repeated rows"


class Cell(NamedTuple):
    method: str
    population: str
    n: int
    delta: float
    failures: int
    trials: int

    def exceeds_delta(self, significance):
        return binomtest(self.failures, self.trials, self.delta, "greater").pvalue < significance

    def rate(self):
        low, high = binomtest(self.failures, self.trials).proportion_ci()
        return f"{self.failures / self.trials:.3f} [{low:.3f}, {high:.3f}]"


def pairings():
    """Each method with each population that it runs on."""
    valid = [(m, p) for m in METHODS for p in POPULATIONS if p != "clustered" or m not in ROWS_ONLY]
    naive = [(name, population) for name, (_, population) in NAIVE.items()]
    return valid + [(REPEATS, case) for case in CASES] + naive


def sizes(method, population):
    """A case of repeated rows has its own size."""
    return (0,) if method == REPEATS else (100, 1000)


def _events(method, population, n, rng, delta):
    if method == REPEATS:
        return {"": [CASES[population](rng, delta)]}
    source = POPULATIONS[population]
    sample = source.draw(n, rng)
    if np.ptp(sample.y) == 0:  # refused, so there is no certificate to be false
        return {}
    function = METHODS[method] if method in METHODS else NAIVE[method][0]
    return function(Trial(source, sample, rng, delta, per_class=population == "rare class"))


def run(method, population, n, trials):
    """Fits alternate between the two δ, and `Certificate.at` gives each the other's value."""
    failures = Counter()
    for seed in range(trials):
        rng = np.random.default_rng([seed, n])
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", UserWarning)
            events = _events(method, population, n, rng, DELTAS[seed % 2])
        for event, pairs in events.items():
            for delta in DELTAS:
                failures[event, delta] += any(truth > c.at(delta).value for c, truth in pairs)
    return [
        Cell(method, population + event, n, delta, count, trials)
        for (event, delta), count in failures.items()
    ]
