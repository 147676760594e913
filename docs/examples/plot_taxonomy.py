"""
Predicting a path in a taxonomy
===============================

A plant belongs to one of two families, and within it to one of three species. Naming the wrong
family should cost more than confusing two siblings. Code each answer as a vector, and
`PACBayesRidge` regresses on all its entries and predicts the nearest possible answer. The approach
follows Cortes, Mohri and Weston, and Giguère et al. The plants are simulated.
"""

# %%
from itertools import product

import matplotlib.pyplot as plt
import numpy as np

from skpacbayes import PACBayesRidge

# A path has a 1 for its family and a 1 for its species. A sibling gets 2 of its 8 entries wrong,
# and a species of the other family 4. The list comes from the taxonomy, and not from the rows.
PATHS = np.hstack([np.eye(2, dtype=int).repeat(3, axis=0), np.eye(6, dtype=int)])
# Each entry has a trait of its own. By species, the chance that a plant shows each trait:
TRAITS = np.where(PATHS, 0.85, 0.1)


def draw(n, rng):
    species = rng.integers(6, size=n)
    return 1.0 * (rng.random((n, 8)) < TRAITS[species]), PATHS[species]


rng = np.random.default_rng(0)
X, Y = draw(3000, rng)
model = PACBayesRidge(candidates=PATHS, random_state=0).fit(X, Y)
print(f"At most {model.bound_:.1%} of the entries are wrong, with probability 95%.")

# %%
# Only 256 different rows can occur, so the true loss is an exact sum. Rounding each output by
# itself would often give an answer that is no path at all.
ROWS = np.array(list(product([0.0, 1.0], repeat=8)))
CHANCES = np.where(ROWS[:, None], TRAITS, 1 - TRAITS).prod(axis=2) / 6  # by row and species


def true_loss(model):
    return np.sum(CHANCES * np.mean(model.predict(ROWS)[:, None] != PATHS, axis=2))


rounded = PACBayesRidge(random_state=0).fit(X, Y).predict(ROWS) > 0.5
is_path = (rounded[:, None] == PATHS).all(axis=2).any(axis=1)
print(f"Truly {true_loss(model):.1%} are wrong.")
print(f"Rounding gives no path for {CHANCES[~is_path].sum():.0%} of the plants.")

# %%
# By default, some rows fit the model and the others test its paths. With ``prior="zero"``, nearly
# all rows both fit and certify it. That bound is on the regression's squared error, times 4 for
# the step to the nearest path, and it is far looser. On few rows it is least for a model that
# learns nothing.
sizes = [1000, 3000, 10_000, 30_000]
figure, ax = plt.subplots(figsize=(7, 3.8), layout="constrained")
for prior, colour in (("zero", "C1"), ("learned", "C0")):
    ridge = PACBayesRidge(candidates=PATHS, prior=prior, random_state=0)
    fits = [(ridge.fit(*draw(n, rng)).bound_, true_loss(ridge)) for n in sizes]
    bounds, losses = np.transpose(fits)
    ax.semilogx(sizes, bounds, "s-", color=colour, label=f'certified, prior="{prior}"')
    ax.semilogx(sizes, losses, "o:", color=colour, label=f'true, prior="{prior}"')
ax.set(xlabel="training rows", ylabel="share of wrong entries", ylim=(0, 1.1))
legend = ax.legend(loc="upper right", ncols=2)
