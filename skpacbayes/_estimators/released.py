"""Fitted state that earlier releases pickled, in today's form."""

from dataclasses import replace
from typing import Any

from .._shares import Budget
from .._solvers.solution import Solution
from .._theorems import Choice

GROUPS_OBSTACLE = "it was fitted with groups, and the theorem draws rows"


def upgraded(state: dict[str, Any]) -> dict[str, Any]:
    """Release 0.1 kept what `certify_batch` needs in loose attributes, and had no `Solution`."""
    if "certificate_" not in state or "_solution_" in state:
        return state
    state, obstacle = dict(state), None
    if state.pop("_grouped_"):
        obstacle = GROUPS_OBSTACLE
    elif state.pop("_out_of_bag_", False):
        obstacle = "its voters were trained on the bound rows"
    elif state["prior_"] is None:
        obstacle = "its prior is defined by a distribution, not by a fixed set of rows"
    choice = Choice("auto", Budget(**state.pop("_shares_", {})), state["certificate_"].delta)
    state["_solution_"] = Solution(choice=choice, batch_obstacle=obstacle)
    if (errors := state.pop("_errors_", None)) is not None and obstacle is None:
        error_rate = errors / int((~state["prior_rows_"]).sum())
        state["certificates_"] = {
            name: certificate if name == "gibbs" else replace(certificate, estimate=error_rate)
            for name, certificate in state["certificates_"].items()
        }
    return state
