"""From scored rows and a metric to a certificate."""

from collections.abc import Callable, Hashable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from typing import Any, NamedTuple, Protocol

import numpy as np

from skpacbayes._certificate import Certificate, Statement
from skpacbayes._certificate.quantity import limit_assumption
from skpacbayes._certificate.statement import warn_if_pooled_breaks
from skpacbayes._data.tables import Array
from skpacbayes._data.units import Units
from skpacbayes._metrics.base import LABELS, Labelling, Metric, is_wrong
from skpacbayes._metrics.by_class import ByClass
from skpacbayes._metrics.counted import Error, Rate
from skpacbayes._metrics.evidence import Evidence
from skpacbayes._theory.shares import Share, one_of
from skpacbayes._theory.theorems import Claim
from .request import Request
from .scored import TRUTH
from .screen_rows import OrderStatisticTest, ScreenRows
from .subgroups import Subgroup


class Rows(Protocol):
    def evidence(self, key: Hashable, subgroup: Subgroup | None) -> Evidence:
        """One of the metrics' columns, on the subgroup or else on all rows."""


class Screen(NamedTuple):
    """For a threshold classifier on its own rows: the arguments of `ScreenRows`."""

    rows: Rows
    searches: tuple[Share, ...]
    price: tuple[Share, ...]
    test: OrderStatisticTest | None


def is_averaged(metric: Metric, labelling: Labelling) -> bool:
    """Whether it is a mean over classes."""
    is_macro = labelling.average == "macro" and labelling.only is None
    is_by_class = isinstance(metric, Rate) or (metric.name == "roc_auc" and not labelling.is_binary)
    return metric.name == "balanced_accuracy" or (is_macro and is_by_class)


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
    screen: Screen | None = None
    guarantees: Mapping[str, Certificate] = field(default_factory=dict)
    """What the fit was required to meet on these rows."""

    def certify(self, delta: float) -> Certificate | dict[Any, Certificate]:
        """The certificate of the one metric, or with `per_class` one for each label."""
        (metric,) = self.metrics
        if not self.request.per_class:
            return self._certificate(metric, delta, (), "More rows would help.")
        if self.request.is_plain_error:
            return self._errors_by_class(self.statement(metric, delta))
        if not isinstance(metric, Error | Rate) and metric.name != "roc_auc":
            raise ValueError(f"{metric.name} has no form for one class. Leave per_class out.")
        labels, certificates = self.labelling.classes.tolist(), {}
        share = one_of(len(self.labelling.averaged), "classes")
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
        if self.moved is None and (pooled := getattr(self.rows, "pooled", None)):
            claim = replace(self, rows=pooled, screen=None).claim(metric, subgroup)
            warn_if_pooled_breaks(certificate, claim.estimate)

    def _errors_by_class(self, statement: Statement) -> dict[Any, Certificate]:
        """As in a fit with `per_class`: each group that has the class weighs the same."""
        rows = self.rows.evidence(LABELS, None)

        def claim_on(positions: Array, share: Share) -> Claim:
            own = rows.where(positions)
            if own.unit is not None and len(positions):
                own = Evidence.of(own.true, own.values, Units.from_groups(own.unit, len(positions)))
            return own.mean(is_wrong).paying(share)

        classes, codes = self.labelling.classes, self.labelling.averaged
        found = statement.report_by_class(
            classes, rows.true, claim_on, grouped=rows.unit is not None, only=codes
        )
        for code, certificate in zip(codes, found.values(), strict=True):
            own = replace(self, labelling=replace(self.labelling, only=code))
            own.compare_with_pooled(certificate, self.metrics[0])
        return found

    def statement(
        self, metric: Metric, delta: float, subgroup: Subgroup | None = None
    ) -> Statement:
        side = "upper" if self.request.is_upper(metric) else "lower"
        quantity = metric.quantity(self.labelling)._replace(side=side)
        if subgroup is not None:
            quantity = quantity.over(f"where {subgroup}")
        if self.shares is not None and not metric.ignores_prevalence(self.labelling):
            quantity = quantity.over("in use")
        assumptions = self.assumptions + limit_assumption(quantity)
        if is_averaged(metric, self.labelling):
            listed = ", ".join(map(repr, self.labelling.classes[self.labelling.averaged].tolist()))
            assumptions += (f"The average is over the classes {listed}, and no others.",)
        return Statement(self.predictor, delta, assumptions, quantity)

    def claim(self, metric: Metric, subgroup: Subgroup | None = None) -> Claim:
        if subgroup and self.shares is not None and not metric.ignores_prevalence(self.labelling):
            raise ValueError(
                f"{metric.name} within a subgroup depends on that subgroup's own class shares, "
                "which prevalence does not give. Keep to recall, specificity, balanced_accuracy "
                "and roc_auc, or make a report for each subgroup with its own prevalence."
            )
        sheet, ledger = partial(self._source, subgroup), self.ledger
        if self.screen and metric.ignores_prevalence(self.labelling):  # one class at a time
            sheet, ledger = partial(self._screen_rows, self.screen, subgroup), self.screen.searches
        claim = metric.claim(sheet, self.labelling, is_upper=self.request.is_upper(metric))
        return claim.paying(*ledger)

    def _screen_rows(self, screen: Screen, subgroup: Subgroup | None, key: Hashable) -> ScreenRows:
        every, paying = (each.evidence(key, subgroup) for each in (screen.rows, self.rows))
        is_whole = subgroup is None and self.request.sample_weight is None
        return ScreenRows(every, paying, screen.price, screen.test, is_whole)

    @cached_property
    def frequencies(self) -> Array:
        """How common each class is in use."""
        if self.shares is not None:
            return self.shares
        truth = self.rows.evidence(TRUTH, None)
        sizes = np.bincount(truth.true, truth.sizes, max(len(self.labelling.classes), 1))
        return sizes / (sizes.sum() or 1.0)

    def baseline(self, metric: Metric, subgroup: Subgroup | None) -> float | None:
        """The metric of always giving the answer that is best for it on all the rows."""
        if not metric.needs_classes:
            return None
        truth = self.rows.evidence(TRUTH, subgroup)
        constant = replace(
            truth,
            values=np.full(
                len(truth.true), metric._best_constant(self.frequencies, self.labelling)
            ),
        )
        found = metric.baseline(lambda _: self._shifted(constant), self.labelling)
        return None if found is None else found * metric.quantity(self.labelling).max_loss

    def _source(self, subgroup: Subgroup | None, key: Hashable) -> Any:
        return self.moved or self._shifted(self.rows.evidence(key, subgroup))

    def _shifted(self, evidence: Evidence) -> Any:
        return evidence if self.shares is None else ByClass.shifted(evidence, self.shares)
