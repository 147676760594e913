"""Transduction: a bound on the errors within one given batch of unlabelled rows."""

from typing import Any

from sklearn.utils.validation import check_is_fitted

from skpacbayes._certificate import Certificate, Quantity, Statement
from skpacbayes._data.parameters import check_delta
from skpacbayes._data.tables import Table
from skpacbayes._estimators.base import Batch, CertifiedClassifier
from skpacbayes._guards.nesting import unwrap
from skpacbayes._guards.standing import refuse_if_changed, refuse_if_unsound
from skpacbayes._guards.training_rows import check_unseen
from skpacbayes._theory.shares import (
    BATCH,
    FIXED_OR_MOVED,
    GAUSSIAN_BATCH,
    SMALLEST_THEOREM,
    Budget,
)
from skpacbayes._theory.theorems import Claim, best_of
from skpacbayes._theory.theorems._theorem import Theorem
from skpacbayes._theory.theorems.batch_quantile import BatchQuantile
from skpacbayes._theory.theorems.gaussian_margin import GaussianMargin
from skpacbayes._theory.theorems.hypergeometric_tail import HypergeometricTail
from skpacbayes._theory.theorems.transductive import (
    TransductiveCBound,
    TransductiveGibbs,
    TransductiveMargin,
)

_ASSUMPTION = (
    "The batch's rows are further independent draws, of which the fit used none. They were not "
    "picked by their features or predictions."
)


def certify_batch(model: Any, X_new: Table, delta: float = 0.05) -> Certificate:
    """Bound how many of these very rows ``model.predict`` gets wrong.

    A model that the prior rows fixed gets the exact hypergeometric tail. Any other gets a binomial
    quantile at its own bound, or for a batch about as large as its bound rows the transductive
    PAC-Bayes bound if that is smaller.

    This is not monitoring. It assumes that the batch is like the rows certified for, and cannot
    tell you when it is not. For that, use `RiskMonitor`.

    Parameters
    ----------
    model : classifier
        A fitted classifier of skpacbayes, or a pipeline or `BoundSearchCV` around one. Groups
        are not covered.
    X_new : array-like
        New rows, none of which played a part in the fit.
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
    inside = unwrap(model)
    if not (inside.is_certified and isinstance(inside.estimator, CertifiedClassifier)):
        raise ValueError(
            f"{type(inside.last_step).__name__} is not a classifier of skpacbayes. "
            "Search with BoundSearchCV, and wrap another classifier as "
            "MajorityVoteClassifier(Prefit([classifier]))."
        )
    refuse_if_unsound(model, X_new)
    check_is_fitted(inside.estimator)
    refuse_if_changed(inside.estimator)
    check_unseen(model, X_new, refusal="X_new holds the model's own training rows.")
    estimator, X = inside.estimator, inside.rows(X_new)
    batch, overall = estimator._read_batch(X), error_certificate(estimator)
    quantity = Quantity(rows="within this batch")
    statement = Statement(overall.predictor, delta, (_ASSUMPTION, *overall.assumptions), quantity)
    claim = best_of(_claims(estimator, X, batch), delta)
    return statement.report(claim, "A larger batch would help.")


def error_certificate(estimator: Any) -> Certificate:
    """Its bound on the error rate, by a theorem that any reader of the result can check."""
    found = estimator.certificates_.get("error", estimator.certificate_)
    return found if found._claim.record.is_ours else estimator.certificates_["factor2"]


def _claims(estimator: Any, X: Table, batch: Batch) -> list[Claim]:
    """Claims that hold together. Their shares depend on counts and settings, never on the fit."""
    solution, certificates = estimator._solution_, estimator.certificates_
    quantile = BatchQuantile.of(error_certificate(estimator)._claim, batch.size)
    if solution.batch_obstacle:
        return [quantile]
    claims = []
    if "occam" in solution.choice.budget:
        quantile = quantile.paying(FIXED_OR_MOVED.share("moved", SMALLEST_THEOREM))
    if occam := certificates.get("occam"):
        claim = HypergeometricTail.claim(**occam.inputs, n_new=batch.size)
        claims.append(claim.paying(FIXED_OR_MOVED.share("occam", SMALLEST_THEOREM), *occam.ledger))
    # Transduction gains only where the batch is about as large as the bound rows.
    if not 1 / 2 <= batch.size / certificates["gibbs"].inputs["n"] <= 3 / 2:
        return [*claims, quantile]
    shares = (*quantile.ledger, BATCH.share("transduction", SMALLEST_THEOREM))
    transductive = _transductive(
        certificates, estimator._describe_batch(estimator._check_X(X), batch)
    )
    claims.append(quantile.paying(BATCH.share("quantile", SMALLEST_THEOREM)))
    return claims + [claim.paying(*shares) for claim in transductive]


def _transductive(certificates: dict[str, Certificate], batch: Batch) -> list[Claim]:
    """Each is from the numbers and the paid choices of a fitted certificate."""
    gibbs, margin = certificates["gibbs"], certificates.get("margin")
    if batch.repeats is not None:
        claim = TransductiveGibbs.claim(**_numbers(gibbs, batch), repeats=batch.repeats)
        return [claim.paying(*gibbs.ledger)]
    if margin is not None and margin.theorem != GaussianMargin.name:
        margin = None
    budget = Budget(factor2=1.0) if margin is None else GAUSSIAN_BATCH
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
    return claims


def _numbers(source: Certificate, batch: Batch) -> dict[str, Any]:
    inputs = source.inputs
    return {
        "risk": inputs["risk"],
        "kl": inputs.get("kl", 0.0),
        "n": inputs["n"],
        "n_new": batch.size,
    }
