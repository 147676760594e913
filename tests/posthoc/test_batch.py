"""certify_batch."""

import numpy as np
import pytest
from scipy.stats import hypergeom
from sklearn.decomposition import PCA
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline

from skpacbayes import (
    BoundSearchCV,
    MajorityVoteClassifier,
    PACBayesRidge,
    bounds,
    certify_batch,
)
from skpacbayes.pipeline import make_certified_pipeline
from skpacbayes.voters import Precomputed

from ..samples import CLASSIFIERS, blobs, make, vote_table

X, Y = blobs(400)
NEW_X, NEW_Y = blobs(600, seed=1)
UNCOVERED = ["gibbs", "vote", "aligned", "gibbs-boltzmann", "svc-expectation"]
UNCOVERED += ["vote-folds", "gibbs-folds", "machine"]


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
