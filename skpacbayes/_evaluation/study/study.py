"""From scored rows and a metric to a certificate."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from typing import Any

import numpy as np

from skpacbayes._certificate import Certificate, Statement
from skpacbayes._certificate.statement import warn_if_pooled_breaks
from skpacbayes._certificate.wording import assumptions_of, average_in_words
from skpacbayes._data.tables import Array
from skpacbayes._metrics.base import (
    LABELS,
    TRUTH,
    Column,
    Labelling,
    Metric,
    Sheet,
    always_predicting,
    is_averaged,
)
from skpacbayes._metrics.by_class import Shifted
from skpacbayes._metrics.evidence import Evidence, Source
from skpacbayes._metrics.graded import Calibration
from skpacbayes._metrics.regression import clipped_key
from skpacbayes._metrics.shaped import Shaped
from skpacbayes._theory.shares import Share, together
from skpacbayes._theory.theorems import Claim
from .request import Request
from .scored import Rows
from .screen_rows import IntervalTest, ScreenRows, ScreenTest
from .subgroups import Subgroup


@dataclass(frozen=True, kw_only=True)
class Study:
    """One predictor on some rows that can test it, ready to be asked about any of `metrics`."""

    request: Request
    metrics: list[Metric]
    gaps: list[Metric]
    """The metrics whose gaps between subgroups are wanted."""
    calibration: Calibration | None
    labelling: Labelling
    rows: Rows
    subgroups: list[Subgroup]
    template: Statement
    """What each of its certificates states, but for δ and the quantity."""
    ledger: tuple[Share, ...] = ()
    """What the fit chose on these rows."""
    prevalence: Array | None = None
    """How common each class is in use, if that differs from the rows."""
    moved: Shaped | None = None
    """For a model that these rows have shaped, which no test-set bound covers."""
    screen: ScreenTest | None = None
    intervals: IntervalTest | None = None
    guarantees: Mapping[str, Certificate] = field(default_factory=dict)
    """What the fit was required to meet on these rows."""

    def certify(self, delta: float) -> Certificate | dict[Any, Certificate]:
        """The certificate of the one metric, or with `per_class` one for each label."""
        (metric,) = self.metrics
        if not self.request.per_class:
            return self._certificate(metric, delta, (), "More rows would help.")
        if self.request.is_plain_error:
            return self._errors_by_class(self.statement(metric, delta))
        if not metric.works_per_class:
            raise ValueError(f"{metric.name} has no form for one class. Leave per_class out.")
        labels, certificates = self.labelling.classes.tolist(), {}
        share = together(len(self.labelling.averaged), "classes")
        remedy = "More rows of that class would help."
        for code in self.labelling.averaged:
            own = replace(self, labelling=replace(self.labelling, only=code))
            certificates[labels[code]] = own._certificate(metric, delta, (share,), remedy)
        return certificates

    def _certificate(
        self, metric: Metric, delta: float, shares: tuple[Share, ...], remedy: str
    ) -> Certificate:
        found = self.statement(metric, delta).report(self.claim(metric).paying(*shares), remedy)
        self.compare_with_pooled(found, metric)
        return found

    def compare_with_pooled(
        self, certificate: Certificate, metric: Metric, subgroup: Subgroup | None = None
    ) -> None:
        """With groups, warn if the figure that weighs all rows alike breaks the certificate."""
        if self.moved is None and (pooled := self.rows.pooled):
            claim = replace(self, rows=pooled, screen=None, intervals=None).claim(metric, subgroup)
            warn_if_pooled_breaks(certificate, claim.estimate)

    def _errors_by_class(self, statement: Statement) -> dict[Any, Certificate]:
        """As in a fit with `per_class`: each group that has the class weighs the same."""
        rows = self.rows.evidence(LABELS, None)
        rows = replace(rows, weighing=rows.weighing._replace(per_group=True))

        def claim_on(positions: Array, share: Share) -> Claim:
            return rows.where(positions).error_rate().paying(share)

        classes, codes = self.labelling.classes, self.labelling.averaged
        found = statement.report_by_class(classes, rows.true, claim_on, only=codes)
        for code, certificate in zip(codes, found.values(), strict=True):
            own = replace(self, labelling=replace(self.labelling, only=code))
            own.compare_with_pooled(certificate, self.metrics[0])
        return found

    def statement(
        self, metric: Metric, delta: float, subgroup: Subgroup | None = None
    ) -> Statement:
        side = "upper" if self.request.is_upper(metric) else "lower"
        quantity = metric.quantity(self.labelling)._replace(
            side=side,
            subgroup=subgroup and str(subgroup),
            scope="in_use" if self.is_shifted(metric) else "future",
        )
        if self.request.per_group and metric.takes_weights:  # the others are over pairs of groups
            quantity = quantity._replace(per_group=True)
        assumptions = assumptions_of(self.template.sampling, quantity, self.template.more)
        if is_averaged(metric, self.labelling):
            labels = self.labelling.classes[self.labelling.averaged].tolist()
            assumptions += (average_in_words(labels),)
        statement = self.template._replace(delta=delta, quantity=quantity, assumptions=assumptions)
        if quantity.clip is None or quantity.contrast:
            return statement
        return statement._replace(
            clipped=round(self.rows.evidence(clipped_key(metric.name), subgroup).total)
        )

    def claim(self, metric: Metric, subgroup: Subgroup | None = None) -> Claim:
        sheet, ledger = self.sheet(metric, subgroup), self.ledger_for(metric)
        is_upper, exact = self.request.is_upper(metric), self.intervals and self.intervals.exact
        if exact and metric.reads_intervals and subgroup is None and not is_upper:
            observed = metric.claim(
                partial(self._source, self.rows, None), self.labelling, is_upper=False
            )
            return exact.with_estimate(observed.estimate).paying(*self.ledger)
        if self.screen and metric.ignores_prevalence(self.labelling):  # one class at a time
            sheet, ledger = partial(self._screen_rows, self.screen, subgroup), self.screen.searches
        claim = metric.claim(sheet, self.labelling, is_upper=is_upper)
        return claim.paying(*ledger)

    def ledger_for(self, metric: Metric) -> tuple[Share, ...]:
        """What a claim from `sheet` must pay."""
        price = [self.intervals.price] if self.intervals and metric.reads_intervals else []
        return (*self.ledger, *price)

    def is_shifted(self, metric: Metric) -> bool:
        """Whether the metric in use is not the one on these rows."""
        return self.prevalence is not None and not metric.ignores_prevalence(self.labelling)

    def sheet(self, metric: Metric, subgroup: Subgroup | None) -> Sheet:
        """What the metric asks its questions of."""
        if subgroup and self.is_shifted(metric):
            raise ValueError(
                f"{metric.name} within a subgroup depends on that subgroup's own class balance, "
                "which prevalence does not give. Keep to recall, specificity, balanced_accuracy "
                "and roc_auc, or make a report for each subgroup with its own prevalence."
            )
        rows = self.intervals.rows if self.intervals and metric.reads_intervals else self.rows
        return partial(self._source, rows, subgroup)

    def _screen_rows(self, screen: ScreenTest, subgroup: Subgroup | None, key: Column) -> Source:
        every, paying = (each.evidence(key, subgroup) for each in (screen.rows, self.rows))
        is_whole = subgroup is None and self.request.sample_weight is None
        return ScreenRows(**vars(every), paying=paying, screen=screen, is_whole=is_whole)

    @cached_property
    def frequencies(self) -> Array:
        """How common each class is in use."""
        if self.prevalence is not None:
            return self.prevalence
        truth = self.rows.evidence(TRUTH, None)
        sizes = np.bincount(truth.true, truth.sizes, max(len(self.labelling.classes), 1))
        return sizes / (sizes.sum() or 1.0)

    def baseline(self, metric: Metric, subgroup: Subgroup | None) -> float | None:
        """The metric of always giving the answer that is best for it on all the rows."""
        if not metric.needs_classes:
            return None
        truth = self.rows.evidence(TRUTH, subgroup)
        constant = always_predicting(metric, truth, self.frequencies, self.labelling)
        found = metric.baseline(lambda _: self._shifted(constant), self.labelling)
        return None if found is None else found * metric.quantity(self.labelling).max_loss

    def _source(self, rows: Rows, subgroup: Subgroup | None, key: Column) -> Source:
        return self.moved or self._shifted(rows.evidence(key, subgroup))

    def _shifted(self, evidence: Evidence) -> Source:
        return evidence if self.prevalence is None else Shifted(evidence, self.prevalence)
