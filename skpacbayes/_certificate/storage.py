"""The JSON format of a certificate. Every version ever released must stay readable."""

import json
from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

import numpy as np

from .._accounting.claim import Claim, Share
from .._accounting.theorems import THEOREMS
from .._numerics import domains as domain
from .._theorems.gibbs import INEQUALITIES

FORMAT = "skpacbayes.certificate"
VERSION = 1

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
}
_INPUT_DOMAINS: dict[str, Callable[[str, Any], Any]] = {
    **dict.fromkeys(["risk", "joint_error", "disagreement", "edge", "monotone"], domain.rate),
    **dict.fromkeys(["n", "n_disagreement", "n_new", "prior_n", "repeats"], domain.size),
    **dict.fromkeys(["draws", "quorum", "power"], domain.size),
    **dict.fromkeys(["kl", "margin", "noise", "distance", "prior_scale"], domain.non_negative),
    **dict.fromkeys(["C", "lam"], domain.positive),
    **dict.fromkeys(["log_moment", "height", "slope"], domain.finite),
    **dict.fromkeys(["excess", "collision"], domain.rate),
    "excess_norm": domain.non_negative,
    "inverse_temperature": domain.non_negative,
    "errors": domain.count,
    "risk_share": domain.level,
    "inequality": partial(domain.option, options=[*INEQUALITIES, "aligned", "lever", "general"]),
    "prior": partial(domain.option, options=["boltzmann", "expectation"]),
}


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
    if document.get("version") != VERSION:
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
    check_numbers(fields)
    for name, number in fields["inputs"].items():  # other tools write 169 as 169.0
        if _INPUT_DOMAINS[name] in (domain.size, domain.count):
            fields["inputs"][name] = int(number)
    return fields


def check_numbers(fields: Mapping[str, Any]) -> None:
    """Raise unless the theorem can be applied to the numbers. The value may still be wrong."""
    inputs = fields["inputs"]
    checks = [
        (domain.non_negative, "value", fields["value"]),
        (domain.level, "delta", fields["delta"]),
        (domain.positive, "max_loss", fields["max_loss"]),
        *((domain.non_negative, "nats", line.nats) for line in fields["ledger"]),
    ]
    for name, number in inputs.items():
        checks.append((_INPUT_DOMAINS[domain.option("input", name, _INPUT_DOMAINS)], name, number))
    for check, name, number in checks:
        if np.ndim(check(name, number)):
            raise ValueError(f"{name} must be a single number.")
    if inputs.get("errors", 0) > inputs.get("n", 0):
        raise ValueError("errors must be at most n.")
    try:
        Claim(fields["theorem"], inputs, fields["ledger"]).value(fields["delta"])
    except (TypeError, KeyError, ArithmeticError) as error:
        raise ValueError(f"its inputs do not fit the theorem {fields['theorem']!r}.") from error
