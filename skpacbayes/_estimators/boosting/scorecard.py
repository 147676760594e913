"""A vote with whole-number weights, as a table that a person can add up."""

import textwrap
from collections.abc import Sequence
from typing import Any

from .card import Card
from .pool import Rule, TreeSign

_WIDTH = 88


def scorecard(voters: Sequence[Any], card: Card, classes: Sequence[Any]) -> str:
    """Print the card as a table that a person can add up."""
    points, worth, _ = card
    if not voters:
        return "No rule has points: the booster alone decides."
    if points.shape[1] == 1:
        heads, numbers = ["yes", "no"], [[each, -each] for each in points[:, 0].tolist()]
        notes = [
            f"Add up the points. A total above 0 means {classes[1]!r}, and 0 or less means "
            f"{classes[0]!r}."
        ]
    else:
        heads, numbers = [repr(label) for label in classes], points.tolist()
        notes = [
            "Add a rule's points where it holds, and subtract them where it does not. The class "
            "with the highest total wins, and in a tie the leftmost."
        ]
    if worth:
        notes.append(f"Start from {worth:g} times the booster's log-odds.")
    if any(isinstance(voter, Rule) for voter in voters):
        notes.append("A rule does not hold where its value is missing.")
    if any(isinstance(voter, Rule) and voter.is_category for voter in voters):
        notes.append("A rule that names a category holds for no other, new ones included.")
    if any(isinstance(voter, TreeSign) for voter in voters):
        notes.append("The trees are inside the model; max_depth=1 with prior='zero' uses none.")
    table = [["rule", *heads]]
    for voter, own in zip(voters, numbers, strict=True):
        table.append([_on_one_line(str(voter)), *(f"{each:+}" if each else "0" for each in own)])
    first, *widths = (max(map(len, column)) for column in zip(*table, strict=True))
    lines = ["  ".join([name.ljust(first), *map(str.rjust, rest, widths)]) for name, *rest in table]
    return "\n".join([*lines, "", notes[0], *textwrap.wrap(" ".join(notes[1:]), _WIDTH)]).rstrip()


def _on_one_line(text: str) -> str:
    """A line break in a column's name must not pass for a further rule."""
    return "".join(each if each.isprintable() else repr(each)[1:-1] for each in text)
