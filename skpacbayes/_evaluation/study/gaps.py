"""How far a metric differs between the subgroups of one column."""

from skpacbayes._certificate import Statement
from skpacbayes._certificate.wording import subgroups_in_words
from skpacbayes._metrics.base import Metric
from skpacbayes._theory.theorems import Claim
from skpacbayes._theory.theorems.gaps import LargestGap, SmallestRatio
from .study import Study


def contrasts_of(metric: Metric) -> list[str]:
    """A selection rate also gets the ratio that the four-fifths rule is about."""
    return ["gap", "ratio"] if metric.name == "selection_rate" else ["gap"]


def between_subgroups(
    study: Study, metric: Metric, column: str, contrast: str, delta: float
) -> tuple[Statement, Claim]:
    """The largest "gap" or the smallest "ratio" of the metric, over the column's subgroups."""
    sides = {
        subgroup: [
            metric.claim(study.sheet(metric, subgroup), study.labelling, is_upper=is_upper)
            for is_upper in (True, False)
        ]
        for subgroup in study.subgroups
        if subgroup.column == column
    }
    if study.request.by_values is None:  # one that the user listed is never dropped
        sides = {subgroup: claims for subgroup, claims in sides.items() if claims[0].inputs}
    rates, flipped = ([claims[i] for claims in sides.values()] for i in (0, 1))
    theorem, side = (LargestGap, "upper") if contrast == "gap" else (SmallestRatio, "lower")
    claim = theorem.of(rates, flipped, are_independent=study.request.groups is None)
    statement = study.statement(metric, delta)
    return statement._replace(
        quantity=statement.quantity._replace(contrast=contrast, by=column, side=side),
        assumptions=(*(statement.assumptions or ()), subgroups_in_words(list(sides))),
        clipped=None,
    ), claim.paying(*study.ledger_for(metric))
