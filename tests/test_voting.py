"""The voter sets and the three estimators that use them."""

import warnings

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from scipy.stats import beta
from sklearn.base import clone
from sklearn.compose import make_column_transformer
from sklearn.dummy import DummyClassifier
from sklearn.exceptions import NotFittedError
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder
from sklearn.svm import SVC

from skpacbayes import (
    AlignedVoteClassifier,
    GibbsClassifier,
    MajorityVoteClassifier,
    VacuousBoundWarning,
    bounds,
    metrics,
)
from skpacbayes.voters import Bagged, HeldOut, Precomputed, Prefit, Stumps

from .samples import MEMBERS, blobs, make, vote_table


def test_nested_names_create_the_default_parts():
    model = MajorityVoteClassifier()
    assert model.get_params()["voters__estimator__max_features"] == "sqrt"
    assert model.voters is None
    model.set_params(voters__estimator__max_depth=2, voters__n_estimators=3).fit(*blobs())
    assert [voter.get_depth() for voter in model.voters_] == [2, 2, 2]
    assert MajorityVoteClassifier().get_params()["voters__estimator__max_depth"] is None


def test_held_out_members_are_searchable_by_name():
    model = make("vote-held-out", voters__linear__tol=0.5, voters__bayes=SVC()).fit(*blobs())
    assert model.voters_[1].tol == model.get_params()["voters__linear__tol"] == 0.5
    assert isinstance(model.voters_[2], SVC)
    assert MEMBERS[1][1].tol != 0.5


def test_a_soft_vote_is_scored_with_the_probabilities_that_it_votes_with():
    X, y = blobs(n_classes=3)
    voters = HeldOut([("linear", LogisticRegression()), ("no probabilities", SVC())])
    model = MajorityVoteClassifier(voters, voting="soft", objective="tandem", random_state=0).fit(
        X, y
    )
    (linear, svc), weights = model.voters_, model.posterior_
    expected = weights[0] * linear.predict_proba(X) + weights[1] * np.eye(3)[svc.predict(X)]
    assert model.predict_proba(X) == pytest.approx(expected, abs=1e-6)
    wrong = 1 - expected[np.arange(300), y][~model.prior_rows_]
    numbers = model.certificates_["c_bound_joint"].inputs
    assert numbers["joint_error"] == pytest.approx(np.mean(wrong**2), abs=1e-6)
    assert numbers["disagreement"] == pytest.approx(np.mean(2 * wrong * (1 - wrong)), abs=1e-6)
    assert numbers["n"] == len(wrong)


@pytest.mark.parametrize("n_classes", [2, 5])
def test_occams_count_is_that_of_predict_even_with_ties(n_classes):
    rng = np.random.default_rng(0)
    y = rng.integers(n_classes, size=500)
    votes = np.where(rng.random((500, 6)) < 0.5, y[:, None], rng.integers(n_classes, size=(500, 6)))
    model = MajorityVoteClassifier(Precomputed(), objective="occam", bound="occam").fit(votes, y)
    errors = np.sum(model.predict(votes) != y)
    assert np.all(model.posterior_ == 1 / 6)
    assert model.bound_ == pytest.approx(beta.isf(0.05 * 0.9, errors + 1, 500 - errors))
    assert model.certificate_.theorem == "binomial_tail"
    assert list(model.predict(votes)) == [model.predict(row[None])[0] for row in votes]


def test_useless_members_are_dropped_and_paid_for():
    votes, y = vote_table(3000, [0.9, 0.5, 0.9, 0.9, 0.3])
    model = MajorityVoteClassifier(Precomputed()).fit(votes, y)
    assert list(model.posterior_ > 0) == [True, False, True, True, False]
    assert model.certificates_["occam"].ledger[0].fraction == pytest.approx(0.1 / 4 / 10)
    assert model.bound_ < 0.05


@pytest.mark.parametrize("name", ["vote", "vote-held-out", "aligned", "svc", "boost"])
def test_the_reported_bound_never_changes_predict(name):
    X, y = blobs()
    fits = [make(name, bound=bound).fit(X, y) for bound in ("auto", "factor2", "c_bound")]
    assert all(np.array_equal(fit.posterior_, fits[0].posterior_) for fit in fits)
    assert fits[2].bound_ == fits[2].certificates_["c_bound"].value


