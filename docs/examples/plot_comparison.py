"""
Certified and standard classifiers
==================================

A certificate comes from the training rows alone. A standard classifier gets a bound only from
further rows, here the test set.
"""

from sklearn.datasets import load_breast_cancer
from sklearn.ensemble import HistGradientBoostingClassifier, RandomForestClassifier

from skpacbayes import (
    AlignedVoteClassifier,
    CatoniSVC,
    GibbsClassifier,
    MajorityVoteClassifier,
    PBGreedyBoost,
    compare,
)
from skpacbayes.inspection import ComparisonDisplay
from skpacbayes.voters import CrossFitted, Portfolio

models = {
    "MajorityVoteClassifier, portfolio": MajorityVoteClassifier(
        Portfolio(), prior="learned", voting="soft", random_state=0
    ),
    "CatoniSVC": CatoniSVC(),
    "PBGreedyBoost": PBGreedyBoost(),
    "GibbsClassifier, cross-fitted": GibbsClassifier(CrossFitted()),
    "AlignedVoteClassifier": AlignedVoteClassifier(),
    "random forest": RandomForestClassifier(),
    "histogram boosting": HistGradientBoostingClassifier(),
}
result = compare(models, *load_breast_cancer(return_X_y=True), random_state=0)
print(result)

# %%
# The aligned vote scores each tree on the rows that it did not see. That sets no row aside, and
# gives a much looser certificate.
display = ComparisonDisplay(result).plot()
