"""Time and peak memory as the rows grow to a million and the voters to 5,000."""

import time
import warnings

from sklearn.base import clone
from sklearn.datasets import make_classification
from sklearn.ensemble import RandomForestClassifier

from skpacbayes import (
    AlignedVoteClassifier,
    CatoniSVC,
    GibbsClassifier,
    MajorityVoteClassifier,
    PACBayesRidge,
    PBGreedyBoost,
)
from skpacbayes.voters import Bagged, Portfolio, Precomputed, Stumps
from .report import run_sections
from .shapes import megabytes
from .speed import vote_table

SIZES = (10_000, 100_000, 1_000_000)
TREES = Bagged(n_estimators=11)
MODELS = {
    "baseline: `RandomForestClassifier`, 11 trees": RandomForestClassifier(11),
    "`GibbsClassifier`, 11 trees": GibbsClassifier(TREES),
    "`MajorityVoteClassifier`, 11 trees": MajorityVoteClassifier(TREES),
    "`MajorityVoteClassifier`, 400 stumps": MajorityVoteClassifier(Stumps()),
    "`AlignedVoteClassifier`, 400 stumps": AlignedVoteClassifier(Stumps()),
    "`MajorityVoteClassifier`, portfolio": MajorityVoteClassifier(
        Portfolio(), prior="learned", voting="soft"
    ),
    "`CatoniSVC`": CatoniSVC(),
    "`CatoniSVC`, RBF, 300 landmarks": CatoniSVC(kernel="rbf", n_components=300),
    "`PBGreedyBoost`": PBGreedyBoost(),
    "`PBGreedyBoost`, 10 stumps": PBGreedyBoost(
        prior="zero", max_depth=1, objective="factor2", max_rounds=10
    ),
    "`PACBayesRidge`": PACBayesRidge(),
}


def cost(model, X, y):
    """Seconds, and the peak in MB of what Python and numpy allocate beyond the input."""
    model = clone(model).set_params(random_state=0)
    peak = megabytes(lambda: clone(model).fit(X, y))
    start = time.perf_counter()  # a fit of its own, since tracing slows Python down
    model.fit(X, y)
    return time.perf_counter() - start, peak


def shown(seconds, peak):
    return f"{seconds:.2f} s, {peak:.0f} MB"


def rows(wanted):
    X, y = make_classification(SIZES[-1], 20, n_informative=10, flip_y=0.05, random_state=0)
    cases = {name: (model, X, y) for name, model in MODELS.items()}
    table = MajorityVoteClassifier(Precomputed()), *vote_table(SIZES[-1], 200)
    lines = []
    for name, (model, X, y) in (cases | {"vote on 200 int8 columns": table}).items():
        if not wanted(name):
            continue
        costs = [cost(model, X[:n], y[:n]) for n in SIZES]
        lines.append([name, *(shown(*each) for each in costs), f"{costs[2][0] / costs[1][0]:.1f}"])
    yield "scale-rows", ["fit", *(f"{n:,} rows" for n in SIZES), "last step in time"], lines


def voters():
    tables, lines = [vote_table(20_000, count) for count in (500, 5000)], []
    for kind in GibbsClassifier, MajorityVoteClassifier, AlignedVoteClassifier:
        costs = (shown(*cost(kind(Precomputed()), *table)) for table in tables)
        lines.append([f"`{kind.__name__}`", *costs])
    yield "scale-voters", ["fit on 20,000 rows", "500 voters", "5,000 voters"], lines


if __name__ == "__main__":
    warnings.simplefilter("ignore", UserWarning)
    run_sections({"rows": rows, "voters": voters}, __doc__)
