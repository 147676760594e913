"""Pipelines, searches and groups."""

import pickle
import warnings
from functools import partial

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn import config_context
from sklearn import preprocessing as pre
from sklearn.base import clone
from sklearn.compose import make_column_transformer
from sklearn.decomposition import PCA
from sklearn.ensemble import RandomForestClassifier
from sklearn.exceptions import FitFailedWarning
from sklearn.feature_selection import SelectKBest
from sklearn.frozen import FrozenEstimator
from sklearn.impute import SimpleImputer
from sklearn.model_selection import GridSearchCV, GroupKFold, RandomizedSearchCV, cross_validate
from sklearn.pipeline import Pipeline, make_pipeline, make_union

from skpacbayes import (
    BoundSearchCV,
    CatoniSVC,
    LeakageWarning,
    MajorityVoteClassifier,
    PACBayesRidge,
    VacuousBoundWarning,
    bounds,
    certify,
    compare,
    metrics,
)
from skpacbayes.metrics import bound_scorer, c_bound_scorer
from skpacbayes.model_selection import NoSplit
from skpacbayes.pipeline import CertifiedPipeline, make_certified_pipeline
from skpacbayes.voters import HeldOut, Precomputed

from .samples import CLASSIFIERS, blobs, make, noise, vote_table

X, Y = blobs()
GROUPS = np.arange(300) // 3
SCALERS = [pre.StandardScaler(), pre.MinMaxScaler(), pre.MaxAbsScaler(), pre.RobustScaler()]
FOREST_VOTE = MajorityVoteClassifier(
    HeldOut([("forest", RandomForestClassifier(5))]), random_state=0
)
INVARIANT = [make(name) for name in CLASSIFIERS if "held-out" not in name]


def test_selection_on_noise_is_false_outside_and_true_inside():
    X, y = noise(200, 3000, seed=0)
    leaky = make_pipeline(SelectKBest(k=40), make("svc")).fit(X, y)
    with pytest.warns(LeakageWarning, match="'selectkbest'.*CertifiedPipeline"):
        assert -bound_scorer(leaky, X, y) < 0.4
    assert make_certified_pipeline(SelectKBest(k=40), make("svc")).fit(X, y).bound_ > 0.5


@pytest.mark.parametrize("model", [*INVARIANT, FOREST_VOTE, PACBayesRidge(random_state=0)])
def test_a_scaler_in_front_changes_nothing(model):
    raw = X * [1, 300, 0.01, 5] + [0, 1000, -2, 0]
    alone = clone(model).fit(raw, Y)
    for scaler in SCALERS[:2]:
        scaled = make_pipeline(scaler, clone(model)).fit(raw, Y)
        assert -bound_scorer(scaled, raw, Y) == pytest.approx(alone.bound_, rel=1e-4)
        if hasattr(alone, "label_distribution"):
            assert scaled[-1].label_distribution(scaler.transform(raw)) == pytest.approx(
                alone.label_distribution(raw)
            )
        else:
            assert scaled.predict(raw) == pytest.approx(alone.predict(raw))


def test_a_column_that_is_constant_on_the_prior_rows_lets_no_scale_through():
    model = make("svc-zero").fit(X, Y)
    extra = np.column_stack([X, ~model.prior_rows_ * Y])
    assert make("svc-zero").fit(extra, Y).coef_[0, -1] == 0


def columns(first, **options):
    return make_column_transformer((first, [0, 1]), remainder="passthrough", **options)


