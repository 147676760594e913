"""Catoni's bound for a fixed constant C, in its three forms."""

import numpy as np
from numpy.typing import ArrayLike

from skpacbayes._data.domains import Numbers, gibbs_arguments, option, positive, round_up
from ._inequality import Inequality
from ._inputs import KL, RISK, Input, N


class Catoni(Inequality):
    name = "catoni"
    wording = "Catoni's PAC-Bayes bound."
    inputs = (RISK, KL, N, Input("C", positive, "the weight of the risk against the KL term"))
    constant = "C"

    def bound(self, nats: Numbers, risk: Numbers, kl: Numbers, n: Numbers, C: Numbers) -> Numbers:
        return round_up(np.expm1(-C * risk - (kl + nats) / n) / np.expm1(-C))


class CatoniLinear(Catoni):
    name = "catoni_linear"
    wording = "The linear form of Catoni's PAC-Bayes bound."

    def bound(self, nats: Numbers, risk: Numbers, kl: Numbers, n: Numbers, C: Numbers) -> Numbers:
        return round_up((C * risk + (kl + nats) / n) / -np.expm1(-C))


class CatoniLambda(Catoni):
    name = "catoni_lambda"
    wording = "The lambda form of Catoni's PAC-Bayes bound."

    def bound(self, nats: Numbers, risk: Numbers, kl: Numbers, n: Numbers, C: Numbers) -> Numbers:
        if np.any(C >= 2):
            raise ValueError(
                f"C must be below 2 in the λ form, which needs λ = 1/C > 1/2; got {C}."
            )
        return round_up((risk + (kl + nats) / (C * n)) / (1 - C / 2))


_FORMS = {"exact": Catoni(), "linear": CatoniLinear(), "lambda": CatoniLambda()}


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
    theorem = _FORMS[option("form", form, _FORMS)]
    return theorem.bound(*gibbs_arguments(risk, kl, n, delta), positive("C", C))
