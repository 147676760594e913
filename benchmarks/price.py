"""What a guarantee costs: how far a certificate lies from the observed figure, and its time."""

import time
import warnings

import numpy as np
from scipy.special import expit, logit
from scipy.stats import bootstrap, gmean, norm, rankdata
from sklearn.ensemble import HistGradientBoostingClassifier

from skpacbayes import certify_losses, certify_predictions
from skpacbayes.metrics import Cost
from .datasets import NAMES, split
from .report import run_sections

Z, COSTS = norm.isf(0.05), np.array([[0, 1], [5, 0]])


def slack(certificate):
    return abs(certificate.value - certificate.estimate)


def standard_error(*parts):
    """Of the sum of the means of independent samples."""
    return np.sqrt(sum(np.var(own) / len(own) for own in parts))


def area_error(y, scores):
    """DeLong's, from the share of the other class that each row outscores."""
    ranks, classes = rankdata(scores), (y == 0, y == 1)
    return standard_error(*((ranks[c] - rankdata(scores[c])) / np.sum(~c) for c in classes))


def normal_scores(y, area, rng):
    """The scores, and the distance between the two classes' means."""
    distance = np.sqrt(2) * norm.ppf(area)
    return rng.normal(size=len(y)) + distance * y, distance


def prices(n, positive, area, rng):
    """Each metric's slack on one sample, over that of a normal interval."""
    y = 1 * (rng.random(n) < positive)
    scores, distance = normal_scores(y, area, rng)
    chances = expit(logit(positive) + distance * (scores - distance / 2))
    predicted, groups = 1 * (scores > distance / 2), np.arange(n) // 5
    wrong = predicted != y
    alarms, misses = wrong[y == 0], wrong[y == 1]
    residuals = np.bincount(groups, y * (wrong - misses.mean())) / (5 * y.mean())

    def price(error, metric, **options):
        found = certify_predictions(y, predicted, y_score=chances, metric=metric, **options)
        return slack(found) / (Z * error)

    return {
        "Brier score": price(standard_error((chances - y) ** 2), "brier"),
        "cost": price(standard_error(COSTS[y, predicted]), Cost(COSTS)),
        "balanced accuracy": price(standard_error(alarms, misses) / 2, "balanced_accuracy"),
        "error at a prevalence of 0.1": price(
            standard_error(0.9 * alarms, 0.1 * misses), "error", prevalence={1: 0.1}
        ),
        "AUC": price(area_error(y, scores), "roc_auc"),
        "error, groups of five": price(
            standard_error(np.bincount(groups, wrong) / 5), "error", groups=groups
        ),
        "recall, groups of five": price(standard_error(residuals), "recall", groups=groups),
    }


def simulated():
    rng, columns = np.random.default_rng(0), []
    for table in (2000, 0.1, 0.8), (20_000, 0.05, 0.85):
        samples = [prices(*table, rng) for _ in range(40)]
        means = np.mean([list(each.values()) for each in samples], axis=0)
        columns.append([f"{mean:.2f}" for mean in (*means, gmean(means))])
    header = ["slack / 1.645 standard errors", "2,000 rows, 10% positive", "20,000 rows, 5%"]
    yield "price", header, zip([*samples[0], "**geometric mean**"], *columns, strict=True)


def bootstrap_limit(statistic, sample, alternative):
    """SciPy's defaults: BCa, from 9,999 resamples. Batches only save memory."""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", RuntimeWarning)  # with no errors, the limit is NaN
        found = bootstrap((sample,), statistic, alternative=alternative, batch=500, rng=0)
    return found.confidence_interval[alternative == "less"]


def timed(work, *arguments, **options):
    start = time.process_time()
    return work(*arguments, **options), time.process_time() - start


def single_cases():
    rng, y, areas, classes = np.random.default_rng(0), np.arange(1000) % 2, [], []
    labels = np.arange(26 * 150) % 26
    for _ in range(40):
        scores = normal_scores(y, 0.9, rng)[0]
        found = certify_predictions(y, y_score=scores, metric="roc_auc")
        areas.append(slack(found) / (Z * area_error(y, scores)))
        predicted = (labels + (rng.random(len(labels)) < 0.05)) % 26
        classes.append(slack(certify_predictions(labels, predicted, metric="balanced_accuracy")))
    losses = rng.beta(1, 5, 10_000)
    ours = np.median([timed(certify_losses, losses)[1] for _ in range(9)])
    theirs = timed(bootstrap_limit, np.mean, losses, "less")[1]
    rows = [
        ["AUC 0.9 on 500 + 500 rows: slack / 1.645 standard errors", f"{np.mean(areas):.2f}"],
        ["balanced accuracy 0.95, 26 classes of 150 rows: slack", np.mean(classes)],
        ["a mean of 10,000 rows: bootstrap's time / certificate's", f"{theirs / ours:.0f}"],
    ]
    yield "price-cases", ["case", "figure"], rows


def statistics(y, chances):
    """Each metric as a function of the resampled rows' positions."""
    hits, is_binary = chances.argmax(axis=1) == y, chances.shape[1] == 2
    squares = np.sum((chances - np.eye(chances.shape[1])[y]) ** 2, axis=1) / (1 + is_binary)

    def balanced(rows):
        sizes = np.bincount(y[rows])
        return np.mean(np.bincount(y[rows], hits[rows])[sizes > 0] / sizes[sizes > 0])

    ranks = np.unique(chances[:, 1], return_inverse=True)[1]

    def area(rows):
        negative, positive = (np.bincount(ranks[rows], y[rows] == label) for label in (0, 1))
        return (np.cumsum(negative) - negative / 2) @ positive / (negative.sum() * positive.sum())

    found = {"brier": lambda rows: squares[rows].mean(), "balanced_accuracy": balanced}
    return found | ({"roc_auc": area} if is_binary else {})


def real(wanted):
    table = []
    for name in filter(wanted, NAMES):
        X, X_test, y, y_test = split(name, 0)
        model = HistGradientBoostingClassifier(early_stopping=False, random_state=0).fit(X, y)
        y, chances = np.searchsorted(model.classes_, y_test), model.predict_proba(X_test)
        cells, times, rows = [], np.zeros(2), np.arange(len(y))
        for metric, statistic in statistics(y, chances).items():
            options = {"y_score": chances, "metric": metric}
            found, ours = timed(certify_predictions, y, chances.argmax(axis=1), **options)
            side = "less" if found.side == "upper" else "greater"
            limit, theirs = timed(bootstrap_limit, statistic, rows, side)
            times += ours, theirs
            cells.append(f"{slack(found):.4f} / {abs(limit - statistic(rows)):.4f}")
        cells = [cell.replace("nan", "none") for cell in (*cells, "")][:3]
        table.append([name, len(y), *cells, "{:.3f} s / {:.1f} s".format(*times)])
    header = ["ours / bootstrap's", "rows", "Brier score", "balanced accuracy", "AUC", "time"]
    yield "price-real", header, table


if __name__ == "__main__":
    run_sections({"simulated": simulated, "cases": single_cases, "real": real}, __doc__)
