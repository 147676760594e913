"""Transduction: a bound on the errors within one given batch of unlabelled rows."""

from typing import Any

from .._certificate import Certificate, Quantity, Statement
from .._data.tables import Table
from .._estimators.base import Batch, CertifiedClassifier
from .._meta.guard import refuse_if_unsound
from .._meta.nesting import innermost, unwrap
from .._meta.training_rows import was_fitted_on
from .._parameters import check_delta
from .._shares import SMALLEST_THEOREM, batch_budget
from .._theorems import Claim, best_of
from .._theorems._theorem import Theorem
from .._theorems.gaussian_margin import GaussianMargin
from .._theorems.hypergeometric_tail import HypergeometricTail
from .._theorems.transductive import TransductiveCBound, TransductiveGibbs, TransductiveMargin

_ASSUMPTION = (
    "The bound rows are a random part of the bound rows and the batch together, as they are when "
    "all rows are independent draws. The batch was not picked by its features or predictions."
)


def certify_batch(model: Any, X_new: Table, delta: float = 0.05) -> Certificate:
    """Bound how many of these very rows ``model.predict`` gets wrong.

    A model that the prior rows fixed gets the exact hypergeometric tail. Others get the
    transductive PAC-Bayes bound, which says little about a batch much smaller than the bound rows.

    Parameters
    ----------
    model : classifier
        A fitted classifier of skpacbayes, or a pipeline or `BoundSearchCV` around one. Out-of-bag
        voters, groups, and the Boltzmann and expectation priors are not covered.
    X_new : array-like
        New rows, none of them from the training set.
    delta : float, default=0.05
        The probability with which the certificate may fail.

    Returns
    -------
    Certificate
        Its `value` is an error rate, and `max_errors` the same as a count.

    Examples
    --------
    >>> from sklearn.datasets import load_breast_cancer
    >>> from sklearn.model_selection import train_test_split
    >>> from skpacbayes import CatoniSVC
    >>> X, X_new, y, _ = train_test_split(*load_breast_cancer(return_X_y=True), random_state=0)
    >>> certify_batch(CatoniSVC(random_state=0).fit(X, y), X_new).max_errors < 15
    True
    """
    delta = check_delta(delta)
    if not isinstance(innermost(model), CertifiedClassifier):
        raise ValueError(
            f"{type(innermost(model)).__name__} is not a classifier of skpacbayes. "
            "Search with BoundSearchCV, and wrap another classifier as "
            "MajorityVoteClassifier(Prefit([classifier]))."
        )
    refuse_if_unsound(model, X_new)
    if was_fitted_on(model, X_new):
        raise ValueError("X_new holds the model's own training rows. Pass rows that are new to it.")
    estimator, X = unwrap(model, X_new)
    batch, overall = estimator._read_batch(X), estimator.certificate_
    quantity = Quantity(rows="within this batch")
    statement = Statement(
        overall.predictor, delta, (_ASSUMPTION, *overall.assumptions[1:]), quantity
    )
    claim = best_of(_claims(estimator.certificates_, batch), delta)
    return statement.report(claim, "A larger batch would help.")


def _claims(certificates: dict[str, Certificate], batch: Batch) -> list[Claim]:
    """Claims that hold together, each from the numbers and paid choices of a fitted certificate."""
    gibbs, margin = certificates["gibbs"], certificates.get("margin")
    if batch.repeats is not None:
        claim = TransductiveGibbs.claim(**_numbers(gibbs, batch), repeats=batch.repeats)
        return [claim.paying(*gibbs.ledger)]
    if margin is not None and margin.theorem != GaussianMargin.name:
        margin = None
    # The shares depend on the estimator's settings only, never on how its fit came out.
    budget = batch_budget(has_occam=batch.may_be_fixed, has_margin=margin is not None)
    errors = round((certificates["factor2"].estimate or 0) * gibbs.inputs["n"])

    def restated(theorem: type[Theorem], source: Certificate, part: str, **more: float) -> Claim:
        claim = theorem.claim(**_numbers(source, batch), errors=errors, **more)
        return claim.paying(budget.share(part, SMALLEST_THEOREM), *source.ledger)

    claims = [restated(TransductiveMargin, gibbs, "factor2", margin=0.0)]
    if batch.disagreement is not None:
        labelled = certificates.get("c_bound_joint", certificates["c_bound"]).inputs
        total = labelled["n"] * labelled["disagreement"] + batch.disagreement
        overall = max(total / (labelled["n"] + batch.size) - 1e-9, 0.0)  # rounded down
        claims.append(restated(TransductiveCBound, gibbs, "factor2", disagreement=overall))
    if margin is not None:
        claims.append(
            restated(TransductiveMargin, margin, "margin", margin=margin.inputs["margin"])
        )
    if occam := certificates.get("occam"):
        claim = HypergeometricTail.claim(**occam.inputs, n_new=batch.size)
        claims.append(claim.paying(budget.share("occam", SMALLEST_THEOREM), *occam.ledger))
    return claims


def _numbers(source: Certificate, batch: Batch) -> dict[str, Any]:
    inputs = source.inputs
    return {
        "risk": inputs["risk"],
        "kl": inputs.get("kl", 0.0),
        "n": inputs["n"],
        "n_new": batch.size,
    }
