"""The bound for a Boltzmann prior, which favours the voters whose true risk is low."""

from typing import Any

from numpy.typing import ArrayLike

from skpacbayes._data.domains import Numbers, confidence_nats, non_negative, rate, size
from ._inequality import Inequality
from ._inputs import RISK, Input, N
from ._theorem import Claim
from ._unknown_prior import boltzmann_kl
from .seeger import Seeger


class Lever(Inequality):
    name = "lever"
    wording = "The bound of Lever et al. for a Boltzmann prior."
    inputs = (
        RISK,
        Input("inverse_temperature", non_negative, "how strongly good voters are favoured"),
        N,
    )
    fits_any_posterior = False

    def bound(
        self, nats: Numbers, risk: Numbers, inverse_temperature: Numbers, n: Numbers
    ) -> Numbers:
        return Seeger().bound(nats, risk, boltzmann_kl(inverse_temperature, n, nats), n)


def boltzmann_kl_term(claim: Claim) -> dict[str, Any]:
    """What other theorems take in place of `kl`, for the posterior of this claim of `Lever`."""
    scale, n = claim.inputs["inverse_temperature"], claim.inputs["n"]
    return {"prior": "boltzmann", "prior_scale": scale, "prior_n": n}


def lever(
    risk: ArrayLike, *, inverse_temperature: ArrayLike, n: ArrayLike, delta: ArrayLike = 0.05
) -> Numbers:
    """The Gibbs bound of Q ∝ P₀ exp(−γ R̂) against the prior P ∝ P₀ exp(−γ R), after Lever et al.

    It is `seeger` with KL ≤ γ √(2 ln(ξ(n)/δ)/n) + γ²/(2n), and holds for that posterior only.
    The `inverse_temperature` γ is fixed without the bound rows.
    """
    temperature = non_negative("inverse_temperature", inverse_temperature)
    return Lever().bound(confidence_nats(delta), rate("risk", risk), temperature, size("n", n))
