"""BoundSearchCV against a 5-fold GridSearchCV of the same estimator over the same grid."""

import time

from sklearn.model_selection import GridSearchCV

from skpacbayes import BoundSearchCV, CatoniSVC, MajorityVoteClassifier, PBGreedyBoost
from .datasets import split
from .report import run_sections

SEARCHES = {
    "wdbc": (
        CatoniSVC(kernel="rbf", random_state=0),
        {"gamma": [0.001, 0.003, 0.01, 0.03, 0.1, 0.3], "n_components": [100, 1000]},
    ),
    "spambase": (
        PBGreedyBoost(random_state=0),
        {"max_depth": [2, 4, 6, None], "estimator__learning_rate": [0.05, 0.1, 0.2]},
    ),
    "segment": (
        MajorityVoteClassifier(random_state=0),
        {
            "voters__max_samples": [0.3, 0.5, 0.7],
            "voters__estimator__max_features": ["sqrt", 0.5],
            "voting": ["hard", "soft"],
        },
    ),
}


def searches():
    rows = []
    for name, (model, grid) in SEARCHES.items():
        (X, X_test, y, y_test), times, errors = split(name, 0), [], []
        ours = BoundSearchCV(model, grid)
        for search in ours, GridSearchCV(model, grid, cv=5):
            start = time.perf_counter()
            search.fit(X, y)
            times.append(time.perf_counter() - start)
            errors.append(1 - search.score(X_test, y_test))
        ratio = f"{times[0]:.1f} s / {times[1]:.1f} s = **{times[0] / times[1]:.2f}**"
        rows.append([f"{name}, `{type(model).__name__}`", ratio, ours.bound_, *errors])
    yield "search", ["search", "time", "certificate", "test error", "grid search's"], rows


if __name__ == "__main__":
    run_sections({"searches": searches}, __doc__)
