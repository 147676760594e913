"""scikit-learn estimators that come with a PAC-Bayes certificate of their error."""

from . import _moved, bounds, exceptions, inspection, metrics, model_selection, pipeline, voters
from ._certificate import Certificate
from ._comparison.compare import compare
from ._comparison.result import Comparison
from ._estimators.aligned import AlignedVoteClassifier
from ._estimators.boost import PBGreedyBoost
from ._estimators.gibbs import GibbsClassifier
from ._estimators.ridge import PACBayesRidge
from ._estimators.set_covering import SetCoveringMachine
from ._estimators.svc import CatoniSVC
from ._estimators.vote import MajorityVoteClassifier
from ._posthoc.batch import certify_batch
from ._posthoc.forest import certify_forest
from ._posthoc.holdout import certify
from ._posthoc.loss_table import certify_losses
from .bounds import VoteBound
from .exceptions import LeakageWarning, VacuousBoundWarning
from .model_selection import BoundSearchCV

__version__ = "0.1.0"

__all__ = [
    "AlignedVoteClassifier",
    "BoundSearchCV",
    "CatoniSVC",
    "Certificate",
    "Comparison",
    "GibbsClassifier",
    "LeakageWarning",
    "MajorityVoteClassifier",
    "PACBayesRidge",
    "PBGreedyBoost",
    "SetCoveringMachine",
    "VacuousBoundWarning",
    "VoteBound",
    "bounds",
    "certify",
    "certify_batch",
    "certify_forest",
    "certify_losses",
    "compare",
    "exceptions",
    "inspection",
    "metrics",
    "model_selection",
    "pipeline",
    "voters",
]

_moved.keep_old_names()
