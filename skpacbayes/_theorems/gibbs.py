"""Bounds on the risk of the Gibbs classifier.

Each inequality is a function of the empirical risk, the complexity KL + ln(1/δ) and n. The
public functions check their arguments and call it.
"""

from collections.abc import Callable

import numpy as np
from numpy.typing import ArrayLike

from .._numerics.domains import SLACK, Numbers, gibbs_arguments, option, positive, round_up
from .._numerics.kl import kl_lower, kl_upper
from .._numerics.mixture import solve_mixture
from .._numerics.xi import kl_radius


def _seeger(risk: Numbers, complexity: Numbers, n: Numbers, constant: str = "xi") -> Numbers:
    return kl_upper(risk, kl_radius(complexity, n, constant))


def _mcallester(risk: Numbers, complexity: Numbers, n: Numbers, constant: str = "xi") -> Numbers:
    return round_up(risk + np.sqrt(kl_radius(complexity, n, constant) / 2))


def _catoni(risk: Numbers, complexity: Numbers, n: Numbers, C: Numbers) -> Numbers:
    return round_up(np.expm1(-C * risk - complexity / n) / np.expm1(-C))


def _catoni_linear(risk: Numbers, complexity: Numbers, n: Numbers, C: Numbers) -> Numbers:
    return round_up((C * risk + complexity / n) / -np.expm1(-C))


def _catoni_lambda(risk: Numbers, complexity: Numbers, n: Numbers, C: Numbers) -> Numbers:
    if np.any(C >= 2):
        raise ValueError(f"C must be below 2 in the λ form, which needs λ = 1/C > 1/2; got {C}.")
    return round_up((risk + complexity / (C * n)) / (1 - C / 2))


def _catoni_mixture(risk: Numbers, complexity: Numbers, n: Numbers) -> Numbers:
    return solve_mixture(risk, complexity, n).value


def _alquier(risk: Numbers, complexity: Numbers, n: Numbers, lam: Numbers) -> Numbers:
    return round_up(risk + complexity / lam + lam / (8 * n))


INEQUALITIES: dict[str, Callable[..., Numbers]] = {
    "seeger": _seeger,
    "mcallester": _mcallester,
    "catoni": _catoni,
    "catoni_linear": _catoni_linear,
    "catoni_lambda": _catoni_lambda,
    "catoni_mixture": _catoni_mixture,
    "alquier": _alquier,
}
_CATONI_FORMS = {"exact": _catoni, "linear": _catoni_linear, "lambda": _catoni_lambda}
_SIDES = ("upper", "lower")


def mirrored(upper: Callable[..., Numbers], risk: Numbers, *rest: Numbers) -> Numbers:
    """The lower bound on a mean: one minus the upper bound on its complement."""
    return np.maximum(1 - upper(1 - risk, *rest) - SLACK, 0.0)


def seeger(
    risk: ArrayLike,
    *,
    kl: ArrayLike,
    n: ArrayLike,
    delta: ArrayLike = 0.05,
    constant: str = "xi",
    side: str = "upper",
) -> Numbers:
    """kl⁺(risk, (KL + ln(ξ(n)/δ))/n), after Langford, Seeger and Maurer.

    Parameters
    ----------
    risk, kl, n, delta : array-like
        See `skpacbayes.bounds`.
    constant : {"xi", "2sqrt(n)", "n+1"}, default="xi"
        ξ(n), or one of the looser constants that textbooks use.
    side : {"upper", "lower"}, default="upper"
        Both sides hold together at the same δ.

    Examples
    --------
    >>> print(f"{seeger(0.1, kl=2, n=1000):.4f}")
    0.1441
    """
    risk, complexity, n = gibbs_arguments(risk, kl, n, delta)
    if option("side", side, _SIDES) == "lower":
        return kl_lower(risk, kl_radius(complexity, n, constant))
    return _seeger(risk, complexity, n, constant)


def mcallester(
    risk: ArrayLike,
    *,
    kl: ArrayLike,
    n: ArrayLike,
    delta: ArrayLike = 0.05,
    constant: str = "xi",
    side: str = "upper",
) -> Numbers:
    """risk + √((KL + ln(ξ(n)/δ))/(2n)). Arguments are as in `seeger`."""
    arguments = gibbs_arguments(risk, kl, n, delta)
    if option("side", side, _SIDES) == "lower":
        return mirrored(_mcallester, *arguments, constant)
    return _mcallester(*arguments, constant)


def catoni(
    risk: ArrayLike,
    *,
    kl: ArrayLike,
    n: ArrayLike,
    delta: ArrayLike = 0.05,
    C: ArrayLike,
    form: str = "exact",
) -> Numbers:
    """(1 − exp(−C·risk − (KL + ln(1/δ))/n)) / (1 − e^(−C)).

    Parameters
    ----------
    risk, kl, n, delta : array-like
        See `skpacbayes.bounds`.
    C : array-like
        Positive, and fixed without the bound rows.
    form : {"exact", "linear", "lambda"}, default="exact"
        "linear" is (C·risk + (KL + ln(1/δ))/n) / (1 − e^(−C)). "lambda" is
        (risk + λ(KL + ln(1/δ))/n) / (1 − 1/(2λ)) with λ = 1/C, and needs C < 2.
    """
    inequality = _CATONI_FORMS[option("form", form, _CATONI_FORMS)]
    return inequality(*gibbs_arguments(risk, kl, n, delta), positive("C", C))


def catoni_mixture(
    risk: ArrayLike, *, kl: ArrayLike, n: ArrayLike, delta: ArrayLike = 0.05
) -> Numbers:
    """Catoni's bound with its moment averaged over a fixed grid of C.

    Like `seeger` it has no constant to choose, and in place of ln ξ(n) it pays about two nats,
    or more if KL is large. It is one-sided.
    """
    return _catoni_mixture(*gibbs_arguments(risk, kl, n, delta))


def alquier(
    risk: ArrayLike, *, kl: ArrayLike, n: ArrayLike, delta: ArrayLike = 0.05, lam: ArrayLike
) -> Numbers:
    """risk + (KL + ln(1/δ) + λ²/(8n))/λ, for a positive `lam` fixed without the bound rows."""
    return _alquier(*gibbs_arguments(risk, kl, n, delta), positive("lam", lam))


def aligned(risk: ArrayLike, *, n: ArrayLike, delta: ArrayLike = 0.05) -> Numbers:
    """The Gibbs bound of a posterior aligned on its prior: `seeger` with no KL term."""
    return seeger(risk, kl=0, n=n, delta=delta)
