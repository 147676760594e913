"""Running one method on one population at one size, and counting its false certificates."""

import warnings
from collections import Counter
from typing import NamedTuple

import numpy as np
from scipy.stats import binomtest

from .methods import METHODS, NAIVE, ROWS_ONLY, Trial
from .populations import POPULATIONS

DELTAS = (0.05, 0.5)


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
    return valid + [(name, population) for name, (_, population) in NAIVE.items()]


def run(method, population, n, trials):
    """Fits alternate between the two δ, and `Certificate.at` gives each the other's value."""
    function = METHODS[method] if method in METHODS else NAIVE[method][0]
    source, failures = POPULATIONS[population], Counter()
    for seed in range(trials):
        rng = np.random.default_rng([seed, n])
        sample = source.draw(n, rng)
        if np.ptp(sample.y) == 0:  # refused, so there is no certificate to be false
            continue
        trial = Trial(source, sample, rng, DELTAS[seed % 2], per_class=population == "rare class")
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", UserWarning)
            events = function(trial)
        for event, pairs in events.items():
            for delta in DELTAS:
                failures[event, delta] += any(truth > c.at(delta).value for c, truth in pairs)
    return [
        Cell(method, population + event, n, delta, count, trials)
        for (event, delta), count in failures.items()
    ]
