"""
Choosing a policy from logged episodes
======================================

A machine is good, worn or broken, and in each of three shifts it is either run or repaired. The log
comes from tossing a coin. `certify_losses` chooses among 27 other policies, and bounds the value of
its choice from below without running it. The approach follows Seldin et al., and Fard and Pineau.
The episodes are simulated.
"""

# %%
from itertools import product

import matplotlib.pyplot as plt
import numpy as np

from skpacbayes import certify_losses

SHIFTS, START = 3, np.array([0.5, 0.3, 0.2])
# By action (run, repair) and state (good, worn, broken). An episode's return is in [0, 1].
REWARD = np.array([[1.0, 0.6, 0.0], [0.1, 0.1, 0.1]]) / SHIFTS
NEXT = np.array([[[0.8, 0.2, 0], [0, 0.6, 0.4], [0, 0, 1]], [[1, 0, 0]] * 3])
# A policy is its chance of a repair in each state. The list is fixed before the log is read.
POLICIES = np.array(list(product([0.05, 0.5, 0.95], repeat=3)))


def log_episodes(n, rng):
    """The states and the actions, each of shape (n, SHIFTS)."""
    actions, states = rng.integers(2, size=(n, SHIFTS)), [rng.choice(3, n, p=START)]
    for action in actions.T[:-1]:
        states.append(rng.multinomial(1, NEXT[action, states[-1]]).argmax(axis=1))
    return np.column_stack(states), actions


# %%
# Weigh an episode's return by how much likelier the policy was than the coin to act as logged.
# The mean of that is the policy's value. A cutoff gives it a known range, and can only lower it.
# The weights must not be normalised to sum to 1, which would tie the episodes to each other.
CUTOFF = 6


def certified_choice(states, actions):
    """Weights on the policies, and a lower bound on the value of drawing one for each episode."""
    repair = POLICIES[:, states]
    ratios = np.prod(np.where(actions, repair, 1 - repair) / 0.5, axis=2)
    returns = np.minimum(ratios * REWARD[actions, states].sum(axis=1), CUTOFF)
    weights, certificate = certify_losses(CUTOFF - returns.T, max_loss=CUTOFF, prior="localised")
    return weights, CUTOFF - certificate.value


# %%
# In a simulation, dynamic programming gives the true value.
def true_value(policy):
    acts, value = np.array([1 - policy, policy]), np.zeros(3)
    for _ in range(SHIFTS):
        value = np.sum(acts * (REWARD + NEXT @ value), axis=0)
    return START @ value


rng, sizes = np.random.default_rng(0), [300, 1000, 3000, 10_000, 30_000]
values = np.array([true_value(policy) for policy in POLICIES])
choices = [certified_choice(*log_episodes(n, rng)) for n in sizes]
weights, bound = choices[-1]
print(f"Chance of a repair when good, worn and broken: {(weights @ POLICIES).round(2)}")
print(f"The value is at least {bound:.3f}, with probability 95%.")
print(f"It is truly {weights @ values:.3f}.")

figure, ax = plt.subplots(figsize=(7, 3.8), layout="constrained")
ax.semilogx(sizes, [each @ values for each, _ in choices], "o-", label="true value of the choice")
ax.semilogx(sizes, [each for _, each in choices], "s-", label="certified: at least")
ax.axhline(true_value(np.full(3, 0.5)), color="grey", ls="--", label="the logged policy")
ax.set(xlabel="logged episodes", ylabel="mean return")
legend = ax.legend(loc="lower right")
