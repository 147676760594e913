"""scikit-learn estimators that come with a PAC-Bayes certificate of their error."""

from . import _moved, bounds, exceptions, inspection, metrics, model_selection, pipeline, voters
from ._certificate import Certificate
from ._comparison.compare import compare
from ._comparison.result import Comparison
from ._estimators.aligned import AlignedVoteClassifier
from ._estimators.boost import PBGreedyBoost
from ._estimators.domain_adapted import DomainAdaptedSVC
from ._estimators.gibbs import GibbsClassifier
from ._estimators.ridge import PACBayesRidge
from ._estimators.selective import SelectiveClassifier
from ._estimators.set_covering import SetCoveringMachine
from ._estimators.svc import CatoniSVC
from ._estimators.threshold import CertifiedThresholdClassifier
from ._estimators.vote import MajorityVoteClassifier
from ._monitoring.monitor import RiskMonitor
from ._posthoc.batch import certify_batch
from ._posthoc.forest import certify_forest
from ._posthoc.holdout import certify, certify_predictions
from ._posthoc.loss_table import certify_losses
from ._posthoc.planning import rows_needed
from ._posthoc.refit import certify_refit
from ._report.making import certification_report, prediction_report
from ._report.report import Report
from .bounds import VoteBound
from .exceptions import LeakageWarning, VacuousBoundWarning
from .model_selection import BoundSearchCV

__version__ = "0.1.0"

__all__ = [
    "AlignedVoteClassifier",
    "BoundSearchCV",
    "CatoniSVC",
    "Certificate",
    "CertifiedThresholdClassifier",
    "Comparison",
    "DomainAdaptedSVC",
    "GibbsClassifier",
    "LeakageWarning",
    "MajorityVoteClassifier",
    "PACBayesRidge",
    "PBGreedyBoost",
    "Report",
    "RiskMonitor",
    "SelectiveClassifier",
    "SetCoveringMachine",
    "VacuousBoundWarning",
    "VoteBound",
    "bounds",
    "certification_report",
    "certify",
    "certify_batch",
    "certify_forest",
    "certify_losses",
    "certify_predictions",
    "certify_refit",
    "compare",
    "exceptions",
    "inspection",
    "metrics",
    "model_selection",
    "pipeline",
    "prediction_report",
    "rows_needed",
    "voters",
]

_moved.keep_old_names()
