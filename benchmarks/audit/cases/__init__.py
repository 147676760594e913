"""Rows of the audit that bring their own populations.

Each module here has `ROWS`, which maps a method's title to its cases by name, and `TRIALS`. A case
takes a generator and δ, and says whether that trial's promise was broken. A title that starts with
"naive:" is a control, which must fail.
"""

from importlib import import_module
from pkgutil import iter_modules

_MODULES = [import_module(f"{__name__}.{module.name}") for module in iter_modules(__path__)]
CASES = {title: cases for module in _MODULES for title, cases in module.ROWS.items()}
TRIALS = {title: module.TRIALS for module in _MODULES for title in module.ROWS}
