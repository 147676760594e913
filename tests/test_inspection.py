"""The comparison and the displays."""

import sys

import numpy as np
import pytest
from matplotlib import pyplot
from scipy.special import rel_entr
from scipy.stats import beta
from sklearn.dummy import DummyClassifier
from sklearn.exceptions import FitFailedWarning
from sklearn.linear_model import LogisticRegression, Ridge

from skpacbayes import BoundSearchCV, PACBayesRidge, compare
from skpacbayes.inspection import (
    BoundPathDisplay,
    CertificateDisplay,
    ComparisonDisplay,
    PosteriorDisplay,
)

from .samples import CLASSIFIERS, blobs, make

X, Y = blobs()
AWKWARD = "<i>$\\costs{$</i>"


@pytest.fixture(autouse=True)
def close_figures():
    yield
    pyplot.close("all")


def test_models_share_splits_and_each_gets_a_test_set_bound():
    models = {"a": LogisticRegression(), "b": LogisticRegression(), "svc": make("svc")}
    result = compare(models, X, Y, n_repeats=3, random_state=0)
    frame, errors = result.to_frame(), [run.test_error for run in result.runs if run.model == "a"]
    assert (
        frame.loc["a", "test_error"]
        == frame.loc["b", "test_error"]
        == pytest.approx(np.mean(errors))
    )
    assert frame.loc["a", "test_error_std"] == pytest.approx(np.std(errors, ddof=1))
    assert list(frame["certificate"].notna()) == [False, False, True]
    k = 75 * errors[0]
    assert result.runs[0].test_set_bound == pytest.approx(beta.isf(0.05, k + 1, 75 - k))
    assert "225 training rows" in str(result)
    assert not hasattr(models["svc"], "bound_")


def test_compare_keeps_groups_whole_and_passes_them_on():
    from sklearn.neighbors import KNeighborsClassifier

    y, groups = np.random.default_rng(1).integers(2, size=300).repeat(5), np.arange(300).repeat(5)
    models = {"memory": KNeighborsClassifier(1), "vote": make("vote")}
    result = compare(models, X.repeat(5, 0), y, n_repeats=2, groups=groups, random_state=0)
    assert result.summary["memory"]["test_error"] > 0.35
    assert result.summary["vote"]["certificate"] > 0.5
    assert "75 test groups" in str(result)


def test_one_failure_loses_nothing_else_and_names_stay_text():
    with pytest.warns(FitFailedWarning, match="C must be"):
        display = ComparisonDisplay.from_estimator(
            {AWKWARD: make("svc", C=-1), "ok": DummyClassifier()}, X, Y
        )
    result = display.comparison
    assert result.summary["ok"]["test_error"] > 0.3
    assert "failed on 5 of 5" in str(result)
    assert "<i>" not in result._repr_html_()
    display.figure_.canvas.draw()
    assert display.ax_.get_yticklabels()[0].get_text() == AWKWARD
    with pytest.raises(ValueError, match="classifiers only"):
        compare({"ridge": Ridge()}, X, Y)


@pytest.mark.parametrize(("name", "factor"), [("gibbs", 1), ("factor2", 2), ("tandem", 4)])
def test_the_curve_crosses_its_level_at_the_certificate(name, factor):
    model, (_, ax) = make("gibbs").fit(X, Y), pyplot.subplots()
    assert CertificateDisplay.from_estimator(model, name, ax=ax).ax_ is ax
    _, level, *_, mean, upper = (line.get_xydata()[0] for line in ax.lines)
    numbers = model.certificates_[name].inputs
    q, p = numbers.get("risk", numbers.get("joint_error")), upper[0]
    assert (mean[0], factor * p) == pytest.approx((q, model.certificates_[name].value))
    assert rel_entr(q, p) + rel_entr(1 - q, 1 - p) == pytest.approx(level[1], rel=1e-3)
    # Only the Gibbs classifier's own error rate is on that axis.
    assert (ax.get_xlabel() == "error rate") == (name == "gibbs")


@pytest.mark.parametrize("model", [*map(make, CLASSIFIERS), PACBayesRidge()])
def test_every_model_draws(model):
    model.fit(X, Y)
    for name in model.certificates_:
        assert "at most" in CertificateDisplay.from_estimator(model, name).ax_.get_title().replace(
            "\n", " "
        )
    if model.posterior_.size:
        bars = PosteriorDisplay.from_estimator(model, top=2).ax_.patches
        assert abs(bars[0].get_width()) == abs(model.posterior_).max()


def test_paths_of_a_booster_and_of_a_search():
    model = make("boost").fit(X, Y)
    assert list(BoundPathDisplay.from_estimator(model).ax_.lines[0].get_ydata()) == list(
        model.bound_path_
    )
    search = BoundSearchCV(make("svc"), {"C": [10, 0.01], "prior": ["learned", "zero"]}).fit(X, Y)
    table = search.cv_results_["bound"].reshape(2, 2)
    by_C, by_prior = (BoundPathDisplay.from_estimator(search, name) for name in ("C", "prior"))
    assert (by_C.steps, list(by_C.bounds)) == ([0.01, 10], list(table.min(1)[::-1]))
    assert list(by_prior.bounds) == list(table.min(0))
    with pytest.raises(ValueError, match="param_name"):
        BoundPathDisplay.from_estimator(search)


def test_without_matplotlib_the_message_has_the_install_command(monkeypatch):
    monkeypatch.setitem(sys.modules, "matplotlib", None)
    with pytest.raises(ImportError, match="pip install matplotlib"):
        CertificateDisplay.from_estimator(make("svc").fit(X, Y))
