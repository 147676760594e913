"""Hooks that convert what an earlier release stored, so that no package imports `_released`."""

from collections.abc import Callable
from typing import Any

UPGRADES: dict[str, Callable[..., Any]] = {}
"""For each kind of stored thing, the function that gives today's form. `_released` fills it."""
