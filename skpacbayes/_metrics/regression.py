"""The metrics of a regressor: its clipped error, and the coverage of its intervals."""

from functools import partial

import numpy as np

from skpacbayes._certificate import Quantity
from skpacbayes._certificate.facts import clipped_error
from skpacbayes._data.parameters import check_number
from skpacbayes._data.tables import Array
from .answers import Answers, score_table
from .base import Column, Columns, Labelling, register
from .graded import LossMetric

WIDTHS = Column("sizes", "widths")


class ClippedError(LossMetric):
    """The mean of min(|residual|, clip), or for the "squared" `loss` of its square."""

    needs_classes = False

    def __init__(self, loss: str, clip: float, outputs: int = 1) -> None:
        self.name, self.loss, self.outputs = f"{loss}_error", loss, outputs
        self.clip = check_number("clip", clip)
        if not 0 < self.clip * (self.clip if loss == "squared" else 1) < np.inf:
            raise ValueError(f"A {loss} error of {clip:.3g} is beyond floating point. Rescale y.")

    def __repr__(self) -> str:
        return f"{self.loss.title()}Error({self.clip:g})"

    def quantity(self, labelling: Labelling) -> Quantity:
        return clipped_error(self.loss, self.clip, self.outputs)

    def columns(self, y: Array, answers: Answers, labelling: Labelling) -> Columns:
        def clipped() -> Array:
            return rows_clipped(*_true_and_predicted(y, answers), self.clip) * 1.0

        return super().columns(y, answers, labelling) | {clipped_key(self.name): clipped}

    def losses(self, y: Array, answers: Answers, labelling: Labelling) -> Array:
        true, predicted = _true_and_predicted(y, answers)
        with np.errstate(over="ignore", invalid="ignore"):  # fmin takes ∞ − ∞ for the worst
            parts = np.fmin(np.abs(true - predicted) / self.clip, 1.0)
        return np.mean(parts ** (2 if self.loss == "squared" else 1), axis=1)


class AbsoluteError(ClippedError):
    """The mean of ``min(abs(y − prediction), clip)``, in y's units, as a `metric`.

    Parameters
    ----------
    clip : float
        The largest residual that counts in full. Fix it without the rows that are scored. No bound
        on the unclipped error is possible, and a smaller clip gives a tighter one.

    Examples
    --------
    >>> from skpacbayes import certify_predictions
    >>> y_true, y_pred = [1.5, 4.0] * 200, [1.0, 2.5] * 200
    >>> certify_predictions(y_true, y_pred, metric=AbsoluteError(10)).value < 1.1
    True
    """

    def __init__(self, clip: float) -> None:
        super().__init__("absolute", clip)


class SquaredError(ClippedError):
    """The mean of ``min(abs(y − prediction), clip)²``, in the square of y's units, as a `metric`.

    Parameters
    ----------
    clip : float
        As in `AbsoluteError`: it is in y's own units.
    """

    def __init__(self, clip: float) -> None:
        super().__init__("squared", clip)


class Coverage(LossMetric):
    """How often the truth lies in a model's interval, ends included."""

    name, is_gain, needs_classes, reads_intervals = "coverage", True, False, True

    def quantity(self, labelling: Labelling) -> Quantity:
        return COVERAGE

    def columns(self, y: Array, answers: Answers, labelling: Labelling) -> Columns:
        return super().columns(y, answers, labelling) | {WIDTHS: partial(_widths, answers)}

    def losses(self, y: Array, answers: Answers, labelling: Labelling) -> Array:
        true, ends = score_table(y, "y"), answers.intervals
        if true.shape != (len(ends), 1):
            raise ValueError(f"y has shape {true.shape}, and there are {len(ends)} intervals.")
        return ((ends[:, 0] <= true[:, 0]) & (true[:, 0] <= ends[:, 1])) * 1.0


COVERAGE = Quantity("coverage", "coverage of the intervals")
register(Coverage())


def clipped_key(metric: str) -> Column:
    """The column that is 1 where a residual reaches that metric's clip."""
    return Column("sizes", ("clipped", metric))


def rows_clipped(true: Array, predicted: Array, clip: float) -> Array:
    """Whether any of each row's residuals reaches the clip. Both have shape (n_rows, n_outputs)."""
    with np.errstate(over="ignore", invalid="ignore"):
        return ~np.all(np.abs(true - predicted) < clip, axis=1)


def _true_and_predicted(y: Array, answers: Answers) -> tuple[Array, Array]:
    true, predicted = score_table(y, "y"), score_table(answers.predictions, "The predictions")
    if true.shape != predicted.shape:
        raise ValueError(f"y has shape {true.shape}, and the predictions {predicted.shape}.")
    return true, predicted


def _widths(answers: Answers) -> Array:
    with np.errstate(invalid="ignore", over="ignore"):
        return np.nan_to_num(np.diff(answers.intervals)[:, 0], nan=0, posinf=np.inf).clip(0)
