"""
A policy, judged from another policy's log
==========================================

A clinic gave one of two treatments at random, with chances that it logged. How often would a new
rule fail? Each row gets the weight (the new rule's chance of that treatment) / (the logged
chance). The patients are simulated.
"""

# %%
import numpy as np

from skpacbayes import certify_predictions
from skpacbayes.inspection import CertificateDisplay

rng = np.random.default_rng(0)
age = rng.uniform(20, 80, 5000)
chance_of_b = np.where(age > 50, 0.25, 0.75)  # never below 0.25, by the design of the study
got_b = rng.random(5000) < chance_of_b
recovered = rng.random(5000) < np.where(got_b == (age > 50), 0.9, 0.6)

# %%
# The new rule gives B to those over 50, and truly fails 10% of the time. A failure counts as an
# error. No logged chance can be below 0.25, so no weight can be above 4.
propensity = np.where(got_b, chance_of_b, 1 - chance_of_b)
weights = (got_b == (age > 50)) / propensity
certificate = certify_predictions(
    recovered, np.ones(5000, bool), sample_weight=weights, max_weight=4
)
print(f"The logged policy failed {1 - recovered.mean():.0%} of the time.")
print(certificate)
CertificateDisplay(certificate).plot()
