"""A certificate in words, for a terminal or a notebook."""

import textwrap
from decimal import ROUND_CEILING, ROUND_FLOOR, Context, Decimal
from html import escape
from typing import TYPE_CHECKING

from skpacbayes._theory.theorems._parts import row_counts
from .ledger import in_sentences

if TYPE_CHECKING:
    from .certificate import Certificate

_WIDTH = 88
_MOST_LISTED = 6


def rounded_outward(value: float, side: str = "upper") -> str:
    """Four significant digits, rounded so that the printed bound is still a bound."""
    context = Context(prec=4, rounding=ROUND_CEILING if side == "upper" else ROUND_FLOOR)
    return f"{float(context.plus(Decimal(repr(value)))):g}"


def confidence(delta: float) -> str:
    return f"{100 * (1 - delta):.10g}%" if delta >= 1e-6 else f"1 - {delta:g}"


def headline(certificate: "Certificate") -> str:
    limit = "at most" if certificate.side == "upper" else "at least"
    sentence = (
        f"With probability at least {confidence(certificate.delta)}, the {certificate.quantity} is "
        f"{limit} {rounded_outward(certificate.value, certificate.side)}"
    )
    if size := certificate._claim.record.batch_size(**certificate.inputs):
        sentence += f" ({certificate.max_errors} of {size} rows)"
    return sentence + (
        ". This is vacuous: it holds for any model." if certificate.is_vacuous else "."
    )


def _sections(certificate: "Certificate") -> dict[str, list[str]]:
    """What a decision needs comes first, and what an auditor needs comes last."""
    claim = certificate._claim
    expected = claim.expected_inputs
    numbers = [
        f"{name} = {_number_text(value)} ({expected[name].meaning})"
        for name, value in claim.inputs.items()
        if value != ()
    ]
    sections = {
        "Evidence": [_evidence(certificate)],
        "Model": [certificate.predictor],
        "Assumes": list(certificate.assumptions),
        "Theorem": [f"{claim.theorem}. {claim.record.wording}"],
        "Numbers": numbers,
        "Delta": in_sentences(certificate.delta, certificate.ledger),
    }
    return {title: entries for title, entries in sections.items() if entries}


def _evidence(certificate: "Certificate") -> str:
    counts = [f"{count:,}" for count in row_counts(certificate._claim)]
    unit = "groups" if certificate._has_groups else "rows"
    rows = f"{' + '.join(counts)} {unit}"
    if len(counts) > _MOST_LISTED:
        rows = f"{len(counts):,} sets of {unit}"
    if certificate.estimate is None:
        return f"The bound rests on {rows}."
    return f"{certificate.estimate:.4g} was observed, on {rows}."


def _number_text(value: object) -> str:
    if isinstance(value, dict):  # a claim within this one
        numbers = (f"{name} {_number_text(each)}" for name, each in value["inputs"].items())
        return f"{value['theorem']}({'; '.join(numbers)})"
    if not isinstance(value, tuple):
        return f"{value:.4g}" if isinstance(value, float) else str(value)
    if len(value) > _MOST_LISTED:
        return f"{len(value)} {'bounds' if isinstance(value[0], dict) else 'numbers'}"
    return ", ".join(map(_number_text, value))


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
