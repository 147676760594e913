"""The bounds as plain functions of numbers.

Empirical values are positional and the rest are keywords. Arguments broadcast, results are
rounded outward, and a vacuous bound is 1. The names mean the same everywhere:

``risk``, ``joint_error``, ``disagreement``
    Means over the bound rows, in [0, 1].
``kl``
    The divergence KL(Q‖P) of the posterior from the prior, in nats. It may be infinite.
``n``
    The number of bound rows.
``delta``
    The probability, over the draw of those rows, with which the bound may fail.
"""

from ._numerics.kl import kl_lower as kl_lower
from ._numerics.kl import kl_upper as kl_upper
from ._numerics.xi import xi as xi
from ._statistics.moments import Moments as Moments
from ._theorems import Slopes as Slopes
from ._theorems import VoteBound as VoteBound
from ._theorems.aligned import aligned as aligned
from ._theorems.alquier import alquier as alquier
from ._theorems.betting import betting as betting
from ._theorems.binomial_tail import binomial_tail as binomial_tail
from ._theorems.c_bound import c_bound as c_bound
from ._theorems.c_bound_joint import c_bound_joint as c_bound_joint
from ._theorems.catoni import catoni as catoni
from ._theorems.catoni_mixture import catoni_mixture as catoni_mixture
from ._theorems.coalition import coalition as coalition
from ._theorems.domain_adaptation import domain_adaptation as domain_adaptation
from ._theorems.factor2 import factor2 as factor2
from ._theorems.general import general as general
from ._theorems.lever import lever as lever
from ._theorems.mcallester import mcallester as mcallester
from ._theorems.seeger import seeger as seeger
from ._theorems.tandem import tandem as tandem
from ._theorems.transductive import transductive as transductive
from ._theorems.transductive import transductive_moment as transductive_moment

__all__ = [name for name in dir() if not name.startswith("_")]
