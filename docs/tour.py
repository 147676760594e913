"""The README's main command: certified and standard classifiers on data that scikit-learn ships."""

from sklearn.datasets import load_breast_cancer
from sklearn.ensemble import HistGradientBoostingClassifier, RandomForestClassifier
from sklearn.model_selection import GridSearchCV, train_test_split
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from skpacbayes import (
    AlignedVoteClassifier,
    BoundSearchCV,
    CatoniSVC,
    GibbsClassifier,
    MajorityVoteClassifier,
    PBGreedyBoost,
    compare,
)
from skpacbayes.metrics import bound_scorer
from skpacbayes.model_selection import NoSplit

X, y = load_breast_cancer(return_X_y=True)
X_train, X_test, y_train, y_test = train_test_split(X, y, random_state=0)

print("1. The five certified classifiers and two standard ones, on the breast cancer data\n")
certified = GibbsClassifier, MajorityVoteClassifier, AlignedVoteClassifier, CatoniSVC, PBGreedyBoost
kinds = *certified, RandomForestClassifier, HistGradientBoostingClassifier
print(compare({kind.__name__: kind() for kind in kinds}, X, y, random_state=0))

print("\n2. One split: the certificates of a posterior over 100 trees\n")
names = "gibbs", "factor2", "c_bound"
print(f"{'model':<24}", *(f"{name:>10}" for name in ("test error", "bound_", *names)))
for kind in GibbsClassifier, MajorityVoteClassifier, RandomForestClassifier:
    model = kind(random_state=0).fit(X_train, y_train)
    figures = [1 - model.score(X_test, y_test)]
    if kind in certified:
        figures += [model.bound_, *(model.certificates_[name].value for name in names)]
    print(f"{kind.__name__:<24}", *(f"{figure:10.4f}" for figure in figures))

print("\n3. A pipeline, searched with the bound as the score and no folds\n")
pipeline = make_pipeline(StandardScaler(), MajorityVoteClassifier(random_state=0))
grid = {"majorityvoteclassifier__voters__max_samples": [0.1, 0.3, 0.5]}
ranked = GridSearchCV(pipeline, grid, scoring=bound_scorer, cv=NoSplit()).fit(X_train, y_train)
print(f"GridSearchCV picks {ranked.best_params_}.")
print(f"Its score, {ranked.best_score_:.4f}, does not pay for the search. BoundSearchCV does:\n")
print(BoundSearchCV(pipeline, grid).fit(X_train, y_train).certificate_)
