"""Votes over stumps, beside the table in chapter 4 of Paul Viallard's thesis."""

import warnings

import numpy as np
from sklearn.base import clone
from sklearn.model_selection import train_test_split

from skpacbayes import AlignedVoteClassifier, MajorityVoteClassifier, VacuousBoundWarning
from skpacbayes.voters import Stumps
from .datasets import load
from .report import run_sections

# The thesis's test error and bound for its C-bound minimiser, the same for its factor-2 minimiser,
# and the test error of its MinCq. It calls crx "Credit".
THESIS = {
    "crx": (0.141, 0.748, 0.141, 0.462, 0.141),
    "heart": (0.161, 0.937, 0.257, 0.796, 0.185),
    "wdbc": (0.069, 0.578, 0.105, 0.412, 0.044),
    "tic-tac-toe": (0.303, 0.958, 0.296, 0.812, 0.020),
}
RUNS = 10


def error_and_bound(model, name):
    runs = []
    for seed in range(RUNS):
        X, X_test, y, y_test = train_test_split(*load(name), test_size=0.5, random_state=seed)
        fitted = clone(model).set_params(random_state=seed).fit(X, y)
        runs.append((1 - fitted.score(X_test, y_test), fitted.bound_))
    return np.mean(runs, axis=0)


def published():
    warnings.simplefilter("ignore", VacuousBoundWarning)
    theirs = np.array(list(THESIS.values()))

    def ours(model):
        return np.array([error_and_bound(model, name) for name in THESIS])

    def vote(bound):
        return ours(MajorityVoteClassifier(Stumps(10), objective=bound, bound=bound))

    def mincq(mean_margin):
        return ours(AlignedVoteClassifier(Stumps(10), mean_margin=mean_margin))[:, :1]

    figures = {
        "C-bound, thesis": theirs[:, :2],
        "ours, `c_bound_joint`": vote("c_bound_joint"),
        "factor 2, thesis": theirs[:, 2:4],
        "ours, `factor2`": vote("factor2"),
        "MinCq, thesis": theirs[:, 4:],
        'ours, `"cv"`': mincq("cv"),
        'ours, `"auto"`': mincq("auto"),
    }
    rows = [
        [title, *(" / ".join(f"{x:.3f}" for x in cell) for cell in (*cells, cells.mean(axis=0)))]
        for title, cells in figures.items()
    ]
    yield "published", ["method", *THESIS, "mean"], rows


if __name__ == "__main__":
    run_sections({"published": published}, __doc__)
