"""
A model that is retrained as it goes
====================================

Rows that come in time are not independent draws, so no split of them gives a certificate. A
monitor needs no independence: predict each day, then learn from it. Its certificate is about the
days so far, and says nothing of tomorrow. The data are simulated, and the rule behind them drifts.
"""

# %%
import numpy as np
from sklearn.linear_model import LogisticRegression

from skpacbayes import RiskMonitor
from skpacbayes.inspection import MonitorDisplay

rng = np.random.default_rng(0)


def one_day(day):
    X = rng.normal(size=(100, 2))
    return X, X @ [np.cos(day / 30), np.sin(day / 30)] > rng.normal(0, 0.2, 100)


first = one_day(0)
frozen, retrained = LogisticRegression().fit(*first), LogisticRegression().fit(*first)
monitors = {frozen: RiskMonitor(0.15), retrained: RiskMonitor(0.15)}
for day in range(1, 61):
    X, y = one_day(day)
    for model, monitor in monitors.items():
        monitor.update(y, model.predict(X))
    retrained.fit(X, y)

print("Never retrained:", monitors[frozen])
print(monitors[retrained].certificate_)
MonitorDisplay.from_monitor(monitors[retrained])
