"""The constant that the kl bounds pay for holding at every risk at once."""

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import gammaincc, gammaln

from skpacbayes._data.domains import SLACK, Numbers, option, size


def xi(n: ArrayLike) -> Numbers:
    """ξ(n) = Σₖ C(n, k) (k/n)ᵏ (1 − k/n)ⁿ⁻ᵏ, rounded up.

    Examples
    --------
    >>> print(f"{xi(2):.4f}")
    2.5000
    """
    n = size("n", n)
    expansion = np.sqrt(np.pi * n / 2) + 2 / 3 + np.sqrt(np.pi / (288 * n))
    # The exact form cancels terms of size n ln n; by 10⁴ the expansion, an upper bound, is closer.
    m = np.minimum(n, 1e4)
    exact = np.exp(m - m * np.log(m) + gammaln(m + 1)) * gammaincc(m + 1, m)
    return np.where(n < 1e4, exact * (1 + SLACK * m * np.log(m + 2)), expansion * (1 + SLACK))[()]


_CONSTANTS = {"xi": xi, "2sqrt(n)": lambda n: 2 * np.sqrt(n), "n+1": lambda n: n + 1}


def kl_radius(complexity: Numbers, n: Numbers, constant: str = "xi") -> Numbers:
    """(complexity + ln ξ(n))/n, or the same with a textbook stand-in for ξ."""
    moment = _CONSTANTS[option("constant", constant, _CONSTANTS)](n)
    return (complexity + np.log(moment)) / n * (1 + SLACK)
