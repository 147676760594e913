"""What Catoni's localised prior takes off the Gibbs certificate, once its constant is paid for."""

import warnings

import numpy as np
from scipy.stats import gmean

from skpacbayes import GibbsClassifier
from skpacbayes.voters import Stumps
from .datasets import SEEDS, TWO_CLASS, split
from .report import run_sections

SETTINGS = {
    "uniform, `seeger`": {},
    "uniform, `catoni`": {"inequality": "catoni"},
    "uniform, `catoni_mixture`": {"inequality": "catoni_mixture"},
    '`"localised"`': {"prior": "localised"},
}


def slacks(name, n_rows, seed):
    """For each setting, the distance from the best stump's observed error to the certificate."""
    X, _, y, _ = split(name, seed)
    X, y = X[:n_rows], y[:n_rows]
    models = [
        GibbsClassifier(Stumps(), random_state=seed, **each).fit(X, y) for each in SETTINGS.values()
    ]
    X, y = X[~models[0].prior_rows_], y[~models[0].prior_rows_]
    least = np.mean(models[0].voters_[models[0].posterior_.argmax()].predict(X) != y)
    return [model.certificates_["fresh_draws"].value - least for model in models]


def localised():
    warnings.filterwarnings("ignore", "Many rows repeat")
    rows = []
    for title, n_rows in (("300", 300), ("all", None)):
        runs = np.array([slacks(name, n_rows, seed) for name in TWO_CLASS for seed in SEEDS])
        rows.append([title, *(f"{each:.4f}" for each in gmean(runs))])
    yield "localised", ["training rows", *SETTINGS], rows


if __name__ == "__main__":
    run_sections({"localised": localised}, __doc__)
