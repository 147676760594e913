"""Every output that a structured prediction can have, each coded as a vector."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from skpacbayes._data.tables import Array, column_names, row_blocks
from skpacbayes._data.targets import as_outputs
from skpacbayes._data.warn import warn
from skpacbayes.exceptions import LeakageWarning


@dataclass(frozen=True)
class Candidates:
    vectors: Array
    """Shape (n_candidates, n_outputs), distinct and in the user's order and type."""

    @classmethod
    def of(cls, given: Any, y: Any, targets: Array) -> "Candidates":
        """Check them against y, of which `targets` is the table, (n_rows, n_outputs)."""
        vectors = as_outputs(given, "candidates")
        vectors = vectors.reshape(len(vectors), -1)
        names, own = column_names(given), column_names(y)
        if vectors.shape[1] != targets.shape[1] or (names and own and names != own):
            raise ValueError(
                f"candidates has the columns {names or vectors.shape[1]}, and y has "
                f"{own or targets.shape[1]}. Give each candidate a row with y's columns, in order."
            )
        found = cls(vectors[np.sort(np.unique(vectors, axis=0, return_index=True)[1])])
        if len(found.vectors) < 2:
            raise ValueError("candidates holds only one output. List every possible one.")
        found._check_cover(targets)
        return found

    @property
    def longest_side(self) -> float:
        """The longest side of the smallest box that holds them all."""
        return float(np.ptp(self.vectors.astype(float), axis=0).max())

    def nearest(self, outputs: Array) -> Array:
        """Clip each output to their box, and find its nearest candidate. The first wins a tie."""
        vectors, side = self.vectors.astype(float), self.longest_side
        low, high = vectors.min(axis=0), vectors.max(axis=0)
        vectors, points = (vectors - low) / side, (np.clip(outputs, low, high) - low) / side
        half_lengths, best = np.sum(vectors**2, axis=1) / 2, np.empty(len(points), np.intp)
        for rows in row_blocks(len(points), 16 * len(vectors)):
            # Rounded, so that a tie falls the same way in any batch.
            best[rows] = (half_lengths - points[rows] @ vectors.T).round(13).argmin(axis=1)
        return self.vectors[best]

    def _check_cover(self, targets: Array) -> None:
        """Raise if a target is no candidate, and warn if the candidates seem to come from y."""
        distinct, counts = np.unique(targets, axis=0, return_counts=True)
        nearest = self.nearest(distinct).astype(float)
        side = self.longest_side
        rounding = np.clip(2e-7 * np.abs(distinct), 1e-9 * side, 1e-5 * side)
        is_stranger = np.abs(nearest - distinct) > rounding
        if is_stranger.any():
            raise ValueError(
                f"y holds {distinct[is_stranger.any(axis=1)][0].tolist()[:10]}, which is not among "
                "the candidates. They must list every output that can occur."
            )
        # The fraction of outputs that occur once estimates the chance that the next one is new.
        n_single, combinations = np.sum(counts == 1), (len(set(c)) for c in self.vectors.T)
        is_just_y = len(distinct) >= len(self.vectors) != math.prod(combinations)
        if is_just_y and n_single >= max(3, 0.01 * len(targets)):
            warn(
                f"The candidates are just the outputs in y, and {n_single} of those occur only "
                "once. If they were taken from y, new rows will have others, and the certificate "
                "is false. List every output that can occur, without looking at y.",
                LeakageWarning,
            )
