"""A monitor's stream."""

from copy import copy
from typing import Any

import numpy as np

from skpacbayes._evaluation.monitoring.monitor import RiskMonitor, stream_of
from ._display import Display


class MonitorDisplay(Display):
    """The error rate as the rows arrived, the level that it must stay below, and any alarm.

    The alarm weighs recent rows, so it can come while the rate over all rows is still below the
    level. A monitor keeps up to 64 marks of its past, which the steps show.

    Parameters
    ----------
    monitor : RiskMonitor
        The monitor to draw, as it is now.

    Attributes
    ----------
    ax_, figure_
        Where it was drawn.
    """

    def __init__(self, monitor: RiskMonitor) -> None:
        self.monitor = copy(monitor)

    @classmethod
    def from_monitor(cls, monitor: RiskMonitor, *, ax: Any = None) -> "MonitorDisplay":
        """Plot a monitor."""
        return cls(monitor).plot(ax)

    def _draw(self, ax: Any) -> None:
        monitor, stream = self.monitor, stream_of(self.monitor)
        if not stream.steps:
            raise ValueError("The monitor has nothing to show yet. Give it rows with update.")
        # A last stretch of a few rows would show a wild rate, so it joins the one before.
        count = max(stream.steps // stream.stride - 1, 0)
        edges = np.append(stream.stride * np.arange(count + 1), stream.steps)
        totals = np.array([0, *stream.marks[:count], stream.total])
        rates = np.diff(totals) / np.diff(edges)
        ax.stairs(rates, edges, color="C0", alpha=0.3, fill=True, label="in each stretch")
        ax.plot(edges[1:], totals[1:] / edges[1:], color="C0", label="over all rows so far")
        ax.axhline(monitor.level, color="0.3", ls="--", label=f"level {monitor.level:.3g}")
        if stream.alarm_step:
            ax.axvline(stream.alarm_step, color="C3", label=f"alarm at row {monitor.alarm_at_:,}")
        is_every_row = stream.steps == monitor.n_rows_
        ax.set(xlim=(0, stream.steps), ylim=(0, 1.1 * max(rates.max(), monitor.level)))
        ax.set_xlabel("rows" if is_every_row else "monitored rows or groups")
        ax.set_ylabel(
            "error rate" if monitor.label is None else f"error rate on class {monitor.label!r}",
            parse_math=False,
        )
        ax.legend(loc="lower left", bbox_to_anchor=(0, 1), ncols=4, frameon=False, fontsize="small")
