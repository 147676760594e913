"""SetCoveringMachine beside pyscm, which needs numpy 1, and on a million features."""

import numpy as np
from pyscm import SetCoveringMachineClassifier
from scipy import sparse

from skpacbayes import SetCoveringMachine
from .datasets import SEEDS, TWO_CLASS, split
from .report import run_sections
from .scale import cost, shown
from .speed import seconds


def beside_pyscm():
    models, figures = (SetCoveringMachine(), SetCoveringMachineClassifier()), []
    for X, X_test, y, y_test in (split(name, seed) for name in TWO_CLASS for seed in SEEDS):
        y, y_test = (1 * (each == np.unique(y)[1]) for each in (y, y_test))
        times = seconds(*(lambda m=m, X=X, y=y: m.fit(X, y) for m in models), budget=0)
        figures.append([times, [np.mean(m.predict(X_test) != y_test) for m in models]])
    ours, theirs = np.mean(figures, axis=0).T.tolist()
    rows = [["`SetCoveringMachine`", *ours], ["pyscm", *theirs]]

    rng, shape = np.random.default_rng(0), (1000, 1_000_000)
    cells = np.arange(1000).repeat(10_000), rng.integers(shape[1], size=10**7)
    markers = rng.random((1000, 3)) < 0.2
    X = sparse.hstack([sparse.csr_matrix((np.ones(10**7, bool), cells), shape), markers], "csr")
    wide = shown(*cost(SetCoveringMachine(), X, markers.any(axis=1) ^ (rng.random(1000) < 0.05)))
    rows.append(["ours, 1,000 × 1,000,000 at 1% density", wide, ""])
    yield "set-covering", ["fit", "mean seconds", "test error"], rows


if __name__ == "__main__":
    run_sections({"pyscm": beside_pyscm}, __doc__)