@pytest.mark.parametrize(
    ("steps", "leak"),
    [
        *(([scaler, make("vote")], None) for scaler in SCALERS),
        (
            [pre.FunctionTransformer(np.tanh), pre.StandardScaler(), "passthrough", make("svc")],
            None,
        ),
        ([pre.Normalizer(), pre.PolynomialFeatures(), make("vote-held-out")], None),
        ([FrozenEstimator(PCA().fit(blobs(seed=1)[0])), make("svc", standardize=False)], None),
        ([columns(pre.StandardScaler()), make_pipeline(pre.MinMaxScaler(), make("boost"))], None),
        ([make_union(pre.Binarizer(), pre.RobustScaler()), make("svc")], None),
        ([pre.StandardScaler(), BoundSearchCV(make("svc"), {"C": [1, 2]})], None),
        ([pre.Normalizer(), make_certified_pipeline(PCA(), make("svc"))], None),
        ([pre.StandardScaler(), make("svc", standardize=False)], "standardscaler"),
        ([pre.StandardScaler(), make("vote-held-out")], "standardscaler"),
        ([pre.StandardScaler(), pre.Normalizer(), make("svc")], "standardscaler"),
        ([pre.StandardScaler(), make_certified_pipeline(PCA(), make("svc"))], "standardscaler"),
        ([pre.StandardScaler(), BoundSearchCV(make("svc"), {"standardize": [1, 0]})], "standard"),
        ([pre.StandardScaler(), columns(pre.MinMaxScaler()), make("svc")], None),
        ([pre.StandardScaler(), columns(pre.Binarizer()), make("svc")], "standardscaler"),
        (
            [pre.StandardScaler(), make_union(pre.Binarizer(), pre.RobustScaler()), make("svc")],
            "standardscaler",
        ),
        ([pre.MinMaxScaler(clip=True), make("svc")], "minmaxscaler"),
        ([type("Subclass", (pre.Normalizer,), {})(), make("svc")], "subclass"),
        ([SimpleImputer(), make("vote")], "simpleimputer"),
        ([columns(PCA()), make("vote")], "columntransformer"),
        ([make_pipeline(PCA(), pre.Normalizer()), make("vote")], "pca"),
        ([pre.Normalizer(), make_pipeline(PCA(), make("vote"))], "pca"),
    ],
)
def test_the_scorer_warns_exactly_where_the_certificate_does_not_stand(steps, leak):
    model = make_pipeline(*steps).fit(X, Y)
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        assert -1 <= bound_scorer(model, X, Y) < 0
    assert [f"step '{leak}" in str(warning.message) for warning in caught] == [True] * bool(leak)
    if leak:
        search = BoundSearchCV(model, {})
        for promise in (search.fit, *(partial(compare, {"m": each}) for each in (model, search))):
            with pytest.raises(ValueError, match="CertifiedPipeline"):
                promise(X, Y)


def test_unlabelled_rows_go_through_the_transformers_or_the_scorer_warns():
    raw, more = 100 * X, 100 * blobs(seed=1)[0]
    certified = make_certified_pipeline(pre.StandardScaler(), make("vote")).fit(
        raw, Y, X_unlabeled=more
    )
    direct = make("vote").fit(raw, Y, X_unlabeled=more, prior_rows=certified.prior_rows_)
    assert certified.certificates_["c_bound"] == direct.certificates_["c_bound"]
    plain = make_pipeline(pre.MaxAbsScaler(), make("vote"))
    with pytest.warns(LeakageWarning, match="X_unlabeled"):
        c_bound_scorer(plain.fit(raw, Y, majorityvoteclassifier__X_unlabeled=more[:9]), X, Y)
    nested = Pipeline([("inner", plain)], transform_input=["X_unlabeled"])
    with pytest.raises(ValueError, match="not applied to X_unlabeled"):
        BoundSearchCV(nested, {}).fit(raw, Y, X_unlabeled=more)


def test_unlabelled_rows_from_another_distribution_are_refused():
    votes, y = vote_table(1000, [0.9] * 5)
    model = MajorityVoteClassifier(Precomputed())
    with pytest.raises(ValueError, match="does not come from X's distribution"):
        model.fit(votes, y, X_unlabeled=vote_table(1000, [0.5] * 5)[0])
    assert not hasattr(model, "bound_")


@pytest.mark.parametrize("container", [np.asarray, pd.DataFrame, sparse.csr_matrix])
def test_a_function_that_reads_its_batch_is_refused(container):
    data = container(X)
    for build in (make_certified_pipeline, lambda *steps: BoundSearchCV(make_pipeline(*steps), {})):
        assert build(pre.FunctionTransformer(abs), make("svc")).fit(data, Y).bound_ < 0.3
        with pytest.raises(ValueError, match="depends on the other rows"):
            build(pre.FunctionTransformer(lambda X: X / abs(X).max()), make("svc")).fit(data, Y)


@pytest.mark.parametrize("output", ["default", "pandas", "polars"])
def test_a_messy_frame_and_transformers_that_see_prior_rows_only(output):
    frame = pd.DataFrame({"a": X[:, 0], "b": X[:, 1], "town": np.where(Y, "x", "y")}, index=GROUPS)
    frame.iloc[::9, 0] = np.nan
    prepare = make_column_transformer(
        (SimpleImputer(), ["a", "b"]), (pre.TargetEncoder(), ["town"])
    )
    frame = frame if output == "default" else frame.reset_index(drop=True)
    model = make_certified_pipeline(prepare, make("svc")).set_output(transform=output).fit(frame, Y)
    means = model[0].named_transformers_["simpleimputer"].statistics_
    assert means == pytest.approx(frame[["a", "b"]][model.prior_rows_].mean().to_numpy())
    assert np.array_equal(model[-1].prior_rows_, model.prior_rows_)
    assert model.score(frame, Y) == 1
    assert model.bound_ == model.certificate_.value == model.named_steps.catonisvc.bound_ < 0.05
    assert metrics.empirical_gibbs_risk(model, frame, Y) < 0.01
    assert not any(
        hasattr(model, name) for name in ("fit_transform", "fit_predict", "predict_proba")
    )


