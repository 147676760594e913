"""Redraws the pictures of the README and of "The ideas"."""

import runpy
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np
from scipy.stats import norm
from sklearn.datasets import load_breast_cancer

from skpacbayes import CatoniSVC, GibbsClassifier
from skpacbayes.voters import Stumps

HERE = Path(__file__).parent
X, y = load_breast_cancer(return_X_y=True)


def axes(count=1):
    return plt.subplots(1, count, figsize=(7.5, 2.9), sharey=True, layout="constrained")[1]


def comparison():
    runpy.run_path(str(HERE.parent / "examples" / "plot_comparison.py"))


def posterior():
    model, ax = GibbsClassifier(Stumps(3), random_state=0).fit(X, y), axes()
    rows = ~model.prior_rows_
    errors = [np.mean(voter.predict(X[rows]) != y[rows]) for voter in model.voters_]
    ax.plot(errors, model.prior_, ".", color="C1", label="prior: all voters weigh the same")
    ax.plot(errors, model.posterior_, ".", color="C0", label="posterior: after the fit")
    ax.set(xlim=(0.08, 0.14), ylim=(1e-8, 2), yscale="log")
    ax.set(xlabel="a voter's error rate on the bound rows", ylabel="its weight")
    ax.legend()


def wrong_weight():
    rng, edges = np.random.default_rng(0), np.arange(27) / 25 - 0.02
    cases = {
        "voters that err together": np.where(rng.random(10**5) < 0.35, 0.7, 0.0077),
        "voters that err apart": np.full(10**5, 0.25),
    }
    for ax, (title, chances) in zip(axes(2), cases.items(), strict=True):
        wrong = rng.binomial(25, chances) / 25
        gibbs, second = wrong.mean(), np.mean((1 - 2 * wrong) ** 2)
        ax.hist(wrong, edges, weights=np.full(len(wrong), 1 / len(wrong)))
        ax.axvspan(0.5, 1.02, color="C3", alpha=0.1)
        figures = f"Gibbs risk {gibbs:.2f}\nfactor 2: {2 * gibbs:.2f}\n"
        figures += f"C-bound: {1 - (1 - 2 * gibbs) ** 2 / second:.2f}"
        ax.text(0.1, 0.52, figures, va="top")
        ax.text(0.55, 0.52, f"the vote errs:\n{np.mean(wrong > 0.5):.1%} of rows", va="top")
        ax.set(title=title, xlabel="W, the weight on wrong answers", xlim=(-0.02, 1.02))
    ax.figure.axes[0].set_ylabel("share of rows")


def loss():
    margins, ax = np.linspace(-3, 3, 601), axes()
    ax.plot(margins, margins < 0, color="0.5", label="an error")
    ax.plot(margins, np.maximum(1 - margins, 0), "--", color="C1", label="an SVM's hinge")
    ax.plot(margins, norm.cdf(-margins), color="C0", label="Φ(−m): the chance that a draw errs")
    ax.set(ylim=(-0.05, 2), xlabel="a row's margin m", ylabel="loss")
    ax.legend()


def fixed_c():
    values, ax = np.logspace(-3, 2, 11), axes()
    bounds = [CatoniSVC(C, random_state=0).fit(X, y).bound_ for C in values]
    ax.semilogx(values, bounds, "o-", label="a fixed C: a PAC-Bayes bound")
    auto = CatoniSVC(random_state=0).fit(X, y).bound_
    ax.axhline(auto, color="C1", ls="--", label='C="auto": here a test-set bound')
    ax.set(ylim=(0, None), xlabel="C", ylabel="bound_ of CatoniSVC")
    ax.legend()


for draw in comparison, posterior, wrong_weight, loss, fixed_c:
    draw()
    plt.savefig(HERE / f"{draw.__name__}.png", dpi=90)
