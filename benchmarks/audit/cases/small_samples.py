"""The nearly exact bounds, where they are most likely to slip. SciPy's bootstrap is the control."""

import warnings
from functools import partial

import numpy as np
from scipy.stats import bootstrap
from sklearn.metrics import roc_auc_score

from skpacbayes import certify_predictions, prediction_report
from ._scores import POPULATIONS, Drawn, ScorePopulation
from .metrics import COSTS, THRESHOLD, certified, truth


def resized(name, n):
    population = POPULATIONS[name]
    return ScorePopulation(population.scores, population.y, population.sizes, n)


RARE, FEW = resized("rare class", 40), resized("tied scores", 10)


def certificate(name, population, rng, delta, *, is_sorted=False):
    rows = population.draw(rng)
    if is_sorted:
        rows = Drawn(*(own if own is None else own[np.argsort(rows.scores)] for own in rows))
    return [(certified(name, rows, delta, labels=[0, 1]), truth(population)[name])]


def statistic(name, y, scores, axis=-1):
    """The metric along the last axis, or NaN where it lacks a class."""
    predicted = 1 * (scores >= THRESHOLD)
    if name in ("brier", "cost"):
        return np.mean(COSTS[y, predicted] if name == "cost" else (scores - y) ** 2, axis)
    scores = scores if name == "roc_auc" else predicted  # balanced accuracy is the labels' AUC
    pairs = y[..., None] > y[..., None, :]
    leads = np.sign(scores[..., None] - scores[..., None, :])
    return (1 + np.sum(leads * pairs, (-2, -1)) / pairs.sum((-2, -1))) / 2


def bootstrapped(name, population, rng, delta):
    """The percentile limit, over the resamples that have one. With none, nothing is false."""
    rows, true = population.draw(rng), truth(population)[name]
    options = {"paired": True, "n_resamples": 199, "method": "percentile"}
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", RuntimeWarning)
        found = bootstrap(
            (rows.y, rows.scores), partial(statistic, name), **options, random_state=rng
        )
        low, high = np.nanquantile(found.bootstrap_distribution, [delta, 1 - delta])
    return high < true if name in ("brier", "cost") else low > true


def many_classes(rng, delta):
    rates, y = np.linspace(0, 0.6, 12), rng.choice(12, 400, p=np.arange(3, 15) / 102)
    predicted = (y + (rng.random(400) < rates[y])) % 12
    options = {"metric": "balanced_accuracy", "labels": list(range(12)), "delta": delta}
    return [(certify_predictions(y, predicted, **options), 1 - rates.mean())]


def per_group(rng, delta):
    """A patient with fewer positive visits is harder to find."""
    positives, groups = rng.integers(5, size=60).repeat(4), np.arange(240) // 4
    y = np.arange(240) % 4 < positives
    found = rng.random(60).repeat(4) * 0.5 + rng.random(240) * 0.5 < positives / 4
    options = {"metric": "recall", "groups": groups, "per_group": True, "delta": delta}
    return [(certify_predictions(y, found, **options), np.mean([1 / 8, 1 / 2, 7 / 8, 1]))]


GROUPS = resized("groups", 60)
# A subgroup with all the rows of the doubtful groups, and one row of each of the others.
INSIDE = (abs(GROUPS.scores - 0.5) < 0.3) | np.isin(np.arange(len(GROUPS.y)), GROUPS.starts)
AREAS = [roc_auc_score(GROUPS.y, GROUPS.scores, sample_weight=GROUPS.mass * c) for c in (1, INSIDE)]


def area_in_subgroup(rng, delta):
    rows = GROUPS.draw(rng)
    options = {"by": INSIDE[rows.points], "by_values": [True], "groups": rows.groups}
    found = prediction_report(
        rows.y, y_score=rows.scores, metrics=["roc_auc"], delta=delta, **options
    )
    return list(zip(found.values(), AREAS, strict=True))


TRIALS = 1000
ROWS = {}
for name, (case, population) in {
    "cost": ("rare class", RARE),
    "balanced_accuracy": ("rare class", RARE),
    "brier": ("10 rows", FEW),
    "roc_auc": ("10 rows", FEW),
}.items():
    ROWS[f"{case}: {name}"] = {case: partial(certificate, name, population)}
    ROWS[f"naive: bootstrap, {case}: {name}"] = {case: partial(bootstrapped, name, population)}
ROWS |= {
    "dealt: roc_auc": {
        "rare class": partial(certificate, "roc_auc", resized("rare class", 300)),
        "sorted": partial(certificate, "roc_auc", resized("rare class", 300), is_sorted=True),
        "groups": area_in_subgroup,
    },
    "12 classes: balanced_accuracy": {"unequal classes": many_classes},
    "per group: recall": {"unequal groups": per_group},
}
