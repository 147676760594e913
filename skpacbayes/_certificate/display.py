"""A certificate in words, for a terminal or a notebook."""

import textwrap
from decimal import ROUND_CEILING, Context, Decimal
from html import escape
from typing import TYPE_CHECKING

from .._accounting.claim import Share
from .._accounting.theorems import THEOREMS

if TYPE_CHECKING:
    from .certificate import Certificate

_WIDTH = 88
_MEANINGS = {
    "n": "rows, or groups, that it was scored on",
    "n_disagreement": "rows that the disagreement was measured on",
    "n_new": "rows in the batch",
    "errors": "scored rows that it got wrong",
    "risk": "mean loss on the scored rows, as the theorem defines it",
    "joint_error": "how often two random voters both erred",
    "disagreement": "how often just one of two random voters erred",
    "kl": "how far training moved from the prior, in nats",
    "inequality": "the underlying PAC-Bayes bound",
    "risk_share": "the part of delta spent on the risk",
    "prior": "an unknown prior; half of delta goes to bounding its KL term",
    "repeats": "the most copies of one row, which share a draw",
}


def rounded_up(value: float) -> str:
    """Four significant digits, so that the printed bound is still a bound."""
    return f"{float(Context(prec=4, rounding=ROUND_CEILING).plus(Decimal(repr(value)))):g}"


def headline(certificate: "Certificate") -> str:
    delta = certificate.delta
    confidence = f"{100 * (1 - delta):.10g}%" if delta >= 1e-6 else f"1 - {delta:g}"
    sentence = (
        f"With probability at least {confidence}, the {certificate.quantity} is at most "
        f"{rounded_up(certificate.value)}"
    )
    if certificate.max_errors is not None:
        sentence += f" ({certificate.max_errors} of {certificate.inputs['n_new']} rows)"
    return sentence + (
        ". This is vacuous: it holds for any model." if certificate.is_vacuous else "."
    )


def _sections(certificate: "Certificate") -> dict[str, list[str]]:
    ledger = [_ledger_line(line) for line in certificate.ledger] or [
        "all of it goes to the theorem"
    ]
    return {
        "Predictor": [certificate.predictor],
        "Theorem": [f"{certificate.theorem}. {THEOREMS[certificate.theorem].__doc__}"],
        "Numbers": [_input_line(*item) for item in certificate.inputs.items()],
        "Ledger": [f"delta = {certificate.delta:g}", *ledger],
        "Assumes": list(certificate.assumptions),
    }


def _input_line(name: str, value: object) -> str:
    line = f"{name} = {value:.4g}" if isinstance(value, float) else f"{name} = {value}"
    return f"{line} ({_MEANINGS[name]})" if name in _MEANINGS else line


def _ledger_line(line: Share) -> str:
    factor = f"{line.fraction:.3g}" if line.nats < 20 else f"exp(-{line.nats:.1f})"
    return f"times {factor}, for {line.reason}"


def as_text(certificate: "Certificate") -> str:
    lines = textwrap.wrap(headline(certificate), _WIDTH)
    for title, entries in _sections(certificate).items():
        for position, entry in enumerate(entries):
            label = f"  {title if position == 0 else '':<11}"
            lines += textwrap.wrap(entry, _WIDTH, initial_indent=label, subsequent_indent=" " * 15)
    return "\n".join(lines)


def as_html(certificate: "Certificate") -> str:
    cell = 'style="text-align:left;vertical-align:top"'
    rows = "".join(
        f"<tr><th {cell}>{title}</th><td {cell}>{'<br>'.join(map(escape, entries))}</td></tr>"
        for title, entries in _sections(certificate).items()
    )
    # The classes keep a notebook from reading $...$ in a label as mathematics.
    return (
        '<div class="tex2jax_ignore mathjax_ignore">'
        f"<p><strong>{escape(headline(certificate))}</strong></p><table>{rows}</table></div>"
    )
