"""What a certified threshold achieves on the opposing metric, beside MAPIE's."""

import warnings

import numpy as np
import pandas as pd
from mapie.risk_control import BinaryClassificationController
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.metrics import classification_report, recall_score, roc_auc_score
from sklearn.utils.parallel import Parallel, delayed

from skpacbayes import CertifiedThresholdClassifier, prediction_report
from .datasets import SEEDS, split
from .report import run_sections
from .speed import seconds

# The required precision and recall.
LEVELS = {
    "australian": (0.8, 0.9),
    "magic": (0.9, 0.9),
    "phoneme": (0.8, 0.9),
    "spambase": (0.95, 0.95),
    "tic-tac-toe": (0.9, 0.9),
    "wdbc": (0.85, 0.9),
}


def achieved(metric, level, name, seed):
    """Recall or specificity on the test rows, 0 if no threshold was found: ours, then MAPIE's."""
    warnings.simplefilter("ignore", UserWarning)
    X, X_test, y, y_test = split(name, seed)
    rarer = pd.Series(y).value_counts().index[-1]
    y, y_test = 1 * (y == rarer), 1 * (y_test == rarer)
    booster = HistGradientBoostingClassifier(early_stopping=False)
    ours = CertifiedThresholdClassifier(booster, prior_size=0.7, random_state=seed)

    def opposing(predict):
        try:
            return recall_score(y_test, predict(), pos_label=int(metric == "precision"))
        except ValueError:
            return 0.0

    # The split and the booster do not depend on the requirement.
    model, rows = ours.fit(X, y).estimator_, ~ours.prior_rows_
    figures = [opposing(lambda: ours.set_params(require={metric: level}).fit(X, y).predict(X_test))]
    for method in ("bonferroni_holm", "fixed_sequence"):
        peer = BinaryClassificationController(
            model.predict_proba, metric, level, confidence_level=0.95, fwer_method=method
        )
        figures.append(opposing(lambda peer=peer: peer.calibrate(X[rows], y[rows]).predict(X_test)))
    return figures


def thresholds():
    rows = []
    for position, (metric, opposing) in enumerate(
        [("precision", "recall"), ("recall", "specificity")]
    ):
        jobs = [(levels[position], name, seed) for name, levels in LEVELS.items() for seed in SEEDS]
        found = Parallel(-1)(delayed(achieved)(metric, *job) for job in jobs)
        means = np.reshape(found, (len(LEVELS), len(SEEDS), -1)).mean(axis=1)
        for (name, levels), figures in zip(LEVELS.items(), means.tolist(), strict=True):
            rows.append([f"{name}: {opposing} at {metric} {levels[position]}", *figures])
        rows.append([f"**mean {opposing}**", *means.mean(axis=0).tolist()])
    yield "thresholds", ["on the test rows", "ours", "MAPIE", "MAPIE, fixed sequence"], rows


def report():
    rng = np.random.default_rng(0)
    y = (rng.random(10**7) < 0.1).astype(int)
    scores = rng.normal(size=len(y)) + 2 * y
    predicted = (scores > 1.5).astype(int)
    ours, theirs = seconds(
        lambda: prediction_report(y, predicted, y_score=scores),
        lambda: (classification_report(y, predicted), roc_auc_score(y, scores)),
    )
    cell = f"{ours:.3g} s / {theirs:.3g} s = **{ours / theirs:.2g}**"
    row = [
        "`prediction_report`: ten million rows",
        "`classification_report` and `roc_auc_score`",
        cell,
    ]
    yield "report-speed", ["work", "baseline", "time"], [row]


if __name__ == "__main__":
    run_sections({"thresholds": thresholds, "report": report}, __doc__)