def test_a_gibbs_draw_belongs_to_its_row():
    model = GibbsClassifier(Bagged(n_estimators=20), inequality="catoni", C=0.01, random_state=0)
    model.fit(*blobs(n_classes=3))
    X, y = blobs(20_000, 3, seed=1)
    X = (X * (X > -1)).astype(np.float32)
    predicted = model.predict(X)
    assert list(predicted[:200]) == [model.predict(row[None])[0] for row in X[:200]]
    for same in (sparse.csr_array(X), X.astype(float), np.asfortranarray(X)):
        assert np.array_equal(model.predict(same), predicted)
    risk = sum(
        q * np.mean(voter.predict(X) != y)
        for q, voter in zip(model.posterior_, model.voters_, strict=True)
    )
    assert np.mean(predicted != y) == pytest.approx(risk, abs=0.006)
    assert metrics.empirical_gibbs_risk(model, X, y) == pytest.approx(risk)
    assert np.mean(model.label_distribution(X).argmax(1) != y) < risk - 0.03
    assert not hasattr(model, "predict_proba")


@pytest.mark.parametrize("inequality", ["catoni", "catoni_linear", "catoni_lambda", "alquier"])
def test_an_automatic_constant_is_paid_for(inequality):
    X, y = blobs()
    auto = make("gibbs", inequality=inequality).fit(X, y).certificate_
    constant = {name: auto.inputs[name] for name in ("C", "lam") if name in auto.inputs}
    fixed = make("gibbs", inequality=inequality, **constant).fit(X, y).certificate_
    assert auto.ledger[0].fraction < 0.4
    assert auto.value == pytest.approx(fixed.at(0.05 * auto.ledger[0].fraction).value)


def test_the_boltzmann_posterior_and_its_bound():
    votes, y = vote_table(400, [0.9, 0.8, 0.6])
    model = GibbsClassifier(Precomputed(), prior="boltzmann", inverse_temperature=20).fit(votes, y)
    risks = np.mean(votes != y[:, None], axis=0)
    weights = np.exp(-20 * risks) / np.exp(-20 * risks).sum()
    kl = 20 * np.sqrt(2 * np.log(bounds.xi(400) / 0.05) / 400) + 0.5
    assert model.posterior_ == pytest.approx(weights)
    assert (model.prior_, model.kl_) == (None, pytest.approx(kl))
    expected = bounds.seeger(weights @ risks, kl=kl, n=400)
    assert model.certificates_["fresh_draws"].value == pytest.approx(expected)


@pytest.mark.parametrize("name", ["vote", "vote-held-out"])
def test_unlabelled_rows_tighten_the_c_bound(name):
    X, y = blobs(600)
    plain = make(name, objective="c_bound", bound="c_bound").fit(X, y)
    helped = clone(plain).fit(X, y, X_unlabeled=blobs(20_000, seed=1)[0])
    counts = [model.certificate_.inputs["n_disagreement"] for model in (plain, helped)]
    assert counts[1] == counts[0] + 20_000
    assert helped.bound_ < plain.bound_
    with pytest.raises(ValueError, match="two classes"):
        plain.fit(*blobs(n_classes=3), X_unlabeled=X)


@pytest.mark.parametrize("estimator", [GibbsClassifier, MajorityVoteClassifier])
def test_a_voter_with_no_prior_weight_gets_none(estimator):
    model = estimator(Precomputed(), prior=[0, 2, 2]).fit(*vote_table(300, [1, 0.8, 0.7]))
    assert model.posterior_[0] == 0
    assert list(model.prior_) == [0, 0.5, 0.5]


def test_frames_and_texts_reach_pipeline_voters_whole():
    X, y = blobs()
    frame = pd.DataFrame({"size": X[:, 0], "colour": np.where(X[:, 1] > 1, "red", "blue")})
    encode = make_column_transformer((OneHotEncoder(), ["colour"]), remainder="passthrough")
    texts = [f"a {colour} thing" for colour in frame["colour"]]
    for data, step in [(frame, encode), (texts, TfidfVectorizer())]:
        member = make_pipeline(step, LogisticRegression())
        for voters in (Bagged(member, 4), HeldOut([("member", member)])):
            assert GibbsClassifier(voters, random_state=0).fit(data, y).score(data, y) > 0.8


def test_prefit_models_are_shared_and_may_know_more_classes():
    fitted = LogisticRegression().fit(*blobs(n_classes=3, seed=1))
    model = clone(MajorityVoteClassifier(Prefit([fitted]))).fit(*blobs())
    assert model.voters.estimators[0] is fitted
    assert list(model.classes_) == [0, 1, 2]
    assert not model.prior_rows_.any()
    with pytest.raises(NotFittedError, match="HeldOut"):
        MajorityVoteClassifier(Prefit([SVC()])).fit(*blobs())


def test_a_table_of_text_labels_and_one_of_other_labels():
    votes, y = vote_table(200, [0.9, 0.8, 0.7])
    names, model = np.array(["no", "yes"]), MajorityVoteClassifier(Precomputed())
    assert clone(model).fit(names[votes], names[y]).bound_ == model.fit(votes, y).bound_
    with pytest.raises(ValueError, match="not among the classes"):
        model.predict(votes + 1)
    with pytest.warns(UserWarning, match=r"labels that y does not: \[-1\]"):
        model.fit(2 * votes - 1, y)
    for table, message in [(names[votes], "same labels"), (votes / 2, "fractions")]:
        with pytest.raises(ValueError, match=message):
            model.fit(table, y)


