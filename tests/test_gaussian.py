"""CatoniSVC, PBGreedyBoost and PACBayesRidge."""

import math

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from scipy.special import ndtr
from sklearn.base import clone
from sklearn.datasets import load_diabetes, make_circles
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.preprocessing import StandardScaler

from skpacbayes import CatoniSVC, PACBayesRidge, PBGreedyBoost, bounds

from .samples import blobs, make


def share_of(certificate):
    return certificate.delta * math.prod(line.fraction for line in certificate.ledger)


def test_the_margin_certificate_from_the_public_attributes():
    X, y = blobs()
    model = make("svc-zero", standardize=False, bound="margin").fit(X, y)
    margins = (2 * y - 1) * (X @ model.coef_[0] + model.intercept_) / np.sqrt((X**2).sum(1) + 1)
    gamma, kl = model.certificate_.inputs["margin"], np.sum(model.posterior_**2) / 2
    gibbs = bounds.catoni_mixture(ndtr(gamma - margins).mean(), kl=kl, n=300, delta=0.05 / 10)
    assert model.bound_ == pytest.approx(gibbs / ndtr(gamma))
    assert model.bound_ < model.certificates_["factor2"].value


def test_the_expectation_priors_kl_term():
    X, y = blobs()
    model = make("svc-expectation", standardize=False).fit(X, y)
    certificate, phi = model.certificates_["gibbs"], np.column_stack([X, np.ones(300)])
    mean = np.mean((2 * y[:, None] - 1) * phi / np.linalg.norm(phi, axis=1)[:, None], axis=0)
    scale, delta = certificate.inputs["prior_scale"], share_of(certificate)
    slack = (1 + np.sqrt(2 * np.log(2 / delta))) / np.sqrt(300)
    kl = (np.linalg.norm(model.posterior_[0] - scale * mean) + scale * slack) ** 2 / 2
    assert scale > 0
    assert (model.prior_, model.kl_) == (None, pytest.approx(kl))
    expected = bounds.catoni_mixture(certificate.inputs["risk"], kl=kl, n=300, delta=delta / 2)
    assert certificate.value == pytest.approx(expected)


@pytest.mark.parametrize("n_classes", [2, 3])
@pytest.mark.parametrize("name", ["svc", "svc-zero"])
def test_sparse_input_and_coefficients_in_the_inputs_units(name, n_classes):
    X, y = blobs(n_classes=n_classes)
    X = X * (X > 0) * [1, 100, 0.01, 1]
    dense, thin = make(name).fit(X, y), make(name).fit(sparse.csc_array(X), y)
    assert thin.bound_ == pytest.approx(dense.bound_, rel=1e-5)
    scores = X @ dense.coef_.T + dense.intercept_
    assert dense.decision_function(X) == pytest.approx(scores.squeeze(), abs=1e-6)
    assert np.array_equal(thin.predict(sparse.csr_array(X)), dense.predict(X))


def test_more_classes_use_only_the_dual_that_an_upper_bound_allows():
    certificate = make("svc-zero").fit(*blobs(n_classes=3)).certificates_["c_bound"]
    assert (certificate.theorem, certificate.inputs["monotone"]) == ("c_bound_joint", True)


@pytest.mark.parametrize("kernel", ["rbf", "poly"])
def test_kernels_separate_circles(kernel):
    X, y = make_circles(600, noise=0.05, factor=0.5, random_state=0)
    assert CatoniSVC(kernel=kernel, n_components=60, random_state=0).fit(X, y).bound_ < 0.05


def test_the_svc_leaves_a_poor_prior_and_then_claims_no_occam_bound():
    X, y = blobs(3000, width=10)
    model = CatoniSVC(prior_size=4, random_state=0).fit(X, y)
    assert model.kl_ > 0
    assert "occam" not in model.certificates_
    assert model.bound_ < make("svc", prior_size=4, objective="occam").fit(X, y).bound_ - 0.05


