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

from .._numerics.general_moment import general
from .._numerics.joint_dual import c_bound_joint
from .._numerics.kl import kl_lower, kl_upper
from .._numerics.tails import binomial_tail
from .._numerics.transduction import transductive, transductive_moment
from .._numerics.xi import xi
from .._theorems.gibbs import aligned, alquier, catoni, catoni_mixture, mcallester, seeger
from .._theorems.localised import lever
from .._theorems.vote import c_bound, factor2, tandem

__all__ = [
    "aligned",
    "alquier",
    "binomial_tail",
    "c_bound",
    "c_bound_joint",
    "catoni",
    "catoni_mixture",
    "factor2",
    "general",
    "kl_lower",
    "kl_upper",
    "lever",
    "mcallester",
    "seeger",
    "tandem",
    "transductive",
    "transductive_moment",
    "xi",
]
