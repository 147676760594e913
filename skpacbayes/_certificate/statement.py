"""Turning a claim into a certificate."""

from collections.abc import Callable, Sequence
from numbers import Real
from typing import Any, NamedTuple

from skpacbayes._data.labels import rows_by_code
from skpacbayes._data.tables import Array
from skpacbayes._data.warn import warn
from skpacbayes._theory.shares import Share, one_of
from skpacbayes._theory.theorems import Claim
from skpacbayes._theory.theorems._parts import lacks_rows
from skpacbayes.exceptions import VacuousBoundWarning
from .certificate import Certificate
from .quantity import ERROR_RATE, Quantity


class Statement(NamedTuple):
    """Everything on a certificate but the mathematics."""

    predictor: str
    delta: float
    assumptions: tuple[str, ...]
    quantity: Quantity = ERROR_RATE

    def issue(self, claim: Claim) -> Certificate:
        quantity = self.quantity
        return Certificate(
            value=quantity.in_own_units(claim.value(self.delta)),
            delta=self.delta,
            predictor=self.predictor,
            quantity=quantity.text,
            theorem=claim.theorem,
            inputs=claim.inputs,
            ledger=claim.ledger,
            assumptions=self.assumptions,
            max_loss=quantity.max_loss,
            side=quantity.side,
            estimate=None if claim.estimate is None else quantity.in_own_units(claim.estimate),
        )

    def report(self, claim: Claim, remedy: str) -> Certificate:
        """Issue the certificate that the user asked for, and say so if it is of no use."""
        certificate = self.issue(claim)
        if certificate._has_groups:
            remedy += " Only rows of further groups count."
        if certificate.is_vacuous:
            warn(
                f"The bound on the {certificate.quantity} is vacuous ({certificate.value:g}): "
                f"{_cause(claim)}. {remedy}",
                VacuousBoundWarning,
            )
        elif lacks_rows(claim):
            warn(
                f"A class has no rows behind the {certificate.quantity}, so its part counts as the "
                f"worst possible. {remedy}",
                VacuousBoundWarning,
            )
        return certificate

    def report_by_class(
        self,
        classes: Array,
        codes: Array,
        claim_on: Callable[[Array, Share], Claim],
        *,
        grouped: bool,
        only: Sequence[int] | None = None,
    ) -> dict[Any, Certificate]:
        """Certificates that hold together, for the labels of `classes` or `only` some positions.

        `codes` is each scored row's position in `classes`. `claim_on` takes the positions of some
        rows and a share of δ, and returns the claim about them that pays the share.
        """
        only = range(len(classes)) if only is None else only
        share, certificates = one_of(len(only), "classes"), {}
        labels, positions = classes.tolist(), rows_by_code(codes, len(classes))
        # Not the rate over all rows of the class: a group with one such row weighs as much as any.
        averaging = " (averaged over the groups that have that class)" if grouped else ""
        for label, rows in ((labels[code], positions[code]) for code in only):
            own = self._replace(quantity=self.quantity.over(f"on class {label!r}{averaging}"))
            claim = claim_on(rows, share)
            certificates[label] = own.report(claim, "More rows of that class would help.")
        return certificates


def warn_if_pooled_breaks(certificate: Certificate, loss: float | None) -> None:
    """With groups: `loss` is the bounded number in [0, 1] if every row weighs the same."""
    figure = None if loss is None else certificate._quantity.in_own_units(loss)
    sign = 1 if certificate.side == "upper" else -1
    if figure is not None and sign * (figure - certificate.value) > 1e-9 * certificate.max_loss:
        warn(
            f"The {certificate.quantity} is certified to be at {'most' if sign > 0 else 'least'} "
            f"{certificate.value:.3g}, but scikit-learn would give {figure:.3g} on these rows. The "
            "certificate weighs every group the same, so each row by 1 over its group's size, "
            "where scikit-learn weighs every row the same. For that figure, pass each row's group "
            "size as sample_weight to certify(), with max_weight.",
            topic="weighing of groups",
        )


def _cause(claim: Claim) -> str:
    if not claim.inputs:
        return "there are no rows to score it on, or no theorem applies"
    numbers = ", ".join(
        f"{name} = {value:.3g}" if isinstance(value, float) else f"{name} = {value}"
        for name, value in claim.inputs.items()
        if isinstance(value, Real)
    )
    return f"{claim.theorem} proves nothing from {numbers}"


def sampling_assumptions(*, grouped: bool) -> tuple[str, ...]:
    unit = "groups" if grouped else "rows"
    sampling = f"The {unit} are independent draws from the distribution that future {unit} follow."
    if grouped:
        sampling += " The bound is for a random row of a new group, and n counts groups."
    return (
        sampling,
        "Nothing else was fitted or chosen by looking at these rows: no preprocessing, setting "
        "or seed, beyond the choices that the bound pays for.",
    )
