"""
Price intervals that cover 90% of houses
========================================

We want a range for each house's price, and a promise about the one model that we will ship: with
95% confidence, its ranges hold at least 90% of future prices. The houses are simulated.
"""

# %%
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd

from skpacbayes import CertifiedRegressor, certification_report

rng = np.random.default_rng(0)


def houses(n):
    area, district = rng.uniform(40, 240, n), rng.choice(["centre", "suburb"], n)
    usual = area * np.where(district == "centre", 6000, 3000)
    return pd.DataFrame({"area": area, "district": district}), usual * rng.lognormal(0, 0.12, n)


X, price = houses(6000)
model = CertifiedRegressor(coverage=0.9, random_state=0).fit(X, price)
print(model.guarantees_["coverage"])

# %%
# Dear houses are harder to price, so their intervals are wider.
X_future, future_price = houses(20_000)
low, high = model.predict_interval(X_future).T
future = X_future.assign(price=future_price, low=low, high=high)
is_covered = future["price"].between(low, high)

_, ax = plt.subplots(layout="constrained")
for district, own in future.sort_values("area").groupby("district"):
    ax.fill_between(own["area"], own["low"] / 1e3, own["high"] / 1e3, alpha=0.35, label=district)
ax.scatter(future["area"][:600], future["price"][:600] / 1e3, s=4, c="black", label="future sales")
ax.set(xlabel="area (m²)", ylabel="price (thousands)")
ax.set_title(f"The intervals cover {is_covered.mean():.1%} of future prices")
ax.legend()

# %%
# The promise is about all houses together, and a district can get less. A report bounds each
# district's coverage, and shows how wide its intervals are.
certification_report(model, X_future, future_price, by=X_future["district"], metrics=["coverage"])
