"""The sentences that facts become. No program reads them, so any of them can be reworded."""

from collections.abc import Sequence
from typing import Any

from skpacbayes._theory.shares import Share
from .facts import Predictor, Quantity, Sampling

_SCOPES = {
    "future": "",
    "in_use": " in use",
    "batch": " within this batch",
    "accepted": " among accepted rows",
    "target": " in the target domain",
    "so_far": " over the rows so far",
}

_CONTRASTS = {
    None: "{}",
    "difference": "difference in {}",
    "gap": "largest gap in {} between values of {}",
    "ratio": "smallest ratio of {} between values of {}",
}

# For each kind of choice: the reason in a stored ledger, and how a printed sentence opens.
_CHOICES = {
    "theorem": (
        "the smallest of several theorems",
        "The smallest of several bounds is reported, so this one",
    ),
    "whole_booster": (
        "the whole booster rather than a prefix of it",
        "The fit could also have stopped boosting early, so this model",
    ),
    "prefix": (
        "stopping the booster at round {}",
        "The fit chose to stop at round {}, so this model",
    ),
    "whole_vote": (
        "the whole vote rather than a part of it",
        "The fit could also have dropped some voters, so the whole vote",
    ),
    "subvote": (
        "keeping {} of the {} voters",
        "The fit chose to keep {} of the {} voters, so this vote",
    ),
    "subset": ("{} of {} pooled voters", "The fit picked {} of {} possible voters, so this model"),
    "points": (
        "choosing {} of {} weights, of total size {}",
        "The fit used these rows to pick {} of {} weights, of total size {}, so this model",
    ),
    "no_points": (
        "the chance to add points to the booster",
        "The fit could also have added points to it, so the booster",
    ),
    "worth": (
        "choosing the booster's worth in points",
        "The booster's worth in points was chosen, so this model",
    ),
    "moved": (
        "a fit that left the prior's model",
        "The fit could also have kept the prior's own model, so this one",
    ),
    "scale": (
        "the prior's scale, {:g}, from a grid",
        "The prior's scale, {:g}, was chosen, so this model",
    ),
    "threshold_kinds": (
        "which kinds of threshold the rules use",
        "The fit chose which rules test against 0, so this model",
    ),
    "together": ("one of {} {}", "Bounds on {} {} hold together, so this one"),
    "best": ("one of {} {}", "The best of {} {} was taken, so this one"),
    "overall": (
        "all rows rather than a subgroup",
        "The report also covers subgroups, so this part",
    ),
    "subgroup": (
        "one of the subgroups",
        "The report covers several subgroups and all rows, so this part",
    ),
    "beside": ("the {0} rather than the {1}", "The {1} is certified too, so this bound"),
    "other": ("{}", "To pay for {}, this bound"),
}


def reason_for(share: Share) -> str:
    return _CHOICES[share.kind][0].format(*share.details)


def sentence_for(share: Share) -> str:
    """The first half of a sentence that goes on with "gets 5% of that"."""
    return _CHOICES[share.kind][1].format(*share.details)


def quantity_in_words(quantity: Quantity) -> str:
    text = f"{quantity.average}-averaged {quantity.noun}" if quantity.average else quantity.noun
    if quantity.outputs != 1:
        text += f" averaged over {quantity.outputs} outputs"
    if quantity.clip is not None:
        text += f" (residuals clipped at {quantity.clip:.6g})"
    if quantity.label is not None:
        text += f" {'on' if quantity.kind in ('error', 'accuracy') else 'for'} class "
        text += repr(quantity.label)
    if quantity.per_group:
        is_by_class = quantity.kind in ("error", "accuracy") and quantity.label is not None
        text += " (averaged over the groups that have that class)" if is_by_class else " per group"
    text = _CONTRASTS[quantity.contrast].format(text, quantity.by)
    if quantity.subgroup is not None:
        text += f" where {quantity.subgroup}"
    return text + _SCOPES[quantity.scope]


def assumptions_of(sampling: Sampling, quantity: Quantity, more: Sequence[str]) -> tuple[str, ...]:
    """All that a certificate assumes. `more` is what its kind of model adds."""
    untouched = (
        "Nothing else was fitted or chosen by looking at these rows: no preprocessing, setting "
        "or seed, beyond the choices that the bound pays for."
    )
    limit = () if quantity.limit is None else (f"No loss can exceed {quantity.limit:g}.",)
    return (*_sampling_in_words(sampling, quantity), untouched, *more, *limit)


def difference_in_words(limit: str, quantity: Quantity, predictor: Predictor) -> str:
    """Which model is better. `limit` is the bound on the first one's figure less the other's."""
    first, second = f"The {predictor.model}", f"the {predictor.versus}"
    if predictor.model == predictor.versus:
        first, second = "The model", "the one that it is compared with"
    size, is_upper = limit.lstrip("-"), quantity.side == "upper"
    is_sure = size != "0" and limit.startswith("-") == is_upper
    is_higher = is_upper != is_sure
    if quantity.is_gain is None:
        relation = f"has a {'higher' if is_higher else 'lower'} {quantity.noun} than"
    else:
        relation = f"is {'better' if is_higher == quantity.is_gain else 'worse'} than"
    amount = f"by at least {size}" if is_sure else f"by at most {size}, if at all"
    return f"{first} {relation} {second} {amount}."


def subgroups_in_words(subgroups: Sequence[object]) -> str:
    return f"The subgroups that are compared are {'; '.join(map(str, subgroups))}, and no others."


def average_in_words(labels: Sequence[Any]) -> str:
    return f"The average is over the classes {', '.join(map(repr, labels))}, and no others."


def _sampling_in_words(sampling: Sampling, quantity: Quantity) -> list[str]:
    unit, sentences = "groups" if sampling.has_groups else "rows", []
    if sampling.max_ratio is not None:
        sentences.append(
            "The source rows are independent draws from one distribution, and the target rows and "
            f"future rows from another, whose density of (x, y) is at most {sampling.max_ratio:g} "
            "times the source's everywhere."
        )
    if sampling.max_weight is not None:
        sentences.append(
            f"The {unit} are independent draws. Each weight is known by design, not estimated, and "
            "is proportional to how much more common such a row is in use than here. Every row "
            "that can occur in use could occur here, with a weight of at most "
            f"{sampling.max_weight:g}."
        )
    if sampling.prevalence is not None:
        listed = ", ".join(f"{part:.6g} for {label!r}" for label, part in sampling.prevalence)
        sentences.append(
            f"The {unit} are independent, with no copies or blends. Each class looks in use as it "
            f"does here, and the classes' shares in use are {listed}."
        )
    plain = f"The {unit} are independent draws from the distribution that future {unit} follow."
    grouped = " The bound is for a random row of a new group, and n counts groups."
    if quantity.per_group and (quantity.kind not in ("error", "accuracy") or quantity.subgroup):
        grouped = " Each rate is the mean of the groups' own, over those that have one."
    return sentences or [plain + grouped * sampling.has_groups]
