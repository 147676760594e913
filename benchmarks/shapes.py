"""Wide data, many voters and many classes, each beside its baseline in the same run."""

import tracemalloc
import warnings
from functools import partial

import numpy as np
from sklearn.datasets import make_blobs, make_classification
from sklearn.ensemble import RandomForestClassifier
from sklearn.feature_extraction.text import HashingVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.svm import SVC

from skpacbayes import (
    AlignedVoteClassifier,
    BoundSearchCV,
    CatoniSVC,
    GibbsClassifier,
    MajorityVoteClassifier,
    PACBayesRidge,
    certify,
    certify_batch,
)
from skpacbayes.voters import Stumps
from .report import run_sections
from .speed import seconds


def megabytes(work):
    """The peak of what Python and numpy allocate."""
    tracemalloc.start()
    work()
    peak = tracemalloc.get_traced_memory()[1] / 1e6
    tracemalloc.stop()
    return peak


def hashed_text(n_classes, n=1000, seed=0):
    """Documents of 30 words, by Zipf's law. A fifth of the words come from the class's own 50."""
    rng = np.random.default_rng(seed)
    y = rng.integers(n_classes, size=n)
    own = 1000 + 50 * y[:, None] + rng.integers(50, size=(n, 30))
    words = np.where(rng.random((n, 30)) < 0.2, own, rng.zipf(1.2, (n, 30)) % 50_000)
    return HashingVectorizer().transform(" ".join(f"w{j}" for j in row) for row in words), y


def fits(ours, baseline, data):
    name = f"`{type(baseline).__name__}`"
    return partial(ours.set_params(random_state=0).fit, *data), name, partial(baseline.fit, *data)


def stumps():
    for width in (200, 5000):
        data = make_classification(500, width, n_informative=10, random_state=0)
        for kind in GibbsClassifier, MajorityVoteClassifier, AlignedVoteClassifier:
            yield (
                f"`{kind.__name__}`, stumps on 500 × {width:,}",
                *fits(kind(Stumps()), RandomForestClassifier(), data),
            )


def text():
    for n_classes in (2, 20):
        data, title = hashed_text(n_classes), f"hashed text, {n_classes} classes"
        yield f"`CatoniSVC`, {title}", *fits(CatoniSVC(), LogisticRegression(), data)
        yield f"`CatoniSVC`, RBF, {title}", *fits(CatoniSVC(kernel="rbf"), SVC(), data)
    yield "`PACBayesRidge`, hashed text", *fits(PACBayesRidge(), SVC(), data)
    yield "`PACBayesRidge`, RBF, hashed text", *fits(PACBayesRidge(kernel="rbf"), SVC(), data)


class FirstColumn:
    def predict(self, X):
        return X[:, 0]


def classes():
    data = make_blobs(4000, 20, centers=1000, cluster_std=3, random_state=0)
    yield "`CatoniSVC`, 4,000 rows, 1,000 classes", *fits(CatoniSVC(), LogisticRegression(), data)

    def per_class(n):
        y = np.arange(n) // 20
        X = np.where(np.random.default_rng(0).random(n) < 0.1, 0, y)[:, None]
        return partial(certify, FirstColumn(), X, y, per_class=True)

    title = "`certify(per_class=True)`, 200,000 rows, 10,000 classes"
    yield title, per_class(200_000), "a tenth of both", per_class(20_000)


def batches():
    X, y = make_classification(1_100_000, 10, random_state=0)
    model = GibbsClassifier(Stumps(), random_state=0).fit(X[:100_000], y[:100_000])
    for size in (1000, 100_000, 1_000_000):
        title, batch = f"`certify_batch`, Gibbs, {size:,} rows", X[-size:]
        yield (
            title,
            partial(certify_batch, model, batch),
            "`predict`",
            partial(model.predict, batch),
        )


def search():
    data, forest = make_classification(2000, flip_y=0.3, random_state=0), MajorityVoteClassifier()
    seeds = BoundSearchCV(forest, {"random_state": range(6)})
    yield "`BoundSearchCV`, 6 forests", partial(seeds.fit, *data), "one", partial(forest.fit, *data)


def shapes(wanted):
    rows = []
    for job in stumps, text, classes, batches, search:
        for title, ours, baseline, theirs in (case for case in job() if wanted(case[0])):
            own, other = seconds(ours, theirs, budget=0, at_least=2)
            time = f"{own:.3g} s / {other:.3g} s = **{own / other:.2g}**"
            rows.append([title, baseline, time, f"{megabytes(ours):.0f} / {megabytes(theirs):.0f}"])
    yield "shapes", ["work", "baseline", "time", "peak MB"], rows


if __name__ == "__main__":
    warnings.simplefilter("ignore", UserWarning)
    run_sections({"shapes": shapes}, __doc__)
