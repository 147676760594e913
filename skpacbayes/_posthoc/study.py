"""From scored rows and a metric to a certificate."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, Protocol

import numpy as np

from .._certificate import Certificate, Statement
from .._certificate.quantity import limit_assumption
from .._data.tables import Array
from .._data.units import Units
from .._metrics.base import LABELS, Labelling, Metric, is_wrong
from .._metrics.by_class import ByClass
from .._metrics.counted import Error, Rate
from .._metrics.evidence import Evidence
from .._shares import Share, one_of
from .._theorems import Claim
from .request import Request
from .scored import TRUTH
from .subgroups import Subgroup


class Rows(Protocol):
    def evidence(self, key: Hashable, subgroup: Subgroup | None) -> Evidence:
        """One of the metrics' columns, on the subgroup or else on all rows."""


@dataclass(frozen=True, kw_only=True)
class Study:
    """One predictor on some rows that can test it, ready to be asked about any of `metrics`."""

    request: Request
    metrics: list[Metric]
    labelling: Labelling
    rows: Rows
    subgroups: list[Subgroup]
    predictor: str
    assumptions: tuple[str, ...]
    fingerprint: Callable[[], int] = int
    """Of the data that was given, which only a report needs."""
    ledger: tuple[Share, ...] = ()
    """What the fit chose on these rows."""
    shares: Array | None = None
    """The classes' shares in use, if those are not as in the rows."""
    moved: ByClass | None = None
    """For a model that these rows have shaped, which no test-set bound covers."""

    def certify(self, delta: float) -> Certificate | dict[Any, Certificate]:
        """The certificate of the one metric, or with `per_class` one for each label."""
        (metric,) = self.metrics
        if not self.request.per_class:
            return self.statement(metric, delta).report(self.claim(metric), "More rows would help.")
        if self.request.is_plain_error:
            return self._errors_by_class(self.statement(metric, delta))
        if not isinstance(metric, Error | Rate) and metric.name != "roc_auc":
            raise ValueError(f"{metric.name} has no form for one class. Leave per_class out.")
        labels, certificates = self.labelling.classes.tolist(), {}
        for code, label in enumerate(labels):
            own = replace(self, labelling=replace(self.labelling, only=code))
            claim = own.claim(metric).paying(one_of(len(labels), "classes"))
            remedy = "More rows of that class would help."
            certificates[label] = own.statement(metric, delta).report(claim, remedy)
        return certificates

    def _errors_by_class(self, statement: Statement) -> dict[Any, Certificate]:
        """As in a fit with `per_class`: each group that has the class weighs the same."""
        rows = self.rows.evidence(LABELS, None)

        def claim_on(positions: Array, share: Share) -> Claim:
            own = rows.where(positions)
            if own.unit is not None and len(positions):
                own = Evidence.of(own.true, own.values, Units.from_groups(own.unit, len(positions)))
            return own.mean(is_wrong).paying(share)

        classes, grouped = self.labelling.classes, rows.unit is not None
        return statement.report_by_class(classes, rows.true, claim_on, grouped=grouped)

    def statement(
        self, metric: Metric, delta: float, subgroup: Subgroup | None = None
    ) -> Statement:
        side = "upper" if self.request.is_upper(metric) else "lower"
        quantity = metric.quantity(self.labelling)._replace(side=side)
        if subgroup is not None:
            quantity = quantity.over(f"where {subgroup}")
        if self.shares is not None and not metric.ignores_prevalence(self.labelling):
            quantity = quantity.over("in use")
        return Statement(
            self.predictor, delta, self.assumptions + limit_assumption(quantity), quantity
        )

    def claim(self, metric: Metric, subgroup: Subgroup | None = None) -> Claim:
        if subgroup and self.shares is not None and not metric.ignores_prevalence(self.labelling):
            raise ValueError(
                f"{metric.name} within a subgroup depends on that subgroup's own class shares, "
                "which prevalence does not give. Keep to recall, specificity, balanced_accuracy "
                "and roc_auc, or make a report for each subgroup with its own prevalence."
            )
        sheet = partial(self._source, subgroup)
        claim = metric.claim(sheet, self.labelling, is_upper=self.request.is_upper(metric))
        return claim.paying(*self.ledger)

    def commonest(self) -> tuple[int, float]:
        """The position of the commonest class in use, and its share."""
        shares = self.shares
        if shares is None:
            truth = self.rows.evidence(TRUTH, None)
            shares = np.bincount(truth.true, truth.sizes) / (truth.sizes.sum() or 1.0)
        return int(shares.argmax()), float(shares.max())

    def baseline(self, metric: Metric, subgroup: Subgroup | None) -> float | None:
        """The metric of always predicting the commonest class of all the rows."""
        if not metric.needs_classes:
            return None
        truth = self.rows.evidence(TRUTH, subgroup)
        constant = replace(truth, values=np.full(len(truth.true), self.commonest()[0]))
        found = metric.baseline(lambda _: self._shifted(constant), self.labelling)
        return None if found is None else found * metric.quantity(self.labelling).max_loss

    def _source(self, subgroup: Subgroup | None, key: Hashable) -> Any:
        return self.moved or self._shifted(self.rows.evidence(key, subgroup))

    def _shifted(self, evidence: Evidence) -> Any:
        return evidence if self.shares is None else ByClass.shifted(evidence, self.shares)
