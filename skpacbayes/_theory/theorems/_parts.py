"""Claims as the inputs of another claim."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from skpacbayes._data.domains import non_negative
from skpacbayes._theory.shares import Share
from ._inputs import Input
from ._theorem import THEOREMS, Claim


def as_part(claim: Claim) -> dict[str, Any]:
    """Turn a claim into an input of another. Its ledger is kept as one total."""
    nats = sum(line.nats for line in claim.ledger)
    return {"theorem": claim.theorem, "inputs": claim.inputs, "nats": float(nats)}


def from_part(part: Mapping[str, Any]) -> Claim:
    return Claim(part["theorem"], part["inputs"], (Share("other", part["nats"], ("its choices",)),))


def part_bounds(parts: Sequence[Mapping[str, Any]], nats: float) -> list[float]:
    """Each part's bound at ln(1/δ) = `nats`."""
    return [from_part(part).value_at((nats + part["nats"]) * (1 + 1e-14)) for part in parts]


def row_counts(claim: Claim) -> list[int]:
    """List the claim's n, or the n of each of its parts. Parts can overlap."""
    parts = claim.record.distinct_parts(claim.inputs.get("parts", ()))
    own = [count for part in parts for count in row_counts(from_part(part))]
    return own or [int(claim.inputs.get("n", 0))]


def lacks_rows(claim: Claim) -> bool:
    """Whether it, or any of its parts, had no row to rest on."""
    parts = claim.inputs.get("parts", ())
    is_empty = not claim.inputs or bool(claim.inputs.get("empty"))
    return is_empty or any(lacks_rows(from_part(part)) for part in parts)


def _parts(name: str, parts: Any) -> Any:
    if not (isinstance(parts, list | tuple) and parts):
        raise ValueError(f"{name} must be a list of bounds.")
    for part in parts:
        if not THEOREMS[part["theorem"]].is_ours or not isinstance(part["inputs"], Mapping):
            raise ValueError(f"{name} must each have a theorem of skpacbayes and its inputs.")
        from_part(part).checked()
    return non_negative("nats", np.array([part["nats"] for part in parts]))


PARTS = Input("parts", _parts, "the bounds that it rests on", is_list=True)
