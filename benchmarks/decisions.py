"""What a certified difference or gap costs, beside the usual approximate interval."""

import numpy as np
import pandas as pd
from fairlearn import metrics as fair
from scipy.stats import binom, rankdata
from sklearn.ensemble import HistGradientBoostingClassifier

from skpacbayes import certify_predictions, prediction_report
from .datasets import split
from .price import Z, normal_scores, slack, standard_error
from .report import run_sections

N, SAMPLES = 2000, 40


def two_models(positive, noise, rng):
    """Labels, scores with an AUC of 0.8 that are best cut at 0, and the same scores with noise."""
    y = 1 * (rng.random(N) < positive)
    scores, distance = normal_scores(y, 0.8, rng)
    return y, scores - distance / 2, scores - distance / 2 + rng.normal(0, noise, N)


def paired_area_error(y, first, second):
    """DeLong's, from the share of the other class that each row outscores."""

    def placements(scores, rows):
        return (rankdata(scores)[rows] - rankdata(scores[rows])) / np.sum(~rows)

    classes = y == 0, y == 1
    return standard_error(*(placements(first, c) - placements(second, c) for c in classes))


def prices(positive, noise, rng):
    """Each slack over the normal interval's, and whether the sign is that of McNemar's test."""
    y, first, second = two_models(positive, noise, rng)
    own, other, is_woman = 1 * (first > 0), 1 * (second > 0), rng.random(N) < 0.5
    excess = 1 * (own != y) - (other != y)
    error = certify_predictions(y, own, versus_pred=other)
    sides = (own, "upper"), (other, "lower")
    apart = sum(slack(certify_predictions(y, each, delta=0.025, side=side)) for each, side in sides)
    area = certify_predictions(y, y_score=first, versus_score=second, metric="roc_auc")
    names = "recall gap by subgroup", "selection_rate gap by subgroup"
    options = {"gaps": ["recall", "selection_rate"], "require": dict.fromkeys(names, 0.1)}
    gaps = prediction_report(y, own, metrics="error", by=is_woman, **options).requirements

    def gap(name, rows):
        return slack(gaps[name]) / standard_error(own[rows & is_woman], own[rows & ~is_woman])

    p_value = binom.cdf(np.sum(excess > 0), np.sum(excess != 0), 0.5)
    return {
        "difference in error": slack(error) / standard_error(excess),
        "the same from two separate bounds": apart / standard_error(excess),
        "difference in AUC": slack(area) / paired_area_error(y, first, second),
        "gap in recall, two subgroups": gap(names[0], y == 1),
        "gap in selection rate, two subgroups": gap(names[1], y >= 0),
    }, (error.value < 0) == (p_value < 0.05)


def simulated():
    rng, columns = np.random.default_rng(0), []
    for table in (0.1, 0.4), (0.5, 0.4), (0.1, 0.1):
        samples, agreed = zip(*(prices(*table, rng) for _ in range(SAMPLES)), strict=True)
        means = np.mean([list(each.values()) for each in samples], axis=0) / Z
        columns.append([*(f"{mean:.2f}" for mean in means), f"{sum(agreed)} of {SAMPLES}"])
    header = ["slack / 1.645 standard errors", "10% positive, σ = 0.4", "50%, 0.4", "10%, 0.1"]
    yield "decisions", header, zip([*samples[0], "sign is McNemar's"], *columns, strict=True)


def beside_fairlearn():
    X, X_test, y, y_test = split("magic", 0)
    model = HistGradientBoostingClassifier(random_state=0).fit(X, y == y[0])
    y, predicted = 1 * (y_test == y[0]), 1 * model.predict(X_test)
    by = pd.qcut(X_test[:, 0], 3, labels=False)
    gaps = ["selection_rate", "recall", "specificity"]
    report = prediction_report(y, predicted, by={"third": by}, gaps=gaps)
    theirs = {
        "selection_rate gap": fair.demographic_parity_difference,
        "selection_rate ratio": fair.demographic_parity_ratio,
        "recall gap": fair.true_positive_rate_difference,
        "specificity gap": fair.false_positive_rate_difference,
    }
    rows = [
        [name, float(own(y, predicted, sensitive_features=by)), found.estimate, found.value]
        for name, own in theirs.items()
        for found in [report[f"{name} by third"]]
    ]
    yield "decisions-fairlearn", ["line", "fairlearn", "observed", "certified"], rows


if __name__ == "__main__":
    run_sections({"simulated": simulated, "fairlearn": beside_fairlearn}, __doc__)
