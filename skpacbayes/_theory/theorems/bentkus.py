"""The test-set bound for 1 − AUC that needs only the observed figure and the rarer class's size."""

from skpacbayes._data.domains import size
from skpacbayes._theory.numerics.bentkus import bentkus
from ._inputs import RISK, Input
from ._theorem import BoundsRisk, Claim


class Bentkus(BoundsRisk):
    name = "bentkus"
    wording = (
        "Bentkus's bound, with as many independent pairs as the rarer class has rows, for a "
        "predictor fixed without these rows."
    )
    inputs = (RISK, Input("n", size, "rows of the rarer class", counts_rows=True))

    @classmethod
    def of(cls, risk: float, n: int) -> Claim:
        """From the observed 1 − AUC, or anything above it, and the rows of the rarer class."""
        return cls.claim(risk=risk, n=n).with_estimate(risk if n else None)

    def bound(self, nats: float, risk: float, n: int) -> float:
        return bentkus(risk, n, nats)
