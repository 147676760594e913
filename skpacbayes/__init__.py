"""scikit-learn estimators that come with a PAC-Bayes certificate of their error."""

from ._certificate import Certificate
from ._estimators.aligned import AlignedVoteClassifier
from ._estimators.gibbs import GibbsClassifier
from ._estimators.vote import MajorityVoteClassifier

__version__ = "0.1.0"
