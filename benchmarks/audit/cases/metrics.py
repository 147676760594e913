"""Each metric of stored predictions, and a report with subgroups."""

from functools import cache, partial

import numpy as np
from sklearn import metrics

from skpacbayes import certify_predictions, prediction_report
from skpacbayes.metrics import BoundedLoss, Cost
from ._scores import POPULATIONS

THRESHOLD, COSTS = 0.35, np.array([[0, 1], [5, 0]])


def absolute(y, scores):
    return np.abs(y - scores)


NAMES = "error balanced_accuracy precision recall specificity npv f1 roc_auc brier"
METRICS = {name: name for name in NAMES.split()}
METRICS |= {"cost": Cost(COSTS), "BoundedLoss": BoundedLoss(absolute, 1, uses_scores=True)}


def true_values(population, mass):
    y, scores, mass = population.y, population.scores, mass / mass.sum()
    predicted = 1 * (scores >= THRESHOLD)
    return population.rates(THRESHOLD, mass) | {
        "error": mass @ (predicted != y),
        "balanced_accuracy": metrics.balanced_accuracy_score(y, predicted, sample_weight=mass),
        "roc_auc": metrics.roc_auc_score(y, scores, sample_weight=mass),
        "brier": mass @ (scores - y) ** 2,
        "cost": mass @ COSTS[y, predicted],
        "BoundedLoss": mass @ absolute(y, scores),
    }


@cache
def truth(population, third=None):
    is_inside = True if third is None else np.arange(len(population.y)) % 3 == third
    return true_values(population, population.mass * is_inside)


def certified(name, rows, delta, **options):
    return certify_predictions(
        rows.y,
        1 * (rows.scores >= THRESHOLD),
        y_score=rows.scores,
        groups=rows.groups,
        metric=METRICS[name],
        delta=delta,
        **options,
    )


def one_metric(name, population, rng, delta):
    side = rng.choice(["upper", "lower"])
    return [(certified(name, population.draw(rng), delta, side=side), truth(population)[name])]


def hamming(population, rng, delta):
    """Two labels for each row, at two thresholds."""

    def tables(y, scores):
        return np.column_stack([y, y]), scores[:, None] >= [0.3, 0.6]

    rows, wrong = population.draw(rng), np.not_equal(*tables(population.y, population.scores))
    options = {"metric": "hamming", "groups": rows.groups, "delta": delta}
    certificate = certify_predictions(*tables(rows.y, rows.scores), **options)
    return [(certificate, population.mass @ wrong.mean(axis=1))]


def report(population, rng, delta):
    rows = population.draw(rng)
    options = {"metrics": ["recall"], "groups": rows.groups, "delta": delta}
    found = prediction_report(
        rows.y, 1 * (rows.scores >= THRESHOLD), by=rows.points % 3, by_values=range(3), **options
    )
    truths = (truth(population, third)["recall"] for third in (None, 0, 1, 2))
    return list(zip(found.values(), truths, strict=True))


def on_each_population(case):
    return {name: partial(case, population) for name, population in POPULATIONS.items()}


TRIALS = 10_000
ROWS = {f"metric: {name}": on_each_population(partial(one_metric, name)) for name in METRICS}
ROWS |= {"metric: hamming": on_each_population(hamming), "report": on_each_population(report)}
