"""The margin bound on a vote, for voters that saw no bound row.

Draw several voters from the posterior, and count a row as lost if at least a quorum of them err.
Where the vote errs, that happens with a known probability.
"""

import math
from functools import cache
from typing import Any

import numpy as np
from scipy.special import bdtrc

from skpacbayes._data.domains import Numbers, size
from skpacbayes._data.tables import Array
from skpacbayes._theory.numerics.mixture import solve_mixture
from skpacbayes._theory.shares import one_of, total_nats
from ._inequality import INEQUALITY, USUAL_INEQUALITY, inequality_named
from ._inputs import KL, RISK, Input, N
from ._theorem import Claim, Mean, Theorem

# (draws, quorum). More draws see the margin more sharply, and pay the KL term more often.
# Quorums lie a half and one and a half standard deviations below half of the draws.
QUORUMS = (
    (1, 1),
    (2, 2),
    (3, 2),
    *(
        (draws, math.ceil((draws - deviations * math.sqrt(draws)) / 2))
        for draws in (5, 9, 17, 33, 65, 257)
        for deviations in (0.5, 1.5)
    ),
    (1025, 473),
)
QUORUM_SHARE = one_of(len(QUORUMS), "pairs of draws and quorum")
_LEVELS = 2**14


class Margin(Theorem):
    name = "margin"
    wording = "The margin bound: where a vote errs, many of a random sample of its voters err too."
    inputs = (
        INEQUALITY,
        RISK,
        KL,
        N,
        Input("draws", size, "voters in that sample"),
        Input("quorum", size, "how many of them must err for a row to count in the risk"),
    )

    def bound(
        self, nats: float, inequality: str, risk: float, kl: float, n: int, draws: int, quorum: int
    ) -> Numbers:
        bound = inequality_named(inequality).bound(nats, risk=risk, kl=draws * kl, n=n)
        return bound / quorum_errs(0.5, draws, quorum) * (1 + 1e-11)

    def mean(self, risk: float, draws: int, quorum: int, **others: Any) -> Mean:
        name = f"rate at which at least {quorum} of {draws} random voters err"
        return Mean(risk, name, 1 / quorum_errs(0.5, draws, quorum))


def quorum_errs(wrong_weight: Numbers, draws: Numbers, quorum: Numbers) -> Numbers:
    """The chance that at least `quorum` of `draws` voters err, each with this probability."""
    return bdtrc(quorum - 1, draws, wrong_weight)


@cache
def _losses_by_level() -> Array:
    return quorum_errs(np.linspace(0, 1, _LEVELS + 1)[:, None], *np.array(QUORUMS).T)


def vote_margin_claim(wrong: Array, row_weights: Array, kl: float, n: int, delta: float) -> Claim:
    """The claim at the best of `QUORUMS`, from each row's weight on wrong answers, (n_rows,)."""
    # The loss rises with that weight, so rounding it up to a few levels is safe and fast.
    levels = np.minimum(np.ceil(wrong * _LEVELS).astype(np.intp), _LEVELS)
    mass = np.bincount(levels, row_weights)
    draws, quorum = np.array(QUORUMS).T
    risks = np.minimum(mass @ _losses_by_level()[: len(mass)], 1.0)
    bounds = solve_mixture(risks, draws * kl + total_nats(delta, [QUORUM_SHARE]), n).value
    best = np.argmin(bounds / quorum_errs(0.5, draws, quorum))
    chosen = {"risk": risks[best], "kl": kl, "n": n, "draws": draws[best], "quorum": quorum[best]}
    return Margin.claim(inequality=USUAL_INEQUALITY, **chosen).paying(QUORUM_SHARE)
