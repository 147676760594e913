"""Certificates for existing models, for a batch, and for a table of losses."""

import numpy as np
import pandas as pd
import pytest
import sklearn
from packaging.version import Version
from scipy import sparse
from scipy.stats import beta, hypergeom
from sklearn.decomposition import PCA
from sklearn.ensemble import (
    AdaBoostClassifier,
    BaggingClassifier,
    ExtraTreesClassifier,
    RandomForestClassifier,
)
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.pipeline import make_pipeline

from skpacbayes import (
    BoundSearchCV,
    MajorityVoteClassifier,
    PACBayesRidge,
    bounds,
    certify,
    certify_batch,
    certify_forest,
    certify_losses,
)
from skpacbayes.pipeline import make_certified_pipeline
from skpacbayes.voters import Precomputed

from .samples import CLASSIFIERS, blobs, make, vote_table

X, Y = blobs(400)
NEW_X, NEW_Y = blobs(600, seed=1)
UNCOVERED = ["gibbs", "vote", "aligned", "gibbs-boltzmann", "svc-expectation"]


def test_certify_is_clopper_pearson_overall_and_per_class():
    model = LogisticRegression().fit(*blobs(n_classes=3))
    errs = model.predict(X) != Y
    assert certify(model, X, Y, 0.1).value == pytest.approx(
        beta.isf(0.1, errs.sum() + 1, np.sum(~errs))
    )
    found, own = certify(model, X, Y, per_class=True), errs[Y == 1]
    assert found[1].value == pytest.approx(beta.isf(0.05 / 3, own.sum() + 1, np.sum(~own)))
    assert found[2].value == 1
    grouped = certify(model, X, Y, groups=np.arange(400) // 4)
    assert grouped.value == pytest.approx(bounds.kl_upper(errs.mean(), np.log(20) / 100))


def test_certify_refuses_other_labels_and_regressors():
    with pytest.raises(ValueError, match="same labels"):
        certify(LogisticRegression().fit(X, Y), X, Y.astype(str))
    with pytest.raises(ValueError, match="must be a classifier"):
        certify(Ridge().fit(X, Y), X, Y)


MISCOUNTS_NAN = pytest.mark.skipif(
    Version(sklearn.__version__) < Version("1.9"),
    reason="an older tree's leaf counts can disagree with its own routing of NaN, so it is refused",
)


def forest(kind=RandomForestClassifier, **settings):
    return kind(**{"n_estimators": 15, "bootstrap": True, "random_state": 0, **settings})


@pytest.mark.parametrize(
    ("model", "data"),
    [
        (forest(min_samples_leaf=5), X),
        (forest(max_samples=0.3, n_jobs=2), pd.DataFrame(X, columns=list("abcd"))),
        pytest.param(forest(), np.where(X > 3.5, np.nan, X), marks=MISCOUNTS_NAN),
        (forest(ExtraTreesClassifier), sparse.csr_matrix(X)),
    ],
)
def test_a_forests_certificate_is_its_soft_out_of_bag_loss(model, data):
    labels = np.array(["b", "a"])[Y]
    certificate, losses = certify_forest(model.fit(data, labels), data, labels), []
    for tree, seen in zip(model.estimators_, model.estimators_samples_, strict=True):
        right = tree.predict_proba(getattr(data, "values", data))[np.arange(400), 1 - Y]
        losses.append(1 - np.delete(right, seen))
    assert certificate.theorem == "factor2"
    assert certificate.inputs["risk"] == pytest.approx(
        np.mean([each.mean() for each in losses]), abs=1e-6
    )
    assert certificate.inputs["n"] == min(map(len, losses))
    assert certificate.verify()


def warm_started():
    model = forest(warm_start=True).fit(X[:300], Y[:300])
    return model.set_params(n_estimators=20).fit(X, Y)


ONE_FLIPPED = Y ^ (np.arange(400) == 7)
HOLED = np.where(X > 3.5, np.nan, X)


@pytest.mark.parametrize(
    ("fit", "data", "reason"),
    [
        (lambda: forest().fit(X, Y), (X[::-1], Y[::-1]), "another order"),
        (lambda: forest().fit(X, Y), (X[:399], Y[:399]), "other rows"),
        (lambda: forest().fit(X, Y), (X, ONE_FLIPPED), "labels are not the ones"),
        (lambda: forest().fit(X, Y), (X, Y + 1), "not among the classes"),
        (lambda: forest(class_weight="balanced").fit(X, Y), (X, Y), "class_weight"),
        (lambda: forest(class_weight={0: 1, 1: 9}).fit(X, Y), (X, Y), "class_weight"),
        (lambda: forest().fit(X, Y, sample_weight=1 + Y), (X, Y), "sample weights"),
        (lambda: forest(ExtraTreesClassifier, bootstrap=False).fit(X, Y), (X, Y), "no out-of-bag"),
        (lambda: forest(ExtraTreesClassifier).fit(HOLED, Y), (HOLED, Y), "NaN"),
        (lambda: forest(type("Own", (RandomForestClassifier,), {})).fit(X, Y), (X, Y), "subclass"),
        (lambda: BaggingClassifier().fit(X, Y), (X, Y), "BaggingClassifier"),
        (lambda: AdaBoostClassifier().fit(X, Y), (X, Y), "AdaBoostClassifier"),
        (warm_started, (X, Y), "warm-started"),
        (forest, (X, Y), "not fitted"),
    ],
)
def test_certify_forest_refuses_what_it_cannot_verify(fit, data, reason):
    with pytest.raises(ValueError, match=reason):
        certify_forest(fit(), *data)


def test_certify_forest_refuses_groups():
    with pytest.raises(ValueError, match="groups"):
        certify_forest(forest().fit(X, Y), X, Y, groups=np.arange(400) // 2)


@pytest.mark.parametrize("name", [name for name in CLASSIFIERS if name not in UNCOVERED])
def test_a_batch_has_no_more_errors_than_certified(name):
    model = make(name).fit(X, Y)
    certificate = certify_batch(model, NEW_X)
    assert np.sum(model.predict(NEW_X) != NEW_Y) <= certificate.max_errors
    assert name == "aligned-stumps" or not certificate.is_vacuous
    assert certificate.verify()
    assert f"{certificate.max_errors} of 600 rows" in " ".join(str(certificate).split())


def test_a_fixed_predictor_gets_the_hypergeometric_tail_and_pays_for_its_search():
    search = BoundSearchCV(
        make_certified_pipeline(PCA(), make("svc")), {"pca__n_components": [2, 3]}
    )
    numbers = search.fit(X, Y).certificate_.inputs
    k, n, more = numbers["errors"], numbers["n"], np.arange(601)
    expected = more[hypergeom.cdf(k, n + 600, k + more, n) >= 0.05 * 0.9 / 2].max()
    assert certify_batch(search, NEW_X).max_errors == expected


def test_the_batchs_exact_disagreement_enters_the_c_bound():
    votes, y = vote_table(4000, [0.75] * 15)
    model = MajorityVoteClassifier(Precomputed(), objective="tandem").fit(votes[:2000], y[:2000])
    wrong = (votes != y[:, None]) @ model.posterior_
    risk = bounds.transductive(wrong[:2000].mean(), kl=model.kl_, n=2000, n_total=4000)
    overall = 1 - (1 - 2 * risk) ** 2 / (1 - 4 * np.mean(wrong * (1 - wrong)))
    expected = int(4000 * overall - np.sum(model.predict(votes[:2000]) != y[:2000]))
    certificate = certify_batch(model, votes[2000:])
    assert (certificate.theorem, certificate.max_errors) == ("transductive_c_bound", expected)


@pytest.mark.parametrize(
    ("model", "groups", "reason"),
    [
        *((make(name), None, "No transductive theorem") for name in UNCOVERED),
        (make("svc"), np.arange(400) // 2, "groups"),
        (make_pipeline(PCA(), make("svc")), None, "CertifiedPipeline"),
        (PACBayesRidge(), None, "not a classifier"),
        (LogisticRegression(), None, "Prefit"),
    ],
)
def test_certify_batch_refuses_what_the_theorem_does_not_cover(model, groups, reason):
    model.fit(X, Y, **({} if groups is None else {"groups": groups}))
    with pytest.raises(ValueError, match=reason):
        certify_batch(model, NEW_X)


def test_a_table_of_costs():
    costs = np.random.default_rng(0).choice([0, 1, 5], (500, 4), p=[0.8, 0.15, 0.05])
    posterior, certificate = certify_losses(costs, max_loss=5, inequality="catoni", C=0.5)
    weights = np.exp(-0.5 * costs.sum(0) / 5)
    assert posterior == pytest.approx(weights / weights.sum())
    risk, kl = posterior @ costs.mean(0) / 5, posterior @ np.log(4 * posterior)
    assert certificate.value == pytest.approx(5 * bounds.catoni(risk, kl=kl, n=500, C=0.5))
    assert certificate.verify()
    with pytest.raises(ValueError, match="max_loss"):
        certify_losses(costs)