def test_stumps_and_complements_predict_what_they_are_scored_on():
    X, y = blobs()
    X[::7, 0] = np.nan
    for name in ("aligned-stumps", "aligned"):
        model = make(name).fit(X, y)
        votes = np.array([2.0 * voter.predict(X) - 1 for voter in model.voters_])
        assert np.array_equal(votes[::2], -votes[1::2])
        assert model.decision_function(X) == pytest.approx(model.posterior_ @ votes)


def test_empirical_metrics_by_counting():
    votes, y = np.array([[0, 0], [0, 1], [1, 1], [1, 1], [1, 1]]), np.array([0, 0, 0, 1, 1])
    model = MajorityVoteClassifier(Precomputed(), objective="occam").fit(votes, y)
    assert metrics.empirical_gibbs_risk(model, votes, y) == pytest.approx(0.3)
    assert metrics.empirical_joint_error(model, votes, y) == pytest.approx(0.25)
    assert metrics.empirical_disagreement(model, votes, y) == pytest.approx(0.1)
    assert metrics.empirical_c_bound(model, votes, y) == pytest.approx(1 - 0.16 / 0.8)
    assert metrics.empirical_c_bound(model, votes, y + 5) == 1


@pytest.mark.parametrize(
    "model",
    [
        MajorityVoteClassifier(Bagged(n_estimators=3, max_samples=1.0)),
        GibbsClassifier(Bagged(n_estimators=3, max_samples=1.0)),
        AlignedVoteClassifier(Stumps(), mean_margin=0.01),
    ],
)
def test_a_vacuous_bound_is_one_and_warns(model):
    with pytest.warns(VacuousBoundWarning, match="subsamples|mean_margin"):
        assert model.fit(*blobs()).bound_ == 1


class Liar(DummyClassifier):
    def predict_proba(self, X):
        return np.ones((len(X), 2))


@pytest.mark.parametrize(
    ("model", "message"),
    [
        (MajorityVoteClassifier(objective="margin"), "HeldOut"),
        (MajorityVoteClassifier(bound="occam"), "HeldOut"),
        (MajorityVoteClassifier(prior="boltzmann"), "GibbsClassifier"),
        (MajorityVoteClassifier(voting="loud"), "voting must be"),
        (MajorityVoteClassifier(n_jobs=2.5), "n_jobs must be None, a number of workers"),
        (MajorityVoteClassifier(SVC()), "voter set"),
        (MajorityVoteClassifier(Stumps(), prior_size=0), "Prior rows are needed"),
        (MajorityVoteClassifier(Stumps(), prior_size=1.5), "prior_size must be"),
        (MajorityVoteClassifier(Stumps(), prior_size=300), "No row is left"),
        (MajorityVoteClassifier(Stumps(), prior=[1, 2]), "one finite weight"),
        (MajorityVoteClassifier(HeldOut([SVC()])), r"\(name, classifier\)"),
        (MajorityVoteClassifier(HeldOut([("liar", Liar())]), voting="soft"), "sum to 1"),
        (MajorityVoteClassifier(Bagged(max_samples=1.5)), "max_samples"),
        (GibbsClassifier(prior="boltzmann"), "No theorem covers"),
        (GibbsClassifier(Stumps(), prior="boltzmann", inequality="catoni"), "seeger"),
        (GibbsClassifier(delta=95), "delta must be"),
        (AlignedVoteClassifier(Stumps(), mean_margin=0.9), "out of reach"),
        (AlignedVoteClassifier(prior="learned"), "no KL term"),
    ],
)
def test_bad_settings_are_explained(model, message):
    with pytest.raises(ValueError, match=message):
        model.fit(*blobs())


def test_the_aligned_vote_points_elsewhere_for_three_classes():
    with pytest.raises(ValueError, match="use MajorityVoteClassifier"):
        AlignedVoteClassifier().fit(*blobs(n_classes=3))


def test_refitting_a_prefit_model_leaves_the_certified_vote_alone():
    X, y = blobs()
    member = LogisticRegression().fit(*blobs(seed=1))
    model = MajorityVoteClassifier(Prefit([member])).fit(X, y)
    before = model.predict(X)
    member.fit(X, 1 - y)
    assert np.array_equal(model.predict(X), before)


def test_gibbs_warns_where_shared_draws_can_outweigh_the_slack():
    with pytest.warns(UserWarning, match="equal rows share a draw"):
        GibbsClassifier(Precomputed(), inequality="catoni", C=0.05).fit(
            *vote_table(2000, [0.8] * 4)
        )
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        X, y = blobs()
        make("gibbs").fit(np.vstack([X, X[:20]]), np.append(y, y[:20]))
