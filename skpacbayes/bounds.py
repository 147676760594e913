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

from ._theory.moments import Moments as Moments
from ._theory.numerics.kl import kl_lower as kl_lower
from ._theory.numerics.kl import kl_upper as kl_upper
from ._theory.numerics.xi import xi as xi
from ._theory.theorems import Slopes as Slopes
from ._theory.theorems import VoteBound as VoteBound
from ._theory.theorems.aligned import aligned as aligned
from ._theory.theorems.alquier import alquier as alquier
from ._theory.theorems.betting import betting as betting
from ._theory.theorems.binomial_tail import binomial_tail as binomial_tail
from ._theory.theorems.c_bound import c_bound as c_bound
from ._theory.theorems.c_bound_joint import c_bound_joint as c_bound_joint
from ._theory.theorems.catoni import catoni as catoni
from ._theory.theorems.catoni_mixture import catoni_mixture as catoni_mixture
from ._theory.theorems.coalition import coalition as coalition
from ._theory.theorems.domain_adaptation import domain_adaptation as domain_adaptation
from ._theory.theorems.factor2 import factor2 as factor2
from ._theory.theorems.gaffke import gaffke as gaffke
from ._theory.theorems.general import general as general
from ._theory.theorems.lever import lever as lever
from ._theory.theorems.mcallester import mcallester as mcallester
from ._theory.theorems.seeger import seeger as seeger
from ._theory.theorems.tandem import tandem as tandem
from ._theory.theorems.transductive import transductive as transductive
from ._theory.theorems.transductive import transductive_moment as transductive_moment

__all__ = [name for name in dir() if not name.startswith("_")]
