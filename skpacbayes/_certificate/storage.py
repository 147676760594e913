"""The JSON format of a certificate. Every version ever released must stay readable."""

import json
from collections.abc import Mapping
from typing import Any

import numpy as np

from .._numerics import domains
from .._shares import Share
from .._theorems import THEOREMS, Claim

FORMAT = "skpacbayes.certificate"
VERSION = 2

_FIELDS: dict[str, type | tuple[type, ...]] = {
    "value": (int, float),
    "delta": (int, float),
    "predictor": str,
    "quantity": str,
    "theorem": str,
    "inputs": dict,
    "ledger": list,
    "assumptions": list,
    "max_loss": (int, float),
    "side": str,
    "estimate": (int, float, type(None)),
}
_ADDED_IN_VERSION_2 = {"side": "upper", "estimate": None}
"""With what they mean in a file of version 1."""


def dumps(fields: Mapping[str, Any]) -> str:
    document = {"format": FORMAT, "version": VERSION, **fields}
    document["inputs"] = dict(fields["inputs"])
    document["ledger"] = [line._asdict() for line in fields["ledger"]]
    return json.dumps(document, indent=2, allow_nan=False)


def loads(text: str | bytes) -> dict[str, Any]:
    try:
        document = json.loads(text.encode() if isinstance(text, str) else text)
    except ValueError as error:
        raise ValueError(
            f"The certificate is not valid JSON ({error}). Pass the whole text that to_json() "
            "wrote, not a file name."
        ) from error
    if not isinstance(document, dict) or document.get("format") != FORMAT:
        raise ValueError(f'This is not a certificate: it lacks "format": "{FORMAT}".')
    version = document.get("version")
    if isinstance(version, int) and version > VERSION:
        raise _too_new(f"format version {version}")
    if isinstance(document.get("theorem"), str) and document["theorem"] not in THEOREMS:
        raise _too_new(f"the theorem {document['theorem']!r}")
    try:
        return _read_fields(document)
    except ValueError as error:
        raise ValueError(f"The certificate is damaged: {error} Use an unedited copy.") from error


def _too_new(what: str) -> ValueError:
    return ValueError(
        f"The certificate uses {what}, which this release does not know. It is damaged or comes "
        "from a newer release: upgrade skpacbayes."
    )


def _read_fields(document: dict[str, Any]) -> dict[str, Any]:
    if document.get("version") == 1:
        document = document | _ADDED_IN_VERSION_2
    elif document.get("version") != VERSION:
        raise ValueError(f"its version is {document.get('version')!r}.")
    for name, kind in _FIELDS.items():
        if not isinstance(document.get(name), kind):
            raise ValueError(f"{name!r} is missing or has the wrong type.")
    fields = {name: document[name] for name in _FIELDS}
    try:
        fields["ledger"] = tuple(Share(**line) for line in fields["ledger"])
    except TypeError as error:
        raise ValueError("each line of the ledger needs a reason and its nats.") from error
    fields["assumptions"] = tuple(fields["assumptions"])
    texts = [*fields["assumptions"], *(line.reason for line in fields["ledger"])]
    if not all(isinstance(text, str) for text in texts):
        raise ValueError("its assumptions and the ledger's reasons must be text.")
    fields["inputs"] = check_numbers(fields)
    return fields


def check_numbers(fields: Mapping[str, Any]) -> dict[str, Any]:
    """Raise unless the theorem can be applied to the numbers. The value may still be wrong.

    Returns the theorem's inputs, with counts as ints.
    """
    domains.option("side", fields["side"], ("upper", "lower"))
    for check, name, number in [
        (domains.non_negative, "value", fields["value"]),
        (domains.level, "delta", fields["delta"]),
        (domains.positive, "max_loss", fields["max_loss"]),
        (domains.non_negative, "estimate", fields["estimate"] or 0),
        *((domains.non_negative, "nats", line.nats) for line in fields["ledger"]),
    ]:
        if np.ndim(check(name, number)):
            raise ValueError(f"{name} must be a single number.")
    claim = Claim(fields["theorem"], fields["inputs"], fields["ledger"])
    misfit = ValueError(f"its inputs do not fit the theorem {claim.theorem!r}.")
    expected = claim.expected_inputs
    if claim.inputs.keys() != expected.keys():
        raise misfit
    inputs = {name: expected[name].checked(number) for name, number in claim.inputs.items()}
    claim.record.check(**inputs)
    try:
        if claim.record.is_ours:  # opening a file runs none of a user's code
            claim.with_inputs(**inputs).value(fields["delta"])
    except (TypeError, KeyError, ArithmeticError) as error:
        raise misfit from error
    return inputs