def test_nested_pipelines_share_one_split():
    inner = make_pipeline(pre.StandardScaler(), make("vote"))
    model = CertifiedPipeline([("pca", PCA()), ("inner", inner)], prior_size=50).fit(X, Y)
    assert (
        model["pca"].n_samples_
        == model["inner"][0].n_samples_seen_
        == model.prior_rows_.sum()
        == 50
    )
    assert bound_scorer(model, X, Y) == -model.bound_
    with pytest.raises(ValueError, match="to fit the transformers"):
        model.set_params(prior_size=0).fit(X, Y)
    assert not hasattr(model, "bound_")
    with pytest.raises(ValueError, match="last step"):
        model.set_params(inner=RandomForestClassifier()).fit(X, Y)


@pytest.mark.parametrize("n_jobs", [None, 2])
def test_the_search_pays_for_each_candidate_and_keeps_the_fit_that_it_scored(n_jobs):
    depths = [1, 2, 3, None]
    search = BoundSearchCV(make("vote"), {"voters__estimator__max_depth": depths}, n_jobs=n_jobs)
    alone = [make("vote", voters__estimator__max_depth=d, delta=0.05 / 4).fit(X, Y) for d in depths]
    assert list(search.fit(X, Y).cv_results_["bound"]) == [model.bound_ for model in alone]
    assert search.bound_ == search.best_estimator_.bound_ == min(model.bound_ for model in alone)
    assert np.array_equal(search.predict_proba(X), alone[search.best_index_].predict_proba(X))
    for certificate in (search.certificate_, *search.certificates_.values()):
        assert (certificate.delta, certificate.ledger[0].fraction) == (0.05, pytest.approx(0.25))
        assert certificate.verify()
    assert len(pd.DataFrame(search.cv_results_)) == 4


def test_searches_and_pipelines_nest_and_each_search_is_paid_for():
    inner = make_certified_pipeline(
        PCA(), BoundSearchCV(make("svc", per_class=True), {"C": [1, 2]})
    )
    search = BoundSearchCV(inner, {"pca__n_components": [1, 2, 3]}, delta=0.1).fit(X, Y)
    for certificate in (search.certificate_, search.class_certificates_[0]):
        assert [line.fraction for line in certificate.ledger[:2]] == pytest.approx([1 / 3, 1 / 2])
        assert certificate.delta == 0.1
        assert certificate.verify()


def test_unseeded_candidates_share_one_split():
    search = BoundSearchCV(PACBayesRidge(), {"n_components": [1, 2, 3]}).fit(X, X[:, 0] + Y)
    assert len(set(search.cv_results_["bound"])) == 1


def test_a_failed_candidate_is_reported_and_never_wins():
    search = BoundSearchCV(make("svc"), {"C": [-1, 1]})
    with pytest.warns(FitFailedWarning, match="1 of 2"):
        assert search.fit(X, Y).best_params_ == {"C": 1}
    assert "C must be" in search.cv_results_["error"][0]
    assert list(search.cv_results_["rank_bound"]) == [2, 1]
    with pytest.raises(ValueError, match="C must be"):
        search.set_params(param_grid={"C": [-1]}).fit(X, Y)
    assert not hasattr(search, "bound_")


def test_a_search_says_when_every_bound_is_vacuous():
    with pytest.warns(VacuousBoundWarning, match="Every candidate"):
        BoundSearchCV(make("vote"), {"voting": ["hard", "soft"]}).fit(*noise(30, 3, 0))


@pytest.mark.parametrize(
    ("model", "grid", "message"),
    [
        (CatoniSVC(), {"delta": [0.05, 0.5]}, "delta cannot be searched"),
        (make_pipeline(CatoniSVC()), {"catonisvc__delta": [0.5]}, "delta cannot be searched"),
        (make_pipeline(CatoniSVC()), {"catonisvc": [CatoniSVC(), CatoniSVC(delta=0.5)]}, "differ"),
        (make_pipeline("passthrough", CatoniSVC()), {"passthrough": [PCA()]}, "CertifiedPipeline"),
        (PACBayesRidge(), {"clip": [1, 2]}, "different losses"),
        (PACBayesRidge(), {"prior_size": [50, 200]}, "give clip a number"),
        (RandomForestClassifier(), {}, "estimator of skpacbayes"),
    ],
)
def test_a_search_refuses_what_it_cannot_pay_for(model, grid, message):
    with pytest.raises(ValueError, match=message):
        BoundSearchCV(model, grid).fit(X, Y)


