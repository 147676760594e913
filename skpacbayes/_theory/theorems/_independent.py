"""The claims that follow from independent samples: weighted sums, gaps and ratios."""

from collections.abc import Sequence

import numpy as np

from ._parts import row_counts
from ._theorem import TRIVIAL, Claim
from .binomial_tail import BinomialTail
from .combined import Combined
from .gaffke import Gaffke
from .independent_parts import IndependentShare, IndependentSum, check_fixed
from .stratified_chernoff import StratifiedChernoff

# How many parts of like importance make Chernoff's method the tighter one. It takes every loss to
# be 0 or 1, which costs more where they are graded.
_MANY_COUNTED, _MANY_GRADED = 4.5, 32.5
_MOST_PARTS = 64


def independent_sum(parts: Sequence[Claim], weights: Sequence[float]) -> Claim:
    """The claim on Σ weight·rate + constant, where each rate has its own, independent rows.

    `weights` ends with the constant, and none is negative: write −w·rate as w·(1 − rate) − w, and
    pass the claim on 1 − rate. The theorem depends on the parts' kinds and sizes, not their losses.
    """
    check_fixed(parts)
    if len(weights) != len(parts) + 1:
        raise ValueError("weights must hold one number for each part, and then a constant.")
    kept = [k for k in range(len(parts)) if weights[k]]
    parts, weights = [parts[k] for k in kept], [*(weights[k] for k in kept), weights[-1]]
    sizes = np.array([max(row_counts(part)) for part in parts])
    if len(parts) <= 1:
        return Combined.of("sum", parts, weights)
    kinds = {part.theorem for part in parts} - {TRIVIAL.theorem}
    if kinds and kinds <= {BinomialTail.name, Gaffke.name}:
        scales = np.array(weights[:-1])[sizes > 0] / np.sqrt(sizes[sizes > 0])
        many = _MANY_GRADED if Gaffke.name in kinds else _MANY_COUNTED
        if len(parts) > _MOST_PARTS or scales.sum() ** 2 > many * (scales @ scales):
            return StratifiedChernoff.of([part.empirical_value() for part in parts], sizes, weights)
    if len(parts) > _MOST_PARTS:
        return Combined.of("sum", parts, weights)
    return IndependentSum.of(parts, weights)


def gap_claim(first: Claim, second_flipped: Claim) -> Claim:
    """The claim on (1 + a − b)/2, from independent claims on a and on 1 − b.

    With its bound v, the gap a − b is at most 2v − 1.
    """
    return IndependentSum.of([first, second_flipped], [0.5, 0.5, 0.0])


def ratio_claim(first: Claim, second_flipped: Claim) -> Claim:
    """The claim on a/(a + b), from independent claims on a and on 1 − b.

    With its bound v, the ratio a/b is at most v/(1 − v), and b/a is at least (1 − v)/v.
    """
    return IndependentShare.of([first, second_flipped], [1.0, 0.0, 0.0], [0.0, 1.0, 0.0])
