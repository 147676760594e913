"""
May the challenger replace the champion?
========================================

A booster is to replace a logistic regression, but only if it is shown to err less. New rows are
plentiful and their labels are costly. The data is simulated.
"""

# %%
import matplotlib.pyplot as plt
import numpy as np
from scipy.special import expit
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.linear_model import LogisticRegression

from skpacbayes import certification_report, certify
from skpacbayes.inspection import ReportDisplay

rng = np.random.default_rng(0)
X = rng.normal(size=(18_000, 4))
y = 1 * (rng.random(len(X)) < expit(3 * X[:, 0] + 2 * X[:, 1] + 1.3 * X[:, 2] * X[:, 3]))
champion = LogisticRegression().fit(X[:12_000], y[:12_000])
challenger = HistGradientBoostingClassifier(max_depth=4, random_state=0).fit(X[:12_000], y[:12_000])
X_new, y_new = X[12_000:], y[12_000:]

# %%
# Where the two agree, they are right or wrong together. So only the other rows need a label. Pass
# all the rows, with the remaining labels missing: the certificate is the same as with every label.
disagree = challenger.predict(X_new) != champion.predict(X_new)
print(f"{disagree.sum()} of {len(X_new):,} rows need a label.\n")
paired = certify(challenger, X_new, np.where(disagree, y_new, np.nan), versus=champion)
print(paired)

# %%
# A bound on each model takes every label, and still cannot tell them apart, because it
# ignores that they err on much the same rows.
most = certify(challenger, X_new, y_new, delta=0.025)
least = certify(champion, X_new, y_new, delta=0.025, side="lower")
names = [f"two bounds, {len(y_new):,} labels", f"versus=, {disagree.sum()} labels"]
bounds = [most.value - least.value, paired.value]

_, ax = plt.subplots(figsize=(7, 2.2), layout="constrained")
ax.hlines(names, paired.estimate, bounds, color="C1")
ax.plot([paired.estimate] * 2, names, "o", label="observed")
ax.plot(bounds, names, "D", label="at most")
ax.axvline(0, color="0.5", ls=":")
ax.set(xlabel="the challenger's error rate less the champion's", ylim=(-0.6, 1.6))
ax.locator_params(axis="x", nbins=5)
ax.legend(loc="upper right")

# %%
# Recall and AUC need all the labels. The conditions are fixed before the rows are seen: less
# error, and no more than 0.01 lost in recall or in AUC.
report = certification_report(
    challenger,
    X_new,
    y_new,
    versus=champion,
    metrics=["error", "recall", "roc_auc"],
    require={"error difference": 0, "recall difference": -0.01, "roc_auc difference": -0.01},
)
print(report)
ReportDisplay(report).plot()
