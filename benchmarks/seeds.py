"""What the seed does to a certificate on 150 rows."""

import numpy as np
from sklearn.base import clone
from sklearn.datasets import load_breast_cancer
from sklearn.model_selection import train_test_split

from skpacbayes import CatoniSVC, CertifiedClassifier, GibbsClassifier, PBGreedyBoost
from skpacbayes.voters import CrossFitted
from .report import run_sections

MODELS = {
    "`CertifiedClassifier()`": CertifiedClassifier(),
    "`CatoniSVC()`": CatoniSVC(),
    "the scorecard": PBGreedyBoost(prior="zero", max_depth=1),
    "`GibbsClassifier(CrossFitted())`": GibbsClassifier(CrossFitted()),
}


def seeds():
    data = load_breast_cancer(return_X_y=True)
    X, X_test, y, y_test = train_test_split(*data, train_size=150, random_state=0)
    rows = []
    for name, model in MODELS.items():
        fits = [clone(model).set_params(random_state=seed).fit(X, y) for seed in range(20)]
        low, middle, high = np.quantile([fit.bound_ for fit in fits], [0, 0.5, 1])
        error = np.mean([1 - fit.score(X_test, y_test) for fit in fits])
        rows.append([name, f"{middle:.2f}", f"{low:.2f} to {high:.2f}", f"{error:.3f}"])
    yield "seeds", ["model", "median `bound_`", "over 20 seeds", "test error"], rows


if __name__ == "__main__":
    run_sections({"seeds": seeds}, __doc__)
