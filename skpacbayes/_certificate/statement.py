"""Turning a claim into a certificate."""

from typing import NamedTuple

from .._accounting.claim import Claim
from .._warn import warn
from ..exceptions import VacuousBoundWarning
from .certificate import Certificate


class Statement(NamedTuple):
    """Everything on a certificate but the mathematics."""

    predictor: str
    delta: float
    assumptions: tuple[str, ...]
    quantity: str = "error rate"
    max_loss: float = 1.0

    def issue(self, claim: Claim) -> Certificate:
        value = self.max_loss * claim.value(self.delta)
        return Certificate(value=value, **self._asdict(), **claim._asdict())

    def report(self, claim: Claim, remedy: str) -> Certificate:
        """Issue the certificate that the user asked for, and say so if it is of no use."""
        certificate = self.issue(claim)
        if certificate.is_vacuous:
            warn(
                f"The bound on the {self.quantity} is vacuous ({certificate.value:g}): "
                f"{_cause(claim)}. {remedy}",
                VacuousBoundWarning,
            )
        return certificate


def _cause(claim: Claim) -> str:
    if not claim.inputs:
        return "no theorem applies, or no row is left to score the model on"
    measured = ", ".join(
        f"{name} = {claim.inputs[name]:.3g}"
        for name in ("errors", "risk", "joint_error", "disagreement", "kl")
        if name in claim.inputs
    )
    return f"{claim.theorem} proves nothing from n = {claim.inputs['n']} with {measured}"


def sampling_assumptions(*, grouped: bool) -> tuple[str, ...]:
    unit = "groups" if grouped else "rows"
    sampling = f"The {unit} are independent draws from the distribution that future {unit} follow."
    if grouped:
        sampling += " The bound is for a random row of a new group, and n counts groups."
    return (
        sampling,
        "Nothing else was fitted or chosen by looking at these rows: no preprocessing, setting "
        "or seed, unless the ledger pays for it.",
    )
