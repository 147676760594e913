"""How δ was shared, in whole sentences. A stored ledger holds only short reasons."""

import math
import re
from collections.abc import Sequence

from skpacbayes._theory.shares import Share

_SENTENCES = {
    "the smallest of several theorems": "The smallest of several bounds is reported, so this one",
    "the whole booster rather.*": "The fit could also have stopped boosting early, so this model",
    r"stopping the booster at round (\d+)": "The fit chose to stop at round {}, so this model",
    "the whole vote rather.*": "The fit could also have dropped some voters, so the whole vote",
    "keeping (.*)": "The fit chose to keep {}, so this vote",
    r"(\d+ of \d+) pooled voters": "The fit picked {} possible voters, so this model",
    "a fit that left.*": "The fit could also have kept the prior's own model, so this one",
    "the prior's scale, (.*), from a grid": "The prior's scale, {}, was chosen, so this model",
    "which kinds of threshold.*": "The fit chose which rules test against 0, so this model",
    r"one of (\d+) (classes|metrics)": "Bounds on {} {} hold together, so this one",
    r"one of (\d+ .*)": "The best of {} was taken, so this one",
    "all rows rather than a subgroup": "The report also covers subgroups, so this part",
    "one of the subgroups": "The report covers several subgroups and all rows, so this part",
    "the .* rather than the (error|coverage)": "The {} is certified too, so this bound",
    "(.*)": "To pay for {}, this bound",
}


def in_sentences(delta: float, ledger: Sequence[Share]) -> list[str]:
    opening = f"The chance that the bound is false is at most delta = {delta:g}."
    if not ledger:
        return [f"{opening} The theorem gets all of it."]
    lines = [f"{_why(line.reason)} gets {_part(line.nats)} of that." for line in ledger]
    left = _small(sum(line.nats for line in ledger) - math.log(delta))
    return [opening, *lines, f"That leaves {left} for the theorem."]


def _why(reason: str) -> str:
    matches = ((re.fullmatch(each, reason, re.DOTALL), text) for each, text in _SENTENCES.items())
    return next(text.format(*match.groups()) for match, text in matches if match)


def _part(nats: float) -> str:
    return f"{100 * math.exp(-nats):.3g}%" if nats < 9 else _small(nats)


def _small(nats: float) -> str:
    return f"{math.exp(-nats):.3g}" if nats < 600 else f"exp(-{nats:.0f})"