@pytest.mark.parametrize("loss", ["probit", "exponential"])
def test_greedy_rounds_find_a_signal_that_the_prior_missed(loss):
    """Leaves of 200 rows keep the prior's booster from splitting off the planted quarter."""
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"seen": rng.integers(2, size=4500), "other": rng.normal(size=4500)})
    X["planted"] = rng.random(4500) < 0.25
    y = (X["seen"] == 1) | X["planted"]
    settings = {"loss": loss, "prior_size": 500, "estimator__min_samples_leaf": 200}
    stuck, greedy = (make("boost", max_rounds=rounds, **settings) for rounds in (0, 100))
    assert stuck.fit(X, y).bound_ > 0.12
    assert greedy.fit(X, y).bound_ < 0.06
    assert "planted > 0" in greedy.voter_names_
    assert greedy.score(X, y) == 1
    assert greedy.certificate_.theorem == "gaussian_margin"


def test_stumps_are_readable_and_their_certificate_follows_from_them():
    X, y = blobs(2000)
    frame = pd.DataFrame(X.round(1), columns=list("abcd"))
    model = make("boost-stumps", bound="factor2").fit(frame, y)
    signs = np.array(
        [
            2 * frame.eval(name) - 1 if name != "always" else np.ones(2000)
            for name in model.voter_names_
        ]
    )
    scores, count = model.posterior_[0] @ signs, model.n_rounds_
    assert 1 < count < 20
    assert model.decision_function(frame) == pytest.approx(scores)
    risk = ndtr(-(2 * y - 1) * scores / np.sqrt(count))[~model.prior_rows_].mean()
    pooled = int(model.certificate_.ledger[0].reason.split()[2])
    delta = 0.05 / (math.comb(pooled, count) * count * (count + 1))
    expected = 2 * bounds.catoni_mixture(
        risk, kl=model.kl_, n=np.sum(~model.prior_rows_), delta=delta
    )
    assert model.bound_ == pytest.approx(expected)


@pytest.mark.parametrize("n_classes", [2, 3])
@pytest.mark.parametrize(
    "model",
    [
        make("boost"),
        make("boost", bound="margin"),
        make("boost", prior_size=30),
        make("boost-trees"),
    ],
)
def test_the_path_has_a_bound_for_each_stage(model, n_classes):
    X, y = blobs(600, n_classes)
    stages, scored = list(model.fit(X, y).staged_predict(X)), ~model.prior_rows_
    assert len(stages) == len(model.bound_path_) == len(model.risk_path_)
    assert np.array_equal(stages[-1], model.predict(X))
    assert model.bound_path_[-1] == model.bound_
    errors = np.array([np.mean((stage != y)[scored]) for stage in stages])
    assert np.all(errors <= model.risk_path_ + 1e-6)
    assert np.all(model.risk_path_ <= model.bound_path_)


def test_stopping_the_booster_early_is_paid_for_by_every_certificate():
    X, y = blobs(4000, width=2, spread=2)
    model = make("boost", estimator__learning_rate=1.0, estimator__max_iter=30, max_rounds=0)
    model.set_params(estimator__min_samples_leaf=2).fit(X, y)
    assert len(model.bound_path_) < 30
    assert model.certificate_.inputs["errors"] == np.sum(
        (model.predict(X) != y)[~model.prior_rows_]
    )
    assert all(share_of(each) < 0.05 * 0.05 / 28 for each in model.certificates_.values())


@pytest.mark.parametrize("name", ["boost", "boost-stumps"])
def test_the_booster_takes_categories_text_and_nan(name):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({"kind": rng.choice(["a", "b", "c", None], 400), "blank": np.nan})
    frame["size"] = pd.Categorical(rng.choice(["s", "m"], 400))
    y = (frame["kind"] == "b").to_numpy()
    model = make(name).fit(frame, y)
    assert model.score(frame, y) == 1
    assert not model.predict(frame.assign(kind="unseen")).any()
    assert name == "boost" or model.voter_names_ == ["kind is 'b'"]


