"""Blind subsamples: how often each voter trains on each unit."""

import math
from itertools import count

import numpy as np

from skpacbayes._data.tables import Array


def draw_subsamples(
    n_voters: int, n_units: int, fraction: float, bootstrap: bool, rng: np.random.Generator
) -> Array:
    if fraction == 0.5 and not bootstrap:
        return _balanced_halves(n_voters, n_units, rng)
    counts = np.zeros((n_voters, n_units), np.uint8)
    for row in counts:
        drawn = rng.choice(n_units, round(fraction * n_units), replace=bootstrap)
        row[:] = np.bincount(drawn, minlength=n_units)
    return counts


def _balanced_halves(n_voters: int, n_units: int, rng: np.random.Generator) -> Array:
    """Halves of which every two leave a quarter unseen, where random ones leave some pair less.

    Pair bounds count the rows of the worst pair. Modulo a prime p = 4m + 3, any two shifts of the
    quadratic residues overlap in exactly m places (Paley's design).
    """
    prime = next(p for p in count(n_voters // 4 * 4 + 3, 4) if _is_prime(p))
    is_residue = np.zeros(prime, np.uint8)
    is_residue[np.arange(1, prime) ** 2 % prime] = 1
    places = rng.permutation(prime)[rng.permutation(n_units) % prime]
    return np.stack([np.roll(is_residue, shift)[places] for shift in range(n_voters)])


def _is_prime(number: int) -> bool:
    return all(number % divisor for divisor in range(2, math.isqrt(number) + 1))
