"""Vote bounds as a user would write them, with public names only."""

import numpy as np

from skpacbayes import VoteBound, bounds


class OwnTandem(VoteBound):
    """With `extra_nats` = 0, the same numbers as the library's "tandem"."""

    def __init__(self, extra_nats=0.0):
        self.extra_nats = extra_nats

    def value(self, moments, kl, nats):
        delta = np.exp(-nats - self.extra_nats)
        return 4 * bounds.catoni_mixture(
            moments.joint_error, kl=2 * kl, n=moments.n_pairs, delta=delta
        )


class MonotoneTandem(OwnTandem):
    def for_upper_bounds(self):
        return self
