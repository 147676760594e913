"""
A screen that must find 90% of cases
====================================

One patient in fifty has the disease. We want a threshold whose recall is at least 0.9, and as few
false alarms as that allows. The patients are simulated.
"""

# %%
from math import floor

from sklearn.datasets import make_classification
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import recall_score
from sklearn.model_selection import train_test_split

from skpacbayes import CertifiedThresholdClassifier, rows_needed
from skpacbayes.inspection import ThresholdDisplay

patients = make_classification(
    260_000, n_clusters_per_class=1, class_sep=0.9, weights=[0.98], flip_y=0, random_state=3
)
X, X_future, y, y_future = train_test_split(*patients, train_size=60_000, random_state=0)

# %%
# Recall is counted over the cases alone. This many of them are likely to certify 0.9 for a
# threshold whose true recall is 0.95:
rows_needed(0.95, 0.9)

# %%
screen = CertifiedThresholdClassifier(
    LogisticRegression(), require={"recall": 0.9}, prior_size=0.5, random_state=0
).fit(X, y)
print(screen.guarantees_["recall"])

# %%
# The healthy patients had no say in the threshold, so they bound its specificity at no extra cost.
predicted = screen.predict(X_future)
for name, certificate, label in [
    ("recall", screen.guarantees_["recall"], 1),
    ("specificity", screen.certificates_["specificity"], 0),
]:
    found = recall_score(y_future, predicted, pos_label=label)
    least = floor(1000 * certificate.value) / 1000
    print(f"{name}: at least {least}, and {found:.3f} on future patients")

# %%
# The bands hold for all thresholds at once, so you could also pick one by eye. That freedom costs
# a little: at the dashed line, the band promises less recall than the fit does.
ThresholdDisplay.from_estimator(screen, X, y)
