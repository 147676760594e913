"""
Factor 2 against the C-bound
============================

Factor 2 doubles the voters' mean error. The C-bound also sees how they disagree, so it wins when
the voters are weak and err on different rows. It pays for a second estimate, so it needs more rows.
"""

import matplotlib.pyplot as plt
import numpy as np

from skpacbayes import MajorityVoteClassifier
from skpacbayes.voters import Precomputed

rng = np.random.default_rng(0)
voter_errors = np.linspace(0.01, 0.35, 12)
figure, axes = plt.subplots(1, 2, figsize=(9, 3.8), sharey=True, layout="constrained")
for ax, n in zip(axes, (300, 10_000), strict=True):
    fitted = []
    for voter_error in voter_errors:
        y = rng.integers(2, size=n)
        votes = y[:, None] ^ (rng.random((n, 25)) < voter_error)
        model = MajorityVoteClassifier(Precomputed(), objective="tandem")
        fitted.append(model.fit(votes, y).certificates_)
    for name in ("factor2", "tandem", "c_bound"):
        ax.plot(voter_errors, [each[name].value for each in fitted], "o-", ms=4, label=name)
    ax.set(title=f"25 independent voters, {n:,} rows", xlabel="each voter's error rate")
axes[0].set_ylabel("certificate of the vote")
legend = axes[0].legend()
