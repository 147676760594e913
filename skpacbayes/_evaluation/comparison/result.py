"""The result of a comparison, as a table."""

import math
import statistics
from dataclasses import dataclass
from html import escape
from typing import Any, NamedTuple

import numpy as np

from skpacbayes._data.upgrades import UPGRADES


class Run(NamedTuple):
    """One model on one split. What is missing is NaN."""

    model: str
    repeat: int
    test_error: float = math.nan
    certificate: float = math.nan
    test_set_bound: float = math.nan
    fit_time: float = math.nan
    error: str | None = None


@dataclass(frozen=True, repr=False)
class Comparison:
    """What `compare` returns. It prints as a table, and renders as one in a notebook.

    Attributes
    ----------
    runs : tuple
        One named tuple for each model and split: ``model``, ``repeat``, ``test_error``,
        ``certificate``, ``test_set_bound``, ``fit_time``, and ``error`` if it failed.
    n_train, n_test : int
        The size of each side of a split.
    unit : {"rows", "groups"}
        What they count.
    delta : float
        The level of the test-set bounds.
    metric, quantity, side : str
        What was compared, by name and in words, which ``test_error`` then holds; and whether its
        bounds are "upper" or "lower" ones.
    """

    runs: tuple[Run, ...]
    n_train: int
    n_test: int
    unit: str
    delta: float
    quantity: str = "error rate"
    side: str = "upper"
    metric: str = "error"

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(UPGRADES["comparison"](state))

    @property
    def summary(self) -> dict[str, dict[str, Any]]:
        """For each model: the means over its splits, "test_error_std", "n_failed" and "error"."""
        names = dict.fromkeys(run.model for run in self.runs)
        return {name: _summarise([run for run in self.runs if run.model == name]) for name in names}

    def to_frame(self) -> Any:
        """The summary as a pandas DataFrame, with a row for each model."""
        import pandas

        return pandas.DataFrame.from_dict(self.summary, orient="index").rename_axis("model")

    def __repr__(self) -> str:
        rows = [self._header(), *self._rows()]
        widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
        lines = [
            "  ".join([row[0].ljust(widths[0]), *map(str.rjust, row[1:], widths[1:])])
            for row in rows
        ]
        return "\n".join([*lines, "", *self._notes()])

    def _repr_html_(self) -> str:
        def line(cells: tuple[str, ...], tag: str) -> str:
            return "<tr>" + "".join(f"<{tag}>{escape(cell)}</{tag}>" for cell in cells) + "</tr>"

        body = "".join(line(row, "td") for row in self._rows())
        return (
            '<div class="tex2jax_ignore mathjax_ignore">'
            f"<table><thead>{line(self._header(), 'th')}</thead><tbody>{body}</tbody></table>"
            f"<p><small>{'<br>'.join(map(escape, self._notes()))}</small></p></div>"
        )

    def _header(self) -> tuple[str, ...]:
        observed = "test error" if self.metric == "error" else "on test rows"
        return "model", observed, "certificate", "test-set bound", "fit time"

    def _outward(self, bound: float) -> float:
        return float((np.ceil if self.side == "upper" else np.floor)(bound * 1e4) / 1e4)

    def _rows(self) -> list[tuple[str, ...]]:
        def shown(template: str, value: float) -> str:
            return "" if math.isnan(value) else template.format(value)

        return [
            (
                str(name),
                (shown("{:.4f}", row["test_error"]) or "failed")
                + shown(" +/- {:.4f}", row["test_error_std"]),
                shown("{:.4f}", self._outward(row["certificate"])) or "-",
                shown("{:.4f}", self._outward(row["test_set_bound"])) or "-",
                shown("{:.2f} s", row["fit_time"]) or "-",
            )
            for name, row in self.summary.items()
        ]

    def _notes(self) -> list[str]:
        n_repeats = 1 + max(run.repeat for run in self.runs)
        metric = [f"The figures are the {self.quantity}, and the bounds are {self.side} ones."]
        return [
            *metric * (self.metric != "error"),
            f"Means over {n_repeats} random splits; +/- is the standard deviation between them.",
            f"certificate:    from the {self.n_train} training {self.unit} alone.",
            f"test-set bound: needs the {self.n_test} test {self.unit} as well "
            f"(delta = {self.delta:g}).",
            "Each bound is for one fitted model. Choosing a model from this table is not paid for.",
            *(
                f"{name} failed on {row['n_failed']} of {n_repeats} splits: {row['error']}"
                for name, row in self.summary.items()
                if row["n_failed"]
            ),
        ]


def _summarise(runs: list[Run]) -> dict[str, Any]:
    good = [run for run in runs if run.error is None]

    def mean(field: str) -> float:
        return statistics.fmean(getattr(run, field) for run in good) if good else math.nan

    return {
        "test_error": mean("test_error"),
        "test_error_std": float(np.std([run.test_error for run in good], ddof=1))
        if len(good) > 1
        else math.nan,
        "certificate": mean("certificate"),
        "test_set_bound": mean("test_set_bound"),
        "fit_time": mean("fit_time"),
        "n_failed": len(runs) - len(good),
        "error": next((run.error for run in runs if run.error), None),
    }
