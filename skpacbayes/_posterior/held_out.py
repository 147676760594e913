"""Posteriors that only voters who saw no bound row allow: margin optima and sub-votes."""

import math
from functools import partial

import numpy as np

from .._accounting.claim import Share, holdout_claim, share, total_nats
from .._accounting.margin import PANEL_SHARE, margin_claim
from .._data.tables import Array
from .._statistics.ballots import losses_of, settled, tally
from .._statistics.losses import HeldOutLosses
from .exponential import divergence
from .simplex import Optimum, descend, on_panel

# Searches run on a sample of this many ballots; what they find is then certified on all rows.
_SEARCH_CELLS = 2**19
_MAX_ELIMINATED = 24
_PLAIN_SHARE = 0.9


def _sample(table: HeldOutLosses) -> tuple[Array, Array, Array]:
    step = -(-len(table.rows) // max(_SEARCH_CELLS // table.n_voters, 2000))
    weights = table.units.weights[::step]
    return table.ballots(table.rows[::step]), table.labels[::step], weights / weights.sum()


def minimise_margin_bound(
    table: HeldOutLosses, prior: Array, start: Array, delta: float
) -> Optimum:
    """Alternates between the best panel for the weights and the best weights for the panel."""
    ballots, labels, row_weights = _sample(table)
    losses, n = losses_of(ballots, labels).astype(float), table.units.n
    nats = total_nats(delta, [PANEL_SHARE])
    optimum, tried = Optimum(start), set()
    while True:
        kl = divergence(optimum.weights, prior)
        inputs = margin_claim(
            np.minimum(losses @ optimum.weights, 1), row_weights, kl, n, delta
        ).inputs
        panel = inputs["draws"], inputs["quorum"]
        if panel in tried:
            return optimum
        tried.add(panel)
        objective = partial(on_panel, losses, row_weights, n, nats, *panel)
        optimum = descend(objective, prior, optimum.weights, max_iter=40)


def subvote_ledger(weights: Array, prior: Array) -> Share:
    """Occam's weight: most for the plain vote, the rest evenly by size and then by members."""
    kept, total = int(np.count_nonzero(weights)), int(np.count_nonzero(prior))
    if kept == total:
        return share(_PLAIN_SHARE if total > 1 else 1, "the whole vote rather than a part of it")
    nats = math.log((total - 1) * math.comb(total, kept)) - math.log1p(-_PLAIN_SHARE)
    return Share(f"keeping {kept} of the {total} voters", nats)


def best_subvote(table: HeldOutLosses, prior: Array, delta: float) -> Array:
    """The prior's weights on the proper subset of voters that looks best to Occam's bound."""
    ballots, labels, row_weights = _sample(table)

    def vote_of(members: list[int]) -> Array:
        weights = np.zeros(len(prior))
        weights[members] = prior[members] / prior[members].sum()
        return weights

    def error(members: list[int]) -> float:
        totals = tally(ballots[:, members], vote_of(members)[members], table.n_classes)
        return min(row_weights @ (settled(totals).argmax(axis=1) != labels), 1.0)

    def bound(members: list[int]) -> float:
        found = holdout_claim(error(members), table.units.n, grouped=True)
        return found.paying(subvote_ledger(vote_of(members), prior)).value(delta)

    ranked = [int(i) for i in np.argsort(table.tables.risks, kind="stable") if prior[i] > 0]
    if len(ranked) == 1:
        return prior
    steps = [2**power for power in range(len(ranked).bit_length())]
    sizes = {2 * step - 1 for step in steps} | {len(ranked) - step for step in steps}
    subsets = [ranked[:size] for size in sorted(sizes) if 0 < size < len(ranked)]
    members = ranked
    while 1 < len(members) <= _MAX_ELIMINATED:
        members = min(([i for i in members if i != out] for out in members[::-1]), key=error)
        subsets.append(members)
    return vote_of(min(subsets, key=bound))
