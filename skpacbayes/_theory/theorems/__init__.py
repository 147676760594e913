"""The theorems that a certificate can name, one to a file, and claims made with them.

Files whose names start with an underscore hold what the theorems share. Every other file is
imported here, which enters its theorem in `THEOREMS`.
"""

from importlib import import_module
from pkgutil import iter_modules

from ._choice import Choice
from ._test_set import Weighing, fixed_predictor_claim, forecast_claim
from ._theorem import THEOREMS, TRIVIAL, Claim, best_of
from ._vote_bound import Slopes, VoteBound, vote_bounds, vote_claims

__all__ = [
    "THEOREMS",
    "TRIVIAL",
    "Choice",
    "Claim",
    "Slopes",
    "VoteBound",
    "Weighing",
    "best_of",
    "fixed_predictor_claim",
    "forecast_claim",
    "vote_bounds",
    "vote_claims",
]

for _module in iter_modules(__path__):
    import_module(f"{__name__}.{_module.name}")
