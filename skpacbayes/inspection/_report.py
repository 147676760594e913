"""A report as a forest plot."""

from typing import Any

from skpacbayes._certificate.display import confidence
from skpacbayes._data.tables import GivenTable
from skpacbayes._evaluation.report.contents import Line
from skpacbayes._evaluation.report.making import certification_report, prediction_report
from skpacbayes._evaluation.report.report import Report
from ._display import Display, label_axis


class ReportDisplay(Display):
    """Each line of a report: what was observed, how far the guarantee reaches, and the baseline.

    A metric whose range is not 0 to 1, such as a cost, is drawn as a part of its range. The
    figures on the right are in its own units.

    Parameters
    ----------
    report : Report
        The report to draw.

    Attributes
    ----------
    ax_, figure_
        Where it was drawn.
    """

    def __init__(self, report: Report) -> None:
        self.report = report

    @classmethod
    def from_estimator(
        cls, estimator: Any, X: GivenTable, y: Any, *, ax: Any = None, **options: Any
    ) -> "ReportDisplay":
        """Run `skpacbayes.certification_report`, which takes the `options`, and plot it."""
        return cls(certification_report(estimator, X, y, **options)).plot(ax)

    @classmethod
    def from_predictions(
        cls, y_true: Any, y_pred: Any = None, *, ax: Any = None, **options: Any
    ) -> "ReportDisplay":
        """The same with `skpacbayes.prediction_report`."""
        return cls(prediction_report(y_true, y_pred, **options)).plot(ax)

    def _height(self) -> float:
        return 1.6 + 0.27 * len(self.report)

    def _draw(self, ax: Any) -> None:
        metrics = list(dict.fromkeys(line.metric for line in self.report.lines))
        lines = sorted(self.report.lines, key=lambda line: metrics.index(line.metric))
        marks: dict[str, Any] = {}
        for row, line in enumerate(lines):
            if metrics.index(line.metric) % 2:
                ax.axhspan(row - 0.5, row + 0.5, color="0.95", lw=0)
            marks |= _draw_line(ax, row, line)
        label_axis(ax.yaxis, [line.subgroup or line.title for line in lines])
        for label, line in zip(ax.get_yticklabels(), lines, strict=True):
            label.set_fontweight("normal" if line.subgroup else "bold")
        label_axis(
            ax.secondary_yaxis("right").yaxis, [line.note or line.guarantee for line in lines]
        )
        ax.set(xlim=(-0.02, 1.02), ylim=(len(lines) - 0.5, -0.5))
        is_scaled = any(line.certificate.max_loss != 1 for line in lines)
        ax.set_xlabel("value, as a part of the largest possible" if is_scaled else "value")
        title = f"All guarantees hold together, with {confidence(self.report.delta)} confidence"
        ax.set_title(title, fontsize="medium", pad=28)
        ax.legend(
            marks.values(),
            marks,
            loc="lower center",
            bbox_to_anchor=(0.5, 1),
            ncols=3,
            frameon=False,
        )


def _draw_line(ax: Any, row: int, line: Line) -> dict[str, Any]:
    certificate, marks = line.certificate, {}
    size, estimate = certificate.max_loss, certificate.estimate
    if estimate is not None:
        (marks["observed"],) = ax.plot(estimate / size, row, "o", color="C0", ms=5, zorder=3)
    if not line.note:
        bound = certificate.value / size
        ax.hlines(row, bound, bound if estimate is None else estimate / size, color="C1")
        (marks["guaranteed"],) = ax.plot(bound, row, "D", color="C1", ms=5)
    if line.baseline is not None:
        (marks["baseline"],) = ax.plot(line.baseline / size, row, "x", color="0.5", ms=5)
    return marks
