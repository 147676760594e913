"""Refitting, a rotated domain, and the delay of an alarm beside MAPIE's."""

import numpy as np
import pandas as pd
from mapie.exchangeability_testing import RiskMonitoring
from sklearn.base import clone
from sklearn.datasets import make_moons
from sklearn.metrics import accuracy_score
from sklearn.svm import SVC
from sklearn.utils.parallel import Parallel, delayed

from skpacbayes import DomainAdaptedSVC, PBGreedyBoost, RiskMonitor, certify_refit
from .datasets import NAMES, SEEDS, split
from .report import run_sections
from .speed import seconds
from .suite import by_data_set

LEVEL, BEFORE, AFTER, BATCH = 0.07, 0.05, 0.15, 20


def refitted(name, seed):
    X, X_test, y, y_test = split(name, seed)
    reference = PBGreedyBoost(random_state=seed).fit(X, y)
    shipped = clone(reference._booster_.model).fit(X, y)
    return {
        "reference's certificate": reference.bound_,
        "its test error": 1 - reference.score(X_test, y_test),
        "refit's certificate": certify_refit(shipped, X_test, reference=reference).value,
        "refit's test error": 1 - shipped.score(X_test, y_test),
    }


def refit():
    jobs = [(name, seed) for name in NAMES for seed in SEEDS]
    runs = pd.DataFrame(Parallel(-1)(delayed(refitted)(*job) for job in jobs), [j[0] for j in jobs])
    yield "refit", *by_data_set(runs.groupby(level=0).mean())


def rotated_moons(degrees, seed):
    X, y = make_moons(300, noise=0.05, random_state=seed)
    angle, centre = np.radians(degrees), np.array([0.5, 0.25])
    rotation = [[np.cos(angle), np.sin(angle)], [-np.sin(angle), np.cos(angle)]]
    return (X - centre) @ rotation + centre, y


def moons():
    def errors(degrees, seed):
        source, (target, _), test = (
            rotated_moons(d, 3 * seed + i) for i, d in enumerate([0, degrees, degrees])
        )
        adapted = DomainAdaptedSVC(kernel="rbf", gamma=1.0, random_state=seed)
        models = adapted.fit(*source, X_target=target), SVC(gamma=1.0).fit(*source)
        return [1 - model.score(*test) for model in models]

    rows = [
        [f"{d}°", *np.mean([errors(d, s) for s in range(5)], axis=0).tolist()] for d in (30, 40)
    ]
    yield "moons", ["target error at", "`DomainAdaptedSVC`", "`SVC`"], rows


def delays(quiet, seed):
    """Ours and MAPIE's, in rows from the jump to the end of the update that raises the alarm."""
    rates = np.repeat([BEFORE, AFTER], [quiet, 2000 + quiet])
    predicted = 1 * (np.random.default_rng(seed).random(len(rates)) > rates)
    truth = np.ones_like(predicted)
    ours = RiskMonitor(LEVEL).update(truth, predicted).alarm_at_ or np.inf
    # Each update of MAPIE's recomputes its bound after every row so far, so one gives them all.
    theirs = RiskMonitoring("accuracy", threshold=LEVEL, warn=False).update(truth, predicted)
    alarms = theirs.online_risk_lower_bound_sequence_history[BATCH - 1 :: BATCH] > LEVEL
    updates = np.ceil(ours / BATCH), 1 + alarms.argmax() if alarms.any() else np.inf
    return BATCH * np.array(updates) - quiet


def alarms():
    rows = []
    for quiet in (0, 5000):
        found = np.median(Parallel(-1)(delayed(delays)(quiet, seed) for seed in range(30)), axis=0)
        rows.append(
            [f"median delay, after {quiet:,} quiet rows", *(f"{each:,.0f} rows" for each in found)]
        )
    y, predicted = np.random.default_rng(0).random((2, 10**6)) < 0.03
    y, predicted = 1 * y, 1 * predicted
    ours, plain = seconds(
        lambda: RiskMonitor(LEVEL).update(y, predicted), lambda: accuracy_score(y, predicted)
    )
    rows.append(["a million rows", f"{ours:.2g} s: {ours / plain:.1f} × `accuracy_score`", ""])
    yield "alarms", ["stream", "`RiskMonitor`", "MAPIE's `RiskMonitoring`"], rows


if __name__ == "__main__":
    run_sections({"refit": refit, "moons": moons, "alarms": alarms}, __doc__)
