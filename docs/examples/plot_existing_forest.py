"""
Certifying an existing forest
=============================

``certify_forest`` needs no refit and no new data. If you do have unseen rows, ``certify`` is much
tighter.
"""

from sklearn.datasets import load_breast_cancer
from sklearn.ensemble import RandomForestClassifier
from sklearn.model_selection import train_test_split

from skpacbayes import certify, certify_forest
from skpacbayes.inspection import CertificateDisplay

X, X_test, y, y_test = train_test_split(*load_breast_cancer(return_X_y=True), random_state=0)
forest = RandomForestClassifier(random_state=0).fit(X, y)

certificate = certify_forest(forest, X, y)
print(certificate)
print(f"\nFrom {len(y_test)} unseen rows: {certify(forest, X_test, y_test)!r}")
display = CertificateDisplay(certificate).plot()

# %%
# It refuses what it cannot verify, such as the same rows in another order.
try:
    certify_forest(forest, X[::-1], y[::-1])
except ValueError as refusal:
    print(refusal)