@pytest.mark.parametrize("routing", [False, True])
def test_plain_searches_with_the_scorers(routing):
    scoring = pickle.loads(pickle.dumps({"bound": bound_scorer, "c": c_bound_scorer}))
    model, grid = make_pipeline(pre.StandardScaler(), make("svc")), {"catonisvc__C": [0.1, 1]}
    expected = [-make("svc", C=C).fit(X, Y).bound_ for C in (0.1, 1)]
    with config_context(enable_metadata_routing=routing):
        single = GridSearchCV(model, grid, scoring=bound_scorer, cv=NoSplit(), n_jobs=2).fit(X, Y)
        multi = RandomizedSearchCV(model, grid, n_iter=2, scoring=scoring, refit="c", cv=NoSplit())
        folds = cross_validate(
            make("svc"), X, Y, scoring=scoring, cv=2, params={}, return_estimator=True
        )
        assert multi.fit(X, Y).cv_results_["mean_test_bound"] == pytest.approx(expected)
    assert single.cv_results_["mean_test_score"] == pytest.approx(expected)
    assert list(folds["test_bound"]) == [-fold.bound_ for fold in folds["estimator"]]
    assert pickle.loads(pickle.dumps(single)).score(X, Y) == pytest.approx(max(expected))
    with pytest.raises(TypeError, match="BoundSearchCV"):
        bound_scorer(single, X, Y)


def test_sample_weights_are_refused_by_the_estimator_and_not_by_a_scorer():
    search = GridSearchCV(
        make("svc"), {}, scoring={"b": bound_scorer}, refit="b", error_score="raise"
    )
    with warnings.catch_warnings(), pytest.raises(TypeError, match=r"fit\(\).*sample_weight"):
        warnings.simplefilter("ignore")
        search.fit(X, Y, sample_weight=np.ones(300))


def test_groups_reach_the_estimator_or_the_search_stops():
    expected = make("gibbs").fit(X, Y, groups=GROUPS).bound_
    piped = make_pipeline(pre.StandardScaler(), make_pipeline(make("gibbs")))
    grid = GridSearchCV(piped, {}, scoring=bound_scorer, cv=NoSplit())
    with pytest.raises(ValueError, match="enable_metadata_routing"):
        grid.fit(X, Y, groups=GROUPS)
    for routing in (False, True):
        with config_context(enable_metadata_routing=routing):
            for model in (BoundSearchCV(piped, {}), make_certified_pipeline(make("gibbs"))):
                assert model.fit(X, Y, groups=GROUPS).certificate_.inputs["n"] <= 60
    with config_context(enable_metadata_routing=True):
        assert grid.fit(X, Y, groups=GROUPS).best_score_ == pytest.approx(-expected)
        metadata = {"groups": GROUPS, "prior_rows": GROUPS % 5 == 0}
        folds = cross_validate(
            make("svc"), X, Y, cv=GroupKFold(2), params=metadata, return_estimator=True
        )
    assert sum(fold.certificate_.inputs["n"] for fold in folds["estimator"]) == 80


@pytest.mark.parametrize("model", [*map(make, CLASSIFIERS), PACBayesRidge(random_state=0)])
def test_groups_are_split_whole_and_counted_once(model):
    names = np.array([f"patient {i}" for i in GROUPS])
    certificate = model.fit(X[::3].repeat(3, 0), Y[::3].repeat(3), groups=names).certificate_
    assert np.all(model.prior_rows_.reshape(100, 3).std(axis=1) == 0)
    assert certificate.inputs["n"] <= np.sum(~model.prior_rows_) / 3
    assert certificate.theorem != "binomial_tail"
    assert "new group" in certificate.assumptions[0]


def test_groups_weigh_equally():
    votes, y = vote_table(60, [0.8])
    copies = np.arange(60) % 7 + 1
    model = MajorityVoteClassifier(Precomputed(), objective="occam", bound="occam")
    model.fit(votes.repeat(copies, 0), y.repeat(copies), groups=np.arange(60).repeat(copies))
    assert model.bound_ == pytest.approx(
        bounds.kl_upper(np.mean(votes[:, 0] != y), np.log(20) / 60)
    )


@pytest.mark.parametrize("name", CLASSIFIERS)
def test_class_certificates_expose_a_neglected_class(name):
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(3000, 2)), rng.random(3000) < 0.02
    model = make(name, per_class=True).fit(X, y)
    errors = model.predict(rng.normal(size=(3000, 2))).mean() * np.array([1, -1]) + [0, 1]
    for label, certificate in model.class_certificates_.items():
        assert certificate.value >= errors[int(label)]
        assert certificate.ledger[0].fraction == pytest.approx(0.5)
        assert certificate.inputs.get("n", 0) <= np.sum(y[~model.prior_rows_] == label)


def test_a_class_certificate_says_how_it_weighs_groups():
    model = make("svc", per_class=True).fit(X, Y, groups=GROUPS)
    held_out = certify(model, *blobs(seed=1), groups=GROUPS, per_class=True)
    for certificates in (model.class_certificates_, held_out):
        assert "averaged over the groups that have that class" in certificates[1].quantity
