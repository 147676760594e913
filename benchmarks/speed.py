"""The time of each job against its uncertified baseline, in the same run at the same threads."""

import math
import time
import warnings
from functools import cache, partial

import numpy as np
from scipy import sparse
from scipy.optimize import brentq
from scipy.special import rel_entr
from scipy.stats import hypergeom
from sklearn.base import clone
from sklearn.datasets import make_classification
from sklearn.ensemble import (
    AdaBoostClassifier,
    HistGradientBoostingClassifier,
    RandomForestClassifier,
    StackingClassifier,
)
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import KFold, cross_val_score
from threadpoolctl import threadpool_limits

from skpacbayes import CatoniSVC, MajorityVoteClassifier, PBGreedyBoost, bounds, certify_forest
from skpacbayes.voters import CrossFitted, Portfolio, Precomputed
from .datasets import NAMES, TWO_CLASS, split
from .report import run_sections


def seconds(*works, budget=3.0, at_least=3):
    """The least time of each, over alternating repeats: up to seven within the budget."""
    times, began = [], time.perf_counter()
    while len(times) < at_least or (len(times) < 7 and time.perf_counter() - began < budget):
        times.append([])
        for work in works:
            start = time.perf_counter()
            work()
            times[-1].append(time.perf_counter() - start)
    return np.min(times, axis=0)


@cache
def dense_problem(n):
    return make_classification(n, 50, n_informative=20, flip_y=0.05, random_state=0)


def sparse_problem():
    rng, n, width, per_row = np.random.default_rng(0), 100_000, 50_000, 50
    columns = (width * rng.random(n * per_row) ** 3).astype(int)  # a few are common, as words are
    X = sparse.csr_matrix(
        (rng.random(n * per_row), (np.arange(n).repeat(per_row), columns)), (n, width)
    )
    scores = X @ rng.normal(size=width) + rng.normal(size=n)
    return X, scores > np.median(scores)


def vote_table(n, n_voters):
    rng = np.random.default_rng(0)
    y, votes = rng.integers(2, size=n, dtype=np.int8), np.empty((n, n_voters), np.int8)
    error_rates = rng.uniform(0.2, 0.5, n_voters).astype(np.float32)
    for rows in np.array_split(np.arange(n), 100):
        hardness = 2 * rng.random((len(rows), 1), np.float32)  # so that voters err together
        votes[rows] = y[rows, None] ^ (
            rng.random((len(rows), n_voters), np.float32) < hardness * error_rates
        )
    return votes, y


def vote(threads):
    fit, predict = np.zeros((2, 2))
    for name in NAMES:
        X, X_test, y, _ = split(name, 0)
        models = [
            kind(n_jobs=threads, random_state=0)
            for kind in (MajorityVoteClassifier, RandomForestClassifier)
        ]
        fit += seconds(*(partial(model.fit, X, y) for model in models), budget=1)
        predict += seconds(*(partial(model.predict, X_test) for model in models))
    yield "vote: fit, reference suite", "`RandomForestClassifier`", fit
    yield "vote: predict", "the forest's", predict


def boost(threads):
    problems = {name: split(name, 0)[::2] for name in ("magic", "letter")}
    models = PBGreedyBoost(random_state=0), HistGradientBoostingClassifier(early_stopping=False)
    for name, data in (problems | {"100,000 × 50": dense_problem(100_000)}).items():
        yield (
            f"`PBGreedyBoost`: {name}",
            "histogram boosting",
            seconds(*(partial(m.fit, *data) for m in models)),
        )


def on_the_suite(names, *works):
    """The summed times of functions of X and y."""
    problems = (split(name, 0)[::2] for name in names)
    return sum(seconds(*(partial(work, *data) for work in works), budget=0) for data in problems)


def stumps(threads):
    textbook = PBGreedyBoost("exponential", prior="zero", max_depth=1, C=0.1, random_state=0)
    card = PBGreedyBoost(prior="zero", max_depth=1, random_state=0)
    times = on_the_suite(
        TWO_CLASS, textbook.fit, card.fit, AdaBoostClassifier(n_estimators=100).fit
    )
    yield "100 boosted stumps: two-class sets", "`AdaBoostClassifier`", times[[0, 2]]
    yield "scorecard: two-class sets", "`AdaBoostClassifier`", times[[1, 2]]


