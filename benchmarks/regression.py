"""PACBayesRidge against RidgeCV on standardised features."""

import numpy as np
from sklearn.datasets import load_diabetes, make_friedman1, make_regression
from sklearn.linear_model import RidgeCV
from sklearn.metrics import mean_absolute_error, root_mean_squared_error
from sklearn.model_selection import train_test_split
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from skpacbayes import PACBayesRidge, bounds
from .datasets import SEEDS
from .report import run_sections


def by_chernoff(certificate):
    """What the same rows and share of δ give if only their mean loss is used."""
    nats = sum(line.nats for line in certificate.ledger) - np.log(certificate.delta)
    mean, n = certificate.estimate / certificate.max_loss, certificate.inputs["n"]
    return certificate.max_loss * bounds.kl_upper(mean, nats / n)


def regression():
    friedman = make_friedman1(20_000, noise=1.0, random_state=0)
    problems = {
        "diabetes, 442 × 10": (load_diabetes(return_X_y=True), "linear"),
        "linear, 10,000 × 200": (make_regression(10_000, 200, noise=50, random_state=0), "linear"),
        "Friedman 1, 20,000 × 10": (friedman, "linear"),
        "the same, RBF kernel": (friedman, "rbf"),
    }
    rows = []
    for name, (data, kernel) in problems.items():
        runs = []
        for seed in SEEDS:
            X, X_test, y, y_test = train_test_split(*data, test_size=0.2, random_state=seed)
            ours = PACBayesRidge(kernel=kernel, random_state=seed).fit(X, y)
            theirs = make_pipeline(StandardScaler(), RidgeCV(np.logspace(-3, 4, 15))).fit(X, y)
            errors = [
                metric(y_test, model.predict(X_test))
                for metric in (mean_absolute_error, root_mean_squared_error)
                for model in (ours, theirs)
            ]
            runs.append([ours.clip_, ours.bound_, by_chernoff(ours.certificate_), *errors])
        rows.append([name, *(f"{figure:.4g}" for figure in np.mean(runs, axis=0))])
    header = [
        "problem",
        "clip",
        "certificate",
        "by `chernoff`",
        "test MAE",
        "RidgeCV's",
        "test RMSE",
        "RidgeCV's",
    ]
    yield "regression", header, rows


if __name__ == "__main__":
    run_sections({"regression": regression}, __doc__)
