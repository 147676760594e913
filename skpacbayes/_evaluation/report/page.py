"""A report in words, for a reader who has never met δ."""

import textwrap
from html import escape

from skpacbayes._certificate.certificate import headline as certificate_headline
from skpacbayes._certificate.display import confidence
from .contents import Contents, Line

_WIDTH = 88
_HEADER = ("", "observed", "guaranteed", "baseline", "rows", "")
_STYLE = (
    "body{font:15px/1.5 sans-serif;max-width:56em;margin:2em auto;padding:0 1em}"
    "table{border-collapse:collapse}th,td{padding:.2em .8em;border-bottom:1px solid #ddd}"
)


def headline(report: Contents) -> str:
    return (
        f"All the guarantees below hold together, with {confidence(report.delta)} confidence. Were "
        f"the data drawn afresh many times, at most {100 * report.delta:.10g}% of such reports "
        "would have even one false guarantee."
    )


def _cells(line: Line) -> tuple[str, ...]:
    certificate = line.certificate
    observed, baseline = (
        "-" if each is None else f"{each:.4g}" for each in (certificate.estimate, line.baseline)
    )
    return (
        line.title,
        observed,
        "-" if line.note else line.guarantee,
        baseline,
        f"{line.rows:,}",
        line.note,
    )


def _by_subgroup(report: Contents) -> dict[str, list[tuple[str, ...]]]:
    sections: dict[str, list[tuple[str, ...]]] = {}
    for line in report.lines:
        sections.setdefault(line.subgroup or "All rows", []).append(_cells(line))
    return sections


def _notes(report: Contents) -> dict[str, list[str]]:
    reading = [
        f"Observed is the figure on the {report.n_rows:,} scored rows. Guaranteed is about all "
        "future rows, and allows for chance.",
        "Rows counts the rows (or groups) that a figure rests on: for recall, the positive ones.",
    ]
    if report.majority_share is not None:
        reading.append(
            "Baseline is the figure of the best constant answer, or for recall and specificity of "
            f"the commonest class. That is {report.majority_class}, which makes up "
            f"{report.majority_share:.1%}."
        )
    versions = ", ".join(f"{name} {version}" for name, version in report.versions.items())
    met = [certificate_headline(each) for each in report.guarantees.values()]
    return {
        **({"The fit also guarantees, apart from the lines above": met} if met else {}),
        "How to read this": reading,
        "It assumes": list(report.assumptions),
        "Where it came from": [
            f"The model is {report.predictor}.",
            f"Made on {report.date} with {versions}.",
            f"The fingerprint of the data is {report.fingerprint}.",
        ],
    }


def as_text(report: Contents) -> str:
    sections = _by_subgroup(report)
    every = [_HEADER, *(cells for rows in sections.values() for cells in rows)]
    widths = [max(map(len, column)) for column in zip(*every, strict=True)]

    def aligned(cells: tuple[str, ...]) -> str:
        figures = map(str.rjust, cells[1:-1], widths[1:-1])
        return "  ".join(["", cells[0].ljust(widths[0]), *figures, cells[-1]]).rstrip()

    lines = [*textwrap.wrap(headline(report), _WIDTH), "", aligned(_HEADER)]
    for title, rows in sections.items():
        lines += [" ".join(title.split()), *map(aligned, rows)]
    for title, entries in _notes(report).items():
        lines += ["", title]
        for entry in entries:
            lines += textwrap.wrap(entry, _WIDTH, initial_indent="- ", subsequent_indent="  ")
    return "\n".join(lines)


def as_html(report: Contents) -> str:
    def row(cells: tuple[str, ...], tag: str) -> str:
        sides = ("left", *["right"] * (len(cells) - 2), "left")
        opened = (f'<{tag} style="text-align:{side}">' for side in sides)
        pairs = zip(opened, map(escape, cells), strict=True)
        return "<tr>" + "".join(f"{start}{cell}</{tag}>" for start, cell in pairs) + "</tr>"

    parts = [f"<p><strong>{escape(headline(report))}</strong></p><table>", row(_HEADER, "th")]
    for title, rows in _by_subgroup(report).items():
        parts.append(f'<tr><th colspan="6" style="text-align:left">{escape(title)}</th></tr>')
        parts += [row(cells, "td") for cells in rows]
    parts.append("</table>")
    for title, entries in _notes(report).items():
        parts += [f"<h4>{title}</h4><ul>", *(f"<li>{escape(e)}</li>" for e in entries), "</ul>"]
    # The classes keep a notebook from reading $...$ in a label as mathematics.
    return "\n".join(['<div class="tex2jax_ignore mathjax_ignore">', *parts, "</div>"])


def as_document(report: Contents) -> str:
    return (
        '<!DOCTYPE html>\n<html lang="en"><head><meta charset="utf-8">'
        f"<title>Certification report</title><style>{_STYLE}</style></head>\n"
        f"<body><h1>Certification report</h1>\n{as_html(report)}</body></html>\n"
    )
