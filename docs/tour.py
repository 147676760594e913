"""The README's main command: certified and standard classifiers on data that scikit-learn ships."""

from sklearn.datasets import load_breast_cancer
from sklearn.ensemble import HistGradientBoostingClassifier, RandomForestClassifier
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from skpacbayes import (
    AlignedVoteClassifier,
    BoundSearchCV,
    CatoniSVC,
    GibbsClassifier,
    MajorityVoteClassifier,
    PBGreedyBoost,
    certification_report,
    compare,
)
from skpacbayes.metrics import bound_scorer
from skpacbayes.model_selection import NoSplit
from skpacbayes.voters import CrossFitted, Portfolio

X, y = load_breast_cancer(return_X_y=True)
best_vote = MajorityVoteClassifier(Portfolio(), prior="learned", voting="soft", random_state=0)
models = {
    "MajorityVoteClassifier": best_vote,
    "CatoniSVC": CatoniSVC(),
    "PBGreedyBoost": PBGreedyBoost(),
    "GibbsClassifier": GibbsClassifier(CrossFitted()),
    "AlignedVoteClassifier": AlignedVoteClassifier(),
    "random forest": RandomForestClassifier(),
    "histogram boosting": HistGradientBoostingClassifier(),
}

print("1. The five certified classifiers and two standard ones, on the breast cancer data\n")
print(compare(models, X, y, random_state=0))

print("\n2. One posterior over 100 trees, and three certificates that follow from it\n")
forest = MajorityVoteClassifier(random_state=0).fit(X, y)
for name, about in [
    ("gibbs", "one tree, drawn from the posterior"),
    ("factor2", "their vote, as twice that"),
    ("c_bound", "their vote, from how the trees disagree"),
]:
    print(f"{about:<42}{forest.certificates_[name]!r}")

print("\n3. A pipeline, searched with the bound as the score and no folds\n")
pipeline = make_pipeline(StandardScaler(), CatoniSVC(random_state=0))
grid = {"catonisvc__kernel": ["linear", "rbf", "poly"]}
ranked = GridSearchCV(pipeline, grid, scoring=bound_scorer, cv=NoSplit()).fit(X, y)
print(f"GridSearchCV picks {ranked.best_params_}, with a bound of {-ranked.best_score_:.4f}.")
print("That does not pay for having tried three. BoundSearchCV does:\n")
print(BoundSearchCV(pipeline, grid).fit(X, y).certificate_)

print("\n4. A report on the first model, from its own training rows. Class 0 is malignant.\n")
print(certification_report(best_vote.fit(X, y), X, y, pos_label=0))
