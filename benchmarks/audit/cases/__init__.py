"""Rows of the audit that bring their own populations.

Each module here has `ROWS`, which maps a method's title to its cases by name, and `TRIALS`. A case
takes a generator and δ, and says whether that trial's promise was broken. Where δ plays no part in
a trial, it can instead return (certificate, true value) pairs that must hold together, and then
serves both δ. A title that starts with "naive:" is a control, which must fail.
"""

from importlib import import_module
from pkgutil import iter_modules

_NAMES = [module.name for module in iter_modules(__path__) if module.name[0] != "_"]
_MODULES = [import_module(f"{__name__}.{name}") for name in _NAMES]
CASES = {title: cases for module in _MODULES for title, cases in module.ROWS.items()}
TRIALS = {title: module.TRIALS for module in _MODULES for title in module.ROWS}
