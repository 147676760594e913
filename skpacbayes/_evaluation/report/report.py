"""The Report class, and its JSON."""

import json
import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from skpacbayes._certificate import Certificate
from skpacbayes._certificate.storage import as_json, read_document, typed_fields
from skpacbayes._data.upgrades import UPGRADES
from . import page
from .contents import Contents, Line, agrees_with_certificate

FORMAT, VERSION = "skpacbayes.report", 2
_OPTIONAL_NUMBER = (int, float, type(None))
_FIELDS: dict[str, Any] = {
    "delta": float,
    "predictor": str,
    "n_rows": int,
    "majority_class": (str, type(None)),
    "majority_share": _OPTIONAL_NUMBER,
    "date": str,
    "versions": dict,
    "fingerprint": str,
}
_LINE_FIELDS = {
    "metric": str,
    "subgroup": (str, type(None)),
    "rows": int,
    "baseline": _OPTIONAL_NUMBER,
}


@dataclass(frozen=True, kw_only=True, repr=False)
class Report(Contents, Mapping[str, Certificate]):
    """Certificates by name, all of which hold together with probability at least ``1 - delta``.

    A name is a metric's, as in ``report["recall"]``, or has a subgroup too, as in
    ``report["recall where region = north"]``. A report is immutable, holds no row of the data,
    prints as a table, and renders as one in a notebook.

    Attributes
    ----------
    lines : tuple
        For each certificate: its ``name``, ``metric`` and ``subgroup``, the ``rows`` (or groups)
        behind it, the ``baseline`` of the best constant answer (for recall and specificity, of
        `majority_class`), a ``note`` if it says nothing, and the ``certificate``.
    guarantees : dict of Certificate
        On a model's own training rows, the requirements that its fit met. These hold at the fit's
        δ, apart from the lines.
    delta : float
        The probability with which any of them may fail.
    predictor : str
        What they are about.
    n_rows : int
        The rows that were scored.
    majority_class, majority_share : str and float
        The commonest class and its share. A regressor has None.
    date, versions, fingerprint
        When it was made, with which libraries, and a hash of the data that it was given.
    """

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(UPGRADES["report"](state))

    @property
    def certificates(self) -> dict[str, Certificate]:
        """The certificates by name."""
        return dict(self._by_name)

    @cached_property
    def _by_name(self) -> dict[str, Certificate]:
        return {line.name: line.certificate for line in self.lines}

    def __getitem__(self, name: str) -> Certificate:
        return self._by_name[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._by_name)

    def __len__(self) -> int:
        return len(self.lines)

    def verify(self) -> bool:
        """Whether each line agrees with a certificate that verifies, and their δs sum to `delta`.

        As with `Certificate.verify`, this checks the arithmetic and not the data.
        """
        certificates = (*self._by_name.values(), *self.guarantees.values())
        return (
            math.fsum(line.share for line in self.lines) <= 1 + 1e-9
            and len(self._by_name) == len(self.lines)
            and all(line.certificate.delta == self.delta for line in self.lines)
            and all(certificate.verify() for certificate in certificates)
            and all(agrees_with_certificate(line, self.n_rows) for line in self.lines)
        )

    def to_frame(self) -> Any:
        """A pandas DataFrame with a row for each certificate, indexed by name."""
        import pandas

        rows = {
            line.name: {
                "metric": line.metric,
                "subgroup": line.subgroup,
                "estimate": line.certificate.estimate,
                "side": line.certificate.side,
                "bound": line.certificate.value,
                "baseline": line.baseline,
                "rows": line.rows,
                "note": line.note,
            }
            for line in self.lines
        }
        table = pandas.DataFrame.from_dict(rows, orient="index").rename_axis("name")
        return table.astype({"estimate": float, "baseline": float})

    def to_html(self) -> str:
        """A whole web page, which loads nothing from elsewhere."""
        return page.as_document(self)

    def to_json(self) -> str:
        """The report as versioned JSON text, which every later release can read."""
        lines = [
            line._asdict() | {"certificate": json.loads(line.certificate.to_json())}
            for line in self.lines
        ]
        fields = {name: getattr(self, name) for name in _FIELDS}
        document = {"format": FORMAT, "version": VERSION, **fields, "lines": lines}
        document["guarantees"] = {k: json.loads(c.to_json()) for k, c in self.guarantees.items()}
        return as_json(document)

    @classmethod
    def from_json(cls, text: str | bytes) -> "Report":
        """Read the text that `to_json` wrote. Call `verify` to check its values."""
        document = read_document(text, FORMAT, VERSION, "report")
        lines = typed_fields(document, {"lines": list}, "report")["lines"]
        if not lines:
            raise ValueError("The report is damaged: it has no lines. Use an unedited copy.")
        met = typed_fields(document, {"guarantees": dict}, "report")["guarantees"]
        guarantees = {name: Certificate.from_json(json.dumps(each)) for name, each in met.items()}
        return cls(
            lines=tuple(map(_read_line, lines)),
            guarantees=guarantees,
            **typed_fields(document, _FIELDS, "report"),
        )

    def __repr__(self) -> str:
        return page.as_text(self)

    def _repr_html_(self) -> str:
        return page.as_html(self)


def _read_line(document: Any) -> Line:
    fields = typed_fields(document, _LINE_FIELDS | {"certificate": dict}, "report")
    fields["certificate"] = Certificate.from_json(json.dumps(fields["certificate"]))
    return Line(**fields)