def portfolio(threads):
    ours = MajorityVoteClassifier(Portfolio(), prior="learned", voting="soft", random_state=0)

    def stack(X, y):
        members = Portfolio()._members_for(X, len(set(y)))
        StackingClassifier(list(members.items())).fit(X, y)

    times = on_the_suite(["wdbc", "spambase", "segment", "magic"], ours.fit, stack)
    yield "portfolio: four sets of the suite", "`StackingClassifier` of its members", times


def cross_fitted(threads):
    def members(X, y):
        for rows, _ in KFold(3, shuffle=True, random_state=0).split(X):
            clone(CrossFitted()._part("estimator")).fit(X[rows], y[rows])

    ours = MajorityVoteClassifier(CrossFitted(), random_state=0)
    yield (
        "cross-fitted vote: reference suite",
        "its three forests",
        on_the_suite(NAMES, ours.fit, members),
    )


def svc(threads):
    for name, data in {
        "100,000 × 50": dense_problem(100_000),
        "sparse 100,000 × 50,000": sparse_problem(),
    }.items():
        works = (
            partial(CatoniSVC(random_state=0).fit, *data),
            partial(cross_val_score, LogisticRegression(), *data),
        )
        yield f"`CatoniSVC`: {name}", "5-fold logistic regression", seconds(*works)


def table(threads):
    votes, y = vote_table(1_000_000, 200)
    floats = votes.astype(np.float32)
    works = partial(MajorityVoteClassifier(Precomputed()).fit, votes, y), lambda: floats.T @ floats
    yield "vote on 1,000,000 × 200 votes", "one float32 Gram product", seconds(*works)


def forest(threads):
    data, model = split("magic", 0)[::2], RandomForestClassifier(n_jobs=threads, random_state=0)
    times = seconds(partial(model.fit, *data), partial(certify_forest, model, *data))
    yield "`certify_forest`: magic", "fitting that forest", times[::-1]


def inverse(threads):
    q, c = np.random.default_rng(0).uniform([[0.001], [1e-4]], [[0.9], [0.5]], (2, 1_000_000))

    def excess(p, q, c):
        return q * math.log(q / p) + (1 - q) * math.log((1 - q) / (1 - p)) - c

    def one_by_one():
        for pair in zip(q[:5000].tolist(), c[:5000].tolist(), strict=True):
            brentq(excess, pair[0], 1 - 1e-15, args=pair)

    yield (
        "`kl_upper`: a million values",
        "`brentq`, from a sample",
        seconds(partial(bounds.kl_upper, q, c), one_by_one) * [1, 200],
    )


JOBS = {
    "vote": vote,
    "PBGreedyBoost": boost,
    "boosted stumps": stumps,
    "portfolio": portfolio,
    "cross-fitted": cross_fitted,
    "CatoniSVC": svc,
    "votes table": table,
    "certify_forest": forest,
    "kl_upper": inverse,
}


def ratios(wanted):
    rows, jobs = {}, [job for title, job in JOBS.items() if wanted(title)]
    for threads in (1, 2):
        with threadpool_limits(threads):
            for work, baseline, (ours, theirs) in (row for job in jobs for row in job(threads)):
                cell = f"{ours:.3g} s / {theirs:.3g} s = **{ours / theirs:.2g}**"
                rows.setdefault(work, [work, baseline]).append(cell)
    yield "speed", ["work", "baseline", "one thread", "two threads"], list(rows.values())


def transduction():
    def scalar_loop(n=500, total=1000, step=20):
        for K in range(1, total, step):
            sum(
                hypergeom.pmf(k, total, K, n)
                * math.exp(n * (rel_entr(k / n, K / total) + rel_entr(1 - k / n, 1 - K / total)))
                for k in range(max(0, K + n - total), min(n, K) + 1)
            )

    rows = [
        ["scalar loop over `hypergeom`, kl, from a sample of K", 20 * seconds(scalar_loop)[0], ""]
    ]
    for name in ("kl", "d_star"):
        works = [
            partial(bounds.transductive_moment, n=n, n_total=2 * n, divergence=name)
            for n in (500, 5000)
        ]
        rows.append([f"`transductive_moment`, {name}", *seconds(*works)])
    yield "transduction-speed", ["seconds at (n, N)", "(500, 1000)", "(5000, 10000)"], rows


if __name__ == "__main__":
    warnings.simplefilter("ignore", ConvergenceWarning)  # the baseline's, at its defaults
    run_sections({"ratios": ratios, "transduction": transduction}, __doc__)
