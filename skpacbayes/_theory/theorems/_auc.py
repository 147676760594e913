"""From scores and labels to the claim on 1 − AUC, or on a difference in AUC.

Which theorem is used, and with how many blocks, depends on the sizes of the two classes alone.
"""

from collections.abc import Callable, Sequence

import numpy as np

from skpacbayes._data.domains import Numbers
from skpacbayes._theory.numerics.deals import GroupedScores, block_losses, misordered
from ._theorem import TRIVIAL, Claim
from .bentkus import Bentkus
from .dealt_blocks import DealtBlocks
from .dealt_groups import DealtGroups
from .largest import Largest

# For one model, and for a difference, whose bound without deals is far looser.
_MOST_DEALT_ROWS = {1: 200_000, 2: 1_000_000}
_LIKE_SIZES = 1.5
_MOST_RARE_IN_BLOCK = 8


def auc_claim(
    scores: Numbers,
    is_positive: Numbers,
    order_free: Callable[[], Claim],
    *,
    reference: Numbers | None = None,
    groups: Numbers | None = None,
    group_sizes: Numbers | None = None,
) -> Claim:
    """The claim on 1 − AUC. For one on the AUC itself, pass the opposite of `is_positive`.

    All arrays have shape (n_rows,), in the order in which the rows were given.

    Parameters
    ----------
    order_free : callable
        Makes a claim on the same quantity that does not depend on the order of the rows. It is
        used where there are too many rows to deal. Sorted rows are not dealt at random by a fixed
        shuffle, so they get the looser of that claim and the deals'.
    reference : array, default=None
        A second model's scores. The claim is then on (1 + its AUC − the first one's AUC)/2.
    groups : array, default=None
        Each row's group. The AUC is then that between the rows of two different groups, where a
        row weighs 1 over its group's size.
    group_sizes : array, default=None
        The size of each row's whole group. It is needed if these are only some of the groups' rows,
        such as those of a subgroup.
    """
    models = [np.asarray(own, dtype=float) for own in (scores, reference) if own is not None]
    if any(np.isnan(own).any() for own in models):
        raise ValueError("The scores must not be NaN.")
    is_positive = np.asarray(is_positive, dtype=bool)
    rare, common = sorted([int(is_positive.sum()), int((~is_positive).sum())])
    if not rare:
        return TRIVIAL
    if groups is not None:
        groups = np.unique(groups, return_inverse=True)[1]
        claim = _on_groups([GroupedScores(own, is_positive, groups, group_sizes) for own in models])
    elif reference is None and common <= _LIKE_SIZES * rare:
        return Bentkus.of(misordered(models[0], is_positive) / (rare * common), rare)
    elif rare + common > _MOST_DEALT_ROWS[len(models)]:
        return order_free()
    else:
        n_blocks = _n_blocks(rare, common)
        losses = [block_losses(own[is_positive], own[~is_positive], n_blocks) for own in models]
        risks = [misordered(own, is_positive) / (rare * common) for own in models]
        claim = DealtBlocks.of(_contrast(losses), _contrast(risks), rare)
    classes = (own[rows] for own in models for rows in (is_positive, ~is_positive))
    if claim.inputs and any(map(_is_sorted, classes)):
        return Largest.of([claim, order_free()]).with_estimate(claim.estimate)
    return claim


def _n_blocks(rare: int, common: int) -> int:
    """Larger blocks compare more of the pairs, but then the worst-case block weighs more."""
    return rare // min(max(round(0.07 * rare / common**0.5), 1), _MOST_RARE_IN_BLOCK)


def _on_groups(grouped: Sequence[GroupedScores]) -> Claim:
    if None in (risks := [own.observed() for own in grouped]):
        return TRIVIAL
    deals = (
        (_contrast([lost for lost, _ in deal], deal[0][1]), deal[0][1])
        for deal in zip(*(own.deals() for own in grouped), strict=True)
    )
    return DealtGroups.of(deals, _contrast(risks), len(grouped[0].sizes))


def _contrast(losses: Sequence[Numbers], largest: Numbers = 1.0) -> Numbers:
    """One model's loss, or the difference of two models' losses moved into [0, `largest`]."""
    return losses[0] if len(losses) == 1 else (largest + (losses[0] - losses[1])) / 2


def _is_sorted(scores: Numbers) -> bool:
    """Whether they only rise or only fall. Equal scores have no order that could matter."""
    return bool(np.any(scores[1:] > scores[:-1]) != np.any(scores[1:] < scores[:-1]))
