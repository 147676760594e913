"""Fitted state that earlier releases pickled, in today's form."""

from dataclasses import replace
from types import SimpleNamespace
from typing import Any

import numpy as np

from skpacbayes._estimators.covering.machine import Rules
from skpacbayes._guards.reproduction import Counted, settings_hash
from skpacbayes._theory.shares import Budget
from skpacbayes._theory.solution import Solution
from skpacbayes._theory.theorems import Choice

GROUPS_OBSTACLE = "it was fitted with groups, and the theorem draws rows"


def upgraded(state: dict[str, Any]) -> dict[str, Any]:
    if "certificate_" not in state or "_counted_" in state:
        return state
    state = dict(_with_solution(state))
    state["_counted_"] = Counted(None, settings_hash(SimpleNamespace(**state)))
    if state.get("_positive_") == 0:  # its decision_function had the other sign
        leaders, leads = state["_profile_"]
        state["_profile_"] = np.array([np.sort(1 - leaders), leads])
    if "_machine_" in state:  # its rules were printed to six digits
        names = list(state.get("feature_names_in_", ()))
        state["rules_"] = Rules.of(state["_machine_"], names, state["classes_"])
    return state


def _with_solution(state: dict[str, Any]) -> dict[str, Any]:
    """Release 0.1 kept what `certify_batch` needs in loose attributes, and had no `Solution`."""
    if "_solution_" in state:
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
