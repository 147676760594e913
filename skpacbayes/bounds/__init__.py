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

from ._general import general
from ._gibbs import aligned, alquier, catoni, catoni_mixture, mcallester, seeger
from ._joint import c_bound_joint
from ._kl import kl_lower, kl_upper
from ._localised import lever
from ._occam import binomial_tail
from ._transductive import transductive, transductive_moment
from ._vote import c_bound, factor2, tandem
from ._xi import xi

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
