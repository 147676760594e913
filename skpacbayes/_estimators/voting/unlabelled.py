"""Unlabelled rows, which with two classes can measure the voters' disagreement."""

from dataclasses import replace

import numpy as np

from skpacbayes._data.tables import Array, Table
from skpacbayes._data.units import Units
from skpacbayes._theory.moments import Moments
from skpacbayes._theory.numerics.kl import kl_lower, kl_upper
from .losses import LossTable
from .pairs import RowTables
from .voters.committee import Committee

_MISMATCH_NATS = 8.0  # rows from one distribution are refused less than once in a thousand fits


def with_unlabelled(table: LossTable, committee: Committee, X: Table, prior: Array) -> LossTable:
    """Add the committee's disagreements on the unlabelled rows X to the table."""
    n = X.shape[0]
    any_label, units = np.zeros(n, np.uint8), Units.from_groups(None, n)
    scored = committee.score(X, np.arange(n), any_label, units)
    more = RowTables(scored) if isinstance(table.tables, RowTables) else scored.pair_tables()
    table = replace(table, unlabelled=more)
    _check_same_source(table.tables.at(prior), more.at(prior))
    return table


def _check_same_source(labelled: Moments, unlabelled: Moments) -> None:
    """Refuse rows from elsewhere: they inflate the disagreement, and so lower the C-bound."""
    radius = _MISMATCH_NATS / max(labelled.n_pairs, 1)
    least = kl_lower(unlabelled.disagreement, _MISMATCH_NATS / unlabelled.n)
    if labelled.n_pairs and least > kl_upper(labelled.disagreement, radius):
        raise ValueError(
            f"X_unlabeled does not come from X's distribution: the voters disagree on "
            f"{unlabelled.disagreement:.0%} of it and on {labelled.disagreement:.0%} of X. Leave "
            "it out, or if it missed a pipeline's steps, use CertifiedPipeline."
        )
