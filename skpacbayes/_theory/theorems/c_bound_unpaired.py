"""The C-bound where no labelled row is new to two voters, as after cross-fitting."""

import math
from typing import Any

from skpacbayes._data.domains import SLACK, Numbers, count, round_up
from skpacbayes._theory.numerics.kl import kl_lower
from skpacbayes._theory.shares import Budget
from ._inequality import OnAnyInequality, inequality_named
from ._inputs import DISAGREEMENT, RISK_SHARE, Input
from ._theorem import Claim
from .c_bound import CBound
from .coalition import COALITION


class CBoundUnpaired(OnAnyInequality):
    name = "c_bound_unpaired"
    wording = (
        "The C-bound at the smallest losing coalition. Only unlabelled rows can measure the "
        "voters' disagreement, and without them it counts as 0."
    )
    inputs = (
        COALITION,
        DISAGREEMENT,
        Input("n_unlabeled", count, "unlabelled rows that it was measured on"),
        RISK_SHARE,
    )

    def bound(
        self,
        nats: float,
        inequality: str,
        coalition: float,
        disagreement: float,
        n_unlabeled: int,
        risk_share: float,
        **inner: Any,
    ) -> Numbers:
        risk, least = inequality_named(inequality).bound(nats - math.log(risk_share), **inner), 0.0
        if n_unlabeled and risk_share < 1:
            least = kl_lower(disagreement, (nats - math.log1p(-risk_share)) / n_unlabeled)
        variance = risk * (1 - risk) * (1 + SLACK) - least / 2
        # Cantelli's bound rises with the risk up to the coalition. No variance is negative.
        if risk >= coalition or variance < 0:
            return 1.0
        return round_up(variance / (variance + (coalition - risk) ** 2))

    def empirical(
        self, nats: float, risk: float, coalition: float, disagreement: float, **others: Any
    ) -> float:
        variance = max(risk * (1 - risk) - disagreement / 2, 0.0)
        return variance / (variance + (coalition - risk) ** 2) if risk < coalition else 1.0

    def within(self, budget: Budget, part: str, claim: Claim) -> Claim:
        return CBound().within(budget, part, claim)
