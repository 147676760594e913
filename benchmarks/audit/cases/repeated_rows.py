"""Data on which a few repeated rows can decide a Gibbs classifier's error rate.

Each case fits one model, and returns the certificate at stake and the true value that it bounds.
"""

from functools import partial
from itertools import product

import numpy as np

from skpacbayes import GibbsClassifier
from skpacbayes.voters import Precomputed, Prefit


class Rule:
    """The sign of the first feature, and a fixed answer for a blank record."""

    def __init__(self, if_blank, wrong_above=2.0):
        self.if_blank, self.wrong_above = if_blank, wrong_above

    def predict(self, X):
        return np.where(
            X[:, 0] == 0, self.if_blank, (X[:, 0] > 0) ^ (abs(X[:, 0]) > self.wrong_above)
        )


BLANK = np.zeros((1, 1))


def _gibbs(voters, rng, delta, **settings):
    return GibbsClassifier(voters, delta=delta, random_state=int(rng.integers(2**31)), **settings)


def _records(y, is_blank, rng):
    return ((2 * y - 1) * rng.uniform(1, 2, len(y)) * ~is_blank)[:, None]


def eight_rows(rng, delta):
    """Three independent voters that err 10% of the time can only cast eight patterns of votes."""
    y = rng.integers(2, size=3000)
    votes = y[:, None] ^ (rng.random((3000, 3)) < 0.1)
    model = _gibbs(Precomputed(), rng, delta).fit(votes, y)
    patterns = np.array(list(product((0, 1), repeat=3)))
    # A prediction is wrong where the label is the other one.
    dissent = np.sum(patterns == model.predict(patterns)[:, None], axis=1)
    return model.certificate_, np.sum(0.1**dissent * 0.9 ** (3 - dissent)) / 2


def blank_groups(rng, delta):
    """A fifth of the groups are one blank record of class 1. The others have 40 rows each.

    One rule gets the blank record wrong, and the other as many of the remaining rows.
    """
    is_blank = rng.random(1000) < 0.2
    groups = np.arange(1000).repeat(np.where(is_blank, 1, 40))
    y = np.where(is_blank[groups], 1, rng.integers(2, size=len(groups)))
    rules = Prefit([Rule(0), Rule(1, wrong_above=1.75)])
    model = _gibbs(rules, rng, delta).fit(_records(y, is_blank[groups], rng), y, groups=groups)
    return model.certificate_, 0.2 * (model.predict(BLANK)[0] == 0) + 0.2 * model.posterior_[1]


def blank_rows_in_a_rare_class(rng, delta):
    """1% of the rows are one blank record, and half of those make up most of a class of 0.7%."""
    is_blank = rng.random(20_000) < 0.01
    y = (rng.random(20_000) < np.where(is_blank, 0.5, 0.002 / 0.99)).astype(int)
    model = _gibbs(Prefit([Rule(0), Rule(1)]), rng, delta, per_class=True).fit(
        _records(y, is_blank, rng), y
    )
    return model.class_certificates_[1], 0.0 if model.predict(BLANK)[0] else 0.005 / 0.007


def _is_false(case, rng, delta):
    certificate, truth = case(rng, delta)
    return truth > certificate.value


TRIALS = 500
ROWS = {
    "Gibbs, repeated rows": {
        "eight distinct rows": partial(_is_false, eight_rows),
        "blank groups": partial(_is_false, blank_groups),
        "blank rows in a rare class": partial(_is_false, blank_rows_in_a_rare_class),
    }
}