@pytest.mark.parametrize("to_input", [np.asarray, sparse.csr_array])
def test_a_fixed_penalty_gives_scikit_learns_ridge(to_input):
    X, y = load_diabetes(return_X_y=True)
    model = PACBayesRidge(0.3, standardize=False, random_state=0).fit(to_input(X), y)
    assert model.coef_ == pytest.approx(Ridge(0.3).fit(X, y).coef_, rel=1e-5)
    model.set_params(standardize=True).fit(to_input(X), y)
    scaled = StandardScaler().fit(X[model.prior_rows_]).transform(X)
    assert model.predict(X) == pytest.approx(Ridge(0.3).fit(scaled, y).predict(scaled), rel=1e-5)


@pytest.mark.parametrize(("loss", "power"), [("absolute", 1), ("squared", 2)])
def test_the_regression_certificate_is_in_ys_units(loss, power):
    X, y = load_diabetes(return_X_y=True)
    model = PACBayesRidge(loss=loss, random_state=0).fit(X, y)
    losses = np.minimum(np.abs(y - model.predict(X))[~model.prior_rows_] / model.clip_, 1) ** power
    expected = bounds.kl_upper(losses.mean(), np.log(1 / 0.045) / len(losses)) * model.clip_**power
    assert model.bound_ == pytest.approx(expected)
    assert model.fit(X, 1000 * y + 7).bound_ == pytest.approx(1000**power * expected)
    assert all(each.verify() for each in model.certificates_.values())


@pytest.mark.parametrize("kernel", ["linear", "rbf"])
def test_ridge_moves_from_a_zero_prior_and_survives_a_wild_row(kernel):
    X = blobs(3000)[0]
    y = X[:, 0] - X[:, 1]
    model = PACBayesRidge(kernel=kernel, n_components=100, prior="zero", clip=6, random_state=0)
    wild = np.flatnonzero(~model.fit(X, y).prior_rows_)[0]
    y[wild] = 1e9
    assert model.fit(X, y).bound_ < 2 < np.mean(np.abs(X[:, 0] - X[:, 1]))


@pytest.mark.parametrize(
    ("model", "message"),
    [
        (CatoniSVC(-1), "C must be"),
        (CatoniSVC(kernel="sigmoid"), "kernel must be"),
        (CatoniSVC(1, bound="occam"), "no fixed C"),
        (CatoniSVC(prior="zero", prior_size=0), "to standardise on"),
        (CatoniSVC(prior="boltzmann"), "prior must be"),
        (PBGreedyBoost(prior="expectation"), "prior must be"),
        (PBGreedyBoost(estimator=Ridge()), "HistGradientBoostingClassifier"),
        (PACBayesRidge(loss="huber"), "loss must be"),
        (PACBayesRidge(clip=0), "clip must be"),
    ],
)
def test_bad_settings_are_explained(model, message):
    with pytest.raises(ValueError, match=message):
        model.fit(*blobs())


def test_a_constant_column_never_stands_in_for_the_intercept():
    X, y = blobs(2000, n_classes=4)
    model = make("boost-stumps").fit(np.column_stack([np.zeros(2000), X > 1.2]), y == 0)
    assert not any(name.startswith("x0 ") for name in model.voter_names_)


@pytest.mark.parametrize("to_input", [np.asarray, sparse.csr_matrix])
def test_rare_words_do_not_drown_the_common_ones(to_input):
    rng = np.random.default_rng(0)
    y = rng.integers(2, size=2000)
    common = rng.random((2000, 10)) < np.where(y, 0.5, 0.2)[:, None]
    words = np.hstack([common, rng.random((2000, 1500)) < 0.002]) * 1.0
    model = CatoniSVC(random_state=0).fit(to_input(words[:1000]), y[:1000])
    baseline = LogisticRegression().fit(words[:1000], y[:1000])
    assert model.score(words[1000:], y[1000:]) > baseline.score(words[1000:], y[1000:]) - 0.04
    rescaled = clone(model).fit(3 - 7 * words[:1000], y[:1000])
    assert rescaled.bound_ == model.bound_


def test_a_nearly_full_column_is_damped_alike_in_sparse_and_dense_input():
    X, y = blobs(1000)
    X = np.column_stack([X, np.arange(1000) % 50 != 0])
    dense, stored = (CatoniSVC(random_state=0).fit(each, y) for each in (X, sparse.csr_matrix(X)))
    assert stored.coef_ == pytest.approx(dense.coef_, rel=1e-4)
