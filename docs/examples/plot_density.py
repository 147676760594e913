"""
A density, with a bound on its log loss
=======================================

How many bins should a histogram have? `certify_losses` weighs several, and bounds the log loss of
their mixture on future rows. It needs only each one's loss on rows that it was not fitted on, and a
largest possible loss. The approach follows Seldin and Tishby. The rows are simulated.
"""

# %%
import matplotlib.pyplot as plt
import numpy as np
from scipy.stats import beta

from skpacbayes import certify_losses

BUMPS = beta(8, 32), beta(40, 14)  # the truth is their even mixture, on [0, 1]


def draw(n, rng):
    return np.where(rng.random(n) < 0.5, *(bump.rvs(n, random_state=rng) for bump in BUMPS))


# %%
# Every row is known to lie in [0, 1]. Mixing in a little of the uniform density on that range
# limits the loss from above. Losses below a fixed floor are raised to it, which only loosens the
# bound. Each histogram is stored as its height on 256 equal cells.
CELLS, UNIFORM_PART = 256, 0.02
LARGEST, FLOOR = -np.log(UNIFORM_PART), -np.log(4)


def histograms(rows):
    heights = [
        np.histogram(rows, bins, (0, 1), density=True)[0].repeat(CELLS // bins)
        for bins in (2, 4, 8, 16, 32, 64, 128, 256)
    ]
    return (1 - UNIFORM_PART) * np.column_stack(heights) + UNIFORM_PART


def certified_density(candidates, rows):
    """The mixture's heights, and a bound on its log loss."""
    cells = np.minimum(rows * CELLS, CELLS - 1).astype(int)
    losses = np.clip(-np.log(candidates[cells]), FLOOR, LARGEST) - FLOOR
    weights, certificate = certify_losses(losses, max_loss=LARGEST - FLOOR)
    # The certificate is for one histogram drawn from the weights. As −log is convex, their
    # mixture can only do better.
    return candidates @ weights, certificate.value + FLOOR


rng = np.random.default_rng(0)
candidates = histograms(draw(500, rng))
density, bound = certified_density(candidates, draw(10_000, rng))

# %%
# In a simulation the true log loss is known. The uniform density's is 0.
edges = np.linspace(0, 1, CELLS + 1)
chances = np.diff(sum(bump.cdf(edges) for bump in BUMPS) / 2)
truth = -chances @ np.log(density)
print(f"The log loss is at most {bound:.3f} nats, with probability 95%. It is truly {truth:.3f}.")

figure, ax = plt.subplots(figsize=(7, 3.5), layout="constrained")
ax.stairs(density, edges, fill=True, alpha=0.6, label="certified mixture")
ax.plot(edges, sum(bump.pdf(edges) for bump in BUMPS) / 2, "k", label="true density")
ax.set(xlabel="x", ylabel="density", title=f"Log loss at most {bound:.3f}, and truly {truth:.3f}")
legend = ax.legend(loc="upper center")
