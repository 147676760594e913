"""
From the fit, through a refit, to an alarm
==========================================

We certify a model, ship another that was fitted on all the rows, and watch it in use. After 3,000
rows, three sensors fail. The data are simulated.
"""

# %%
import numpy as np
from sklearn.datasets import make_classification
from sklearn.ensemble import HistGradientBoostingClassifier

from skpacbayes import PBGreedyBoost, RiskMonitor, certify_refit
from skpacbayes.inspection import MonitorDisplay

X, y = make_classification(30_000, 8, n_informative=5, n_redundant=0, random_state=0)
X, X_unlabeled, X_live = np.split(X, [15_000, 25_000])
y, _, y_live = np.split(y, [15_000, 25_000])

reference = PBGreedyBoost(random_state=0).fit(X, y)
reference.certificate_

# %%
# No labelled row is left to test the refitted model on. It errs only where the reference does, or
# where the two differ, and rows without labels show how often that is.
shipped = HistGradientBoostingClassifier(random_state=0).fit(X, y)
certificate = certify_refit(shipped, X_unlabeled, reference=reference)
certificate

# %%
# The monitor takes labels as they arrive. ``monitor.to_json()`` would carry it over a restart.
X_live[3000:, :3] = 0
monitor = RiskMonitor(certificate)
for day in np.split(np.arange(5000), 50):
    monitor.update(y_live[day], shipped.predict(X_live[day]))
print(monitor)
MonitorDisplay.from_monitor(monitor)
