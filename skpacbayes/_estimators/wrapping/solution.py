"""The claims about a classifier whose threshold was chosen."""

from dataclasses import dataclass
from typing import Any, NamedTuple

from skpacbayes._data.tables import Array
from skpacbayes._data.units import Units
from skpacbayes._metrics.base import Labelling, Metric, is_wrong
from skpacbayes._metrics.by_class import ByClass
from skpacbayes._metrics.evidence import Evidence
from skpacbayes._theory.shares import Share
from skpacbayes._theory.solution import Solution
from skpacbayes._theory.theorems import Claim


class PredictedRows(NamedTuple):
    predicted: Array
    labels: Array
    units: Units

    def subset(self, keep: Array) -> "PredictedRows":
        return PredictedRows(self.predicted[keep], self.labels[keep], self.units.subset(keep))

    @property
    def evidence(self) -> Evidence:
        return Evidence.of(self.labels, self.predicted, self.units)


@dataclass(frozen=True, kw_only=True)
class ThresholdSolution(Solution):
    metrics: tuple[Metric, ...]
    """The error rate, and any cost."""
    labelling: Labelling
    shares: Array | None = None

    def claims(self, rows: PredictedRows) -> dict[str, Claim]:
        source: Any = rows.evidence
        if self.shares is not None:
            source = ByClass.shifted(source, self.shares)
        found = {
            m.name: m.claim(lambda _: source, self.labelling, is_upper=True) for m in self.metrics
        }
        return {name: claim.paying(*self.occam or ()) for name, claim in found.items()}

    def reported(self, rows: PredictedRows, share: Share) -> Claim:
        return rows.evidence.mean(is_wrong).paying(share, *self.occam or ())
