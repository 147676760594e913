"""Requirements, and whether a certificate meets one.

A model passes only if every requirement's own bound meets it. If it truly misses one, that bound
must fail for it to pass. So each gets the whole of δ, though they do not then hold together.
"""

import math
from collections.abc import Mapping
from difflib import get_close_matches
from typing import Any

from skpacbayes._certificate import Certificate
from skpacbayes._data.domains import finite
from skpacbayes._data.parameters import check_number
from skpacbayes._theory.planning import growth_needed

_MOST_LISTED = 40


def checked_levels(require: Any, lines: Mapping[str, Certificate]) -> dict[str, float]:
    if require is None:
        return {}
    if not (isinstance(require, Mapping) and require):
        raise ValueError(
            f"require must map lines' names to levels, as in {{'recall': 0.8}}; got {require!r}."
        )
    for name, level in require.items():
        if name not in lines:
            close = get_close_matches(str(name), list(lines), 3)
            names = list(dict.fromkeys([*close, *lines]))
            raise ValueError(
                f"require names {name!r}, which is no line of this report. Its lines are "
                f"{names[:_MOST_LISTED]}{' and more' * (len(names) > _MOST_LISTED)}. Further ones "
                "come from metrics, by, gaps and versus."
            )
        low, high = lines[name].min_loss, lines[name].max_loss
        if not low <= check_number(f"The level of {name!r}", level, finite) <= high:
            raise ValueError(f"The level of {name!r} must lie in [{low:g}, {high:g}]; got {level}.")
    return {name: float(level) for name, level in require.items()}


def meets(certificate: Certificate, level: float) -> bool:
    """The margin is only for 1 − (1 − level), which can differ from `level` in its last digit."""
    excess = certificate.value - level if certificate.side == "upper" else level - certificate.value
    return excess <= 4e-16 * certificate.max_loss


def rows_to_show(certificate: Certificate, level: float, n_rows: int) -> int | None:
    """About how many rows would certify `level` if the observed figure stayed, or None if none."""
    if certificate.estimate is None:
        return None
    low, high = certificate.min_loss, certificate.max_loss
    figures = certificate.estimate, certificate.value, level
    positions = [(figure - low) / (high - low) for figure in figures]
    observed, bound, wanted = (p if certificate.side == "upper" else 1 - p for p in positions)
    growth = growth_needed(observed, bound, wanted, certificate.delta)
    if growth is None:
        return None
    rows = n_rows * (growth if meets(certificate, level) else max(growth, 1.05))
    step = 10 ** max(int(math.log10(max(rows, 1))) - 1, 0)  # two digits
    return step * math.ceil(rows / step)
