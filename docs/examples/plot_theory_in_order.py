"""
The theory, in order
====================

Seven steps on one data set, from the first PAC-Bayes bound to choosing a model by its bound. The
rows are simulated, so that a large test set can show each true error beside its certificate.
:doc:`../theorems` has the formulas.
"""

# %%
import matplotlib.pyplot as plt
import numpy as np
from sklearn.model_selection import GridSearchCV

import skpacbayes as pb
from skpacbayes.voters import Stumps


def draw(n, rng):
    """Each of twelve features says a little about the class."""
    y = rng.integers(2, size=n)
    return rng.normal(size=(n, 12)) + np.outer(y - 0.5, np.linspace(0.8, 1.4, 12)), y


rng = np.random.default_rng(0)
(X, y), (X_test, y_test) = draw(10_000, rng), draw(50_000, rng)
results = {}


def show(title, model, certificate):
    results[title] = 1 - model.score(X_test, y_test), certificate.value
    print(f"{title}: errs {results[title][0]:.3f}, and certifies {certificate.value:.3f}")


# %%
# 1. The Gibbs risk
# -----------------
# A *voter* is a simple classifier: here a stump, which compares one feature with a threshold. The
# *prior* weighs the voters before the rows are seen, and the *posterior* after. The Gibbs
# classifier asks one voter, drawn from the posterior, for each row. Its error is at most the
# observed one plus a term that grows with KL, the distance from prior to posterior. The bound is
# close, but one stump is a poor classifier.
gibbs = pb.GibbsClassifier(Stumps(3), random_state=0).fit(X, y)
show("1. Gibbs classifier", gibbs, gibbs.certificate_)

# %%
# 2. The factor 2
# ---------------
# Where a vote errs, at least half of the weight is wrong, so it errs at most twice as often as the
# Gibbs classifier. Minimising that bound piles the weight on the best stump, and gains nothing.
first = pb.MajorityVoteClassifier(Stumps(3), objective="factor2", random_state=0).fit(X, y)
show("2. vote, factor 2", first, first.certificates_["factor2"])

# %%
# 3. The C-bound
# --------------
# A vote gains when its voters err on different rows. The C-bound sees how often they disagree, so
# its minimiser keeps many voters, and the vote errs far less.
second = pb.MajorityVoteClassifier(Stumps(3), objective="c_bound", random_state=0).fit(X, y)
show("3. vote, C-bound", second, second.certificates_["c_bound"])
print(f"Two voters disagree on {pb.metrics.empirical_disagreement(second, X_test):.0%} of rows.")

# %%
# 4. Catoni's SVM
# ---------------
# Let the voters be all linear classifiers, with Gaussians for prior and posterior. KL is then
# ‖w‖²/2, and Catoni's bound is least at the minimum of C·Σ loss + ‖w‖²/2. That is an SVM, with a
# sigmoid in place of the hinge.
svm = pb.CatoniSVC(1.0, prior="zero", random_state=0).fit(X, y)
show("4. Catoni's SVM", svm, svm.certificate_)

# %%
# 5. Boosting
# -----------
# Build the vote greedily, one stump a round, and pay for naming each stump that is used. The bound
# then says when to stop. With real weights, the posterior is a Gaussian around them, and the vote
# still pays the factor 2.
stumps = {"prior": "zero", "max_depth": 1, "random_state": 0}
boost = pb.PBGreedyBoost(objective="factor2", **stumps).fit(X, y)
show("5. boosting, real weights", boost, boost.certificates_["factor2"])

# %%
# Votes with whole-number weights can be counted, and each gets its own part of δ. So Occam's bound
# covers the very vote that predicts, with no factor 2, though these rows chose it. The default
# takes such a scorecard unless real weights certify better. Here are its first rules.
card = pb.PBGreedyBoost(**stumps).fit(X, y)
show("5. boosting, whole points", card, card.certificate_)
print(*card.scorecard_.splitlines()[:4], f"... of {card.n_rounds_} rules", sep="\n")

# %%
# 6. The aligned vote
# -------------------
# If each voter and its opposite keep their prior weight between them, KL drops out of the bound.
# Minimising the C-bound is then a quadratic program, MinCq. Its one setting is free to choose.
mincq = pb.AlignedVoteClassifier(Stumps(1), mean_margin="cv", random_state=0).fit(X, y)
show("6. aligned vote", mincq, mincq.certificate_)

# %%
# 7. Selection by bound
# ---------------------
# `BoundSearchCV` fits each of K settings once, at δ/K, so the winner's certificate still holds.
# Cross-validation fits each five times. It aims at the error itself and estimates it more closely,
# but guarantees nothing.
model, grid = pb.CatoniSVC(prior="zero", random_state=0), {"C": [0.03, 0.3, 3, 30]}
by_bound = pb.BoundSearchCV(model, grid).fit(X, y)
by_folds = GridSearchCV(model, grid).fit(X, y)
show("7. C chosen by bound", by_bound, by_bound.certificate_)
results["7. C chosen by 5 folds"] = 1 - by_folds.score(X_test, y_test), np.nan
print(f"The bound chooses {by_bound.best_params_}, and the folds {by_folds.best_params_}.")
print(f"Their choice errs {1 - by_folds.score(X_test, y_test):.3f}.")

# %%
# All of them
# -----------
errors, bounds = np.transpose(list(results.values()))
figure, ax = plt.subplots(figsize=(7, 4), layout="constrained")
ax.barh(list(results), bounds, color="C1", alpha=0.5, label="certificate")
ax.barh(list(results), errors, height=0.4, color="C0", label="test error")
ax.set(xlabel="error rate", ylim=(len(results) - 0.4, -0.6))
legend = ax.legend(loc="lower right")
