"""
Write your own bound
====================

A subclass of ``VoteBound`` works wherever ``objective`` or ``bound`` takes a name. This one is the
Chebyshev–Cantelli bound with the PAC-Bayes-Bennett inequality, from Wu, Masegosa, Lorenzen, Igel
and Seldin (NeurIPS 2021).

Let W be the weight on wrong answers. Where the vote errs W ≥ 1/2, so for any offset μ < 1/2 its
error rate is at most E(W − μ)²/(1/2 − μ)². At μ = 0 that is the tandem bound. The numerator is the
mean, over pairs of voters, of the loss Z = (loss − μ)(other loss − μ). Bennett's inequality bounds
it with the help of Z's variance.

A ``VoteBound`` sees moments and not rows, so here that variance is bounded by the mean of
(Z − μ²)², which the moments give.
"""

import matplotlib.pyplot as plt
import numpy as np
from sklearn.datasets import make_classification
from sklearn.model_selection import train_test_split

from skpacbayes import MajorityVoteClassifier, VoteBound, bounds


class ChebyshevCantelli(VoteBound):
    def __init__(self, offsets=(-0.2, -0.1, -0.05, 0.0, 0.05, 0.1, 0.2), n_rates=8):
        self.offsets = offsets
        self.n_rates = n_rates

    def value(self, moments, kl, nats):
        mu, n = np.array(self.offsets)[:, None], moments.n_pairs
        # Z − μ² is 0 if neither voter errs, and otherwise one of these.
        if_both, if_one = 1 - 2 * mu, -mu
        mean = mu**2 + moments.joint_error * if_both + moments.disagreement * if_one
        square = moments.joint_error * if_both**2 + moments.disagreement * if_one**2
        # Pairs pay KL twice. Each offset has its share of δ: half for the variance, half for Z.
        complexity = 2 * kl + nats + np.log(2 * len(mu))
        largest = np.maximum(if_both**2, if_one**2)
        radius = (complexity + np.log(bounds.xi(n))) / n
        variance = largest * bounds.kl_upper(np.minimum(square / largest, 1), radius)
        # Bennett's inequality, at each rate of a grid that is paid for too.
        width = np.maximum(if_both, if_one) - np.minimum(if_one, 0)
        rate = np.geomspace(min(4 / np.sqrt(n), 1), 2, self.n_rates) / width
        spread = (np.expm1(rate * width) - rate * width) / (rate * width**2) * variance
        upper = mean + spread + (complexity + np.log(self.n_rates)) / (rate * n)
        return np.min(upper / (0.5 - mu) ** 2)


# %%
# Fit a forest's weights by minimising it. The certificate says whose theorem it rests on.

X, y = make_classification(24_000, n_informative=8, flip_y=0.02, random_state=0)
X, X_new, y, y_new = train_test_split(X, y, train_size=16_000, random_state=0)
own = ChebyshevCantelli()
model = MajorityVoteClassifier(objective=own, bound=own, random_state=0)
model.set_params(voters__n_estimators=31)
print(model.fit(X, y).certificate_)

# %%
# ``certificates_`` has the library's bounds at the same weights. Each holds at δ alone.
# These trees are strong, so an offset gains little, and the new bound pays for its grids: it only
# catches up with the joint C-bound as rows are added.

sizes, names = [1000, 2000, 4000, 8000, 16_000], ["factor2", "tandem", "c_bound_joint", own.name]
values, errors = [], []
for size in sizes:
    model.fit(X[:size], y[:size])
    values.append([model.certificates_[name].value for name in names])
    errors.append(1 - model.score(X_new, y_new))

_, ax = plt.subplots(layout="constrained")
ax.plot(sizes, values, "o-", label=names)
ax.plot(sizes, errors, "k--", label="error on new rows")
ax.set(xscale="log", xlabel="training rows", ylabel="error rate", ylim=(0, 1.02))
ax.set_xticks(sizes, [f"{size:,}" for size in sizes])
ax.minorticks_off()
ax.legend()
plt.show()
