"""The default booster on a weak signal, beside the same booster without its trial."""

import time

import numpy as np
from scipy.special import expit
from sklearn.metrics import roc_auc_score

from skpacbayes import PBGreedyBoost
from .report import run_sections

SEEDS = range(10)
PENALTIES = {"`PBGreedyBoost()`": "auto", "`estimator__l2_regularization=0`": 0.0}


def draw(n, rng):
    X = rng.normal(size=(n, 20))
    return X, rng.random(n) < expit(X[:, :3].sum(axis=1) / 2 - 3.2)


def measure(penalty, seed):
    rng = np.random.default_rng(seed)
    training, (X, y) = draw(8000, rng), draw(50_000, rng)
    model = PBGreedyBoost(random_state=seed).set_params(estimator__l2_regularization=penalty)
    start = time.process_time()
    model.fit(*training)
    seconds, chances = time.process_time() - start, model.predict_proba(X)[:, 1]
    return chances.mean(), y.mean(), roc_auc_score(y, chances), model.bound_, seconds


def weak_signal():
    rows = [
        [title, *np.mean([measure(penalty, seed) for seed in SEEDS], axis=0)]
        for title, penalty in PENALTIES.items()
    ]
    header = ["model", "mean probability", "positives", "AUC", "certificate", "CPU seconds"]
    yield "weak-signal", header, rows


if __name__ == "__main__":
    run_sections({"weak-signal": weak_signal}, __doc__)
