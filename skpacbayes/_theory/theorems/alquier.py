"""Alquier's bound, which is linear in the risk and in the KL term."""

from numpy.typing import ArrayLike

from skpacbayes._data.domains import Numbers, gibbs_arguments, positive, round_up
from ._inequality import Inequality
from ._inputs import KL, RISK, Input, N


class Alquier(Inequality):
    name = "alquier"
    wording = "Alquier's PAC-Bayes bound."
    inputs = (RISK, KL, N, Input("lam", positive, "the weight of the risk against the KL term"))
    constant = "lam"

    def bound(self, nats: Numbers, risk: Numbers, kl: Numbers, n: Numbers, lam: Numbers) -> Numbers:
        return round_up(risk + (kl + nats) / lam + lam / (8 * n))


def alquier(
    risk: ArrayLike, *, kl: ArrayLike, n: ArrayLike, delta: ArrayLike = 0.05, lam: ArrayLike
) -> Numbers:
    """risk + (KL + ln(1/δ) + λ²/(8n))/λ, for a positive `lam` fixed without the bound rows."""
    return Alquier().bound(*gibbs_arguments(risk, kl, n, delta), positive("lam", lam))
