"""The fields that older JSON files lack, with what they meant there."""

from typing import Any

Document = dict[str, Any]


def certificate(document: Document) -> Document:
    """Versions 1 and 2 have no facts. `Certificate` then gets them from `sentences`."""
    if document["version"] == 1:
        document |= {"side": "upper", "estimate": None}
    return document | {"min_loss": 0.0}


def report(document: Document) -> Document:
    return {"calibration": []} | report_state(document)


def report_state(state: Document) -> Document:
    """The attributes of a pickled report."""
    return {name: {} for name in ("guarantees", "required", "requirements", "verdicts")} | state


def monitor(document: Document) -> Document:
    stream = document.get("stream")
    steps = stream.get("steps") if isinstance(stream, dict) else None
    has_fewer_steps = document.get("label") is None and steps != document.get("n_rows")
    return {"has_groups": document.get("needs_groups") is True or has_fewer_steps} | document
