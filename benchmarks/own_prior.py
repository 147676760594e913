"""CatoniSVC around a model that was fitted to a shifted copy of the data."""

import warnings
from functools import partial
from itertools import product

import numpy as np
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import train_test_split
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from skpacbayes import CatoniSVC, VacuousBoundWarning, certify
from .datasets import SEEDS, TWO_CLASS, split
from .report import run_sections


def offset(X, rng):
    """Each feature read one standard deviation too high or too low."""
    return X + rng.choice([-1, 1], X.shape[1]) * X.std(axis=0)


def mirrored(X, rng):
    """A tenth of the features ran the other way."""
    is_mirrored = rng.permutation(X.shape[1]) < X.shape[1] / 10
    return np.where(is_mirrored, 2 * X.mean(axis=0) - X, X)


def simulated(width, seed):
    """Like `split`: 60,000 training rows of normal features, with a nearly linear boundary."""
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(70_000, width))
    y = X.sum(axis=1) + rng.normal(size=len(X)) > 0
    return train_test_split(X, y, test_size=10_000, random_state=seed)


def one_run(data, shift, seed):
    """The bound, test error and KL of the old model, and of a fit around each of three priors."""
    X, X_test, y, y_test = data(seed)
    X_old, X, y_old, y = train_test_split(X, y, test_size=0.5, random_state=seed)
    old = make_pipeline(StandardScaler(), LogisticRegression(max_iter=1000))
    old.fit(shift(X_old, np.random.default_rng(seed)), y_old)
    figures = [(certify(old, X, y).value, 1 - old.score(X_test, y_test), 0.0)]
    for prior in ("zero", old, "learned"):
        model = CatoniSVC(prior=prior, random_state=seed).fit(X, y)
        figures.append((model.bound_, 1 - model.score(X_test, y_test), model.kl_))
    return figures


def own_prior():
    warnings.simplefilter("ignore", VacuousBoundWarning)
    problems = {
        "two-class sets": [partial(split, name) for name in TWO_CLASS],
        **{f"30,000 × {width}": [partial(simulated, width)] for width in (20, 100)},
    }
    rows = []
    for (title, sets), shift in product(problems.items(), (offset, mirrored)):
        runs = np.array([[one_run(data, shift, seed) for seed in SEEDS] for data in sets])
        unchanged, zero, own, _ = runs[..., 0].reshape(-1, 4).T
        # A fit that keeps the old model has its bound, but for the luck of the rows set aside.
        has_moved = runs[:, :, 2, 2].ravel() > 0
        wins = np.sum(has_moved & (own < np.minimum(unchanged, zero)))
        cells = [f"{bound:.3f} / {error:.3f}" for bound, error, _ in runs.mean(axis=(0, 1))]
        rows.append([f"{title}, {shift.__name__}", *cells, f"{wins} of {len(own)}"])
    header = ["data, shift", "old model", '`"zero"`', "`prior=old`", '`"learned"`', "wins"]
    yield "own-prior", header, rows


if __name__ == "__main__":
    run_sections({"own-prior": own_prior}, __doc__)
