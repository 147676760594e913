"""A certificate for a model that has seen every labelled row."""

from typing import Any

import numpy as np
from sklearn.base import is_classifier
from sklearn.utils.validation import check_is_fitted

from .._certificate import Certificate, Quantity, Statement
from .._data.labels import check_same_kind
from .._data.tables import Table
from .._data.units import Units
from .._estimators.base import CertifiedClassifier
from .._meta.guard import refuse_if_unsound
from .._meta.nesting import unwrap
from .._meta.row_wise import refuse_batch_statistics
from .._meta.training_rows import has_seen
from .._metrics.answers import answers_of
from .._parameters import check_delta
from .._theorems import fixed_predictor_claim
from .._theorems.refit import Refit
from .batch import error_certificate

_ASSUMPTION = (
    "The unlabelled rows are further independent draws from the distribution met in use. Neither "
    "model was fitted on them, and the new model was not chosen by them."
)


def certify_refit(
    model: Any,
    X_unlabeled: Table,
    *,
    reference: Any,
    certificate: Certificate | None = None,
    delta: float = 0.05,
    groups: Any = None,
) -> Certificate:
    """Carry a bound on the error rate over to another classifier, from unlabelled rows alone.

    The new model errs only where the reference does, or where the two differ. So it may be refitted
    on all the labelled rows, distilled or converted, and pays for how often it disagrees.

    Parameters
    ----------
    model : classifier
        Anything with a ``predict`` that treats each row on its own.
    X_unlabeled : array-like
        Rows that neither model has seen, from the distribution that they will meet.
    reference : classifier
        The fitted model that has a certificate.
    certificate : Certificate, default=None
        The reference's bound on its error rate or accuracy, as from `certify`. None means its own.
    delta : float, default=0.05
        The probability with which the result may fail. Half goes to restating that certificate.
    groups : array-like, default=None
        The source of each unlabelled row, if the reference was certified with groups.

    Returns
    -------
    Certificate

    Examples
    --------
    >>> from sklearn.datasets import make_classification
    >>> from sklearn.linear_model import LogisticRegression
    >>> from skpacbayes import CatoniSVC
    >>> X, y = make_classification(4000, random_state=0)
    >>> X, y, X_unlabeled = X[:2000], y[:2000], X[2000:]
    >>> reference, shipped = CatoniSVC(random_state=0).fit(X, y), LogisticRegression().fit(X, y)
    >>> certify_refit(shipped, X_unlabeled, reference=reference).value < reference.bound_ + 0.04
    True
    """
    delta, given = check_delta(delta), _reference_certificate(reference, certificate, X_unlabeled)
    if any(has_seen(each, X_unlabeled) for each in (reference, model)):
        raise ValueError(
            "X_unlabeled holds a model's own training rows, on which two models agree more than "
            "elsewhere. Pass rows that neither has seen."
        )
    if given._has_groups != (groups is not None):
        raise ValueError("Pass groups if the reference was certified with groups, and only then.")
    if isinstance(unwrap(reference).estimator, CertifiedClassifier) and certificate is None:
        inside = unwrap(reference)
        inside.estimator._warn_if_shifted(inside.rows(X_unlabeled))
    answers = []
    for each in (model, reference):
        refuse_batch_statistics(each, X_unlabeled)
        answers.append(answers_of(each, X_unlabeled))
    expected = answers[1].labels(answers[1].predictions)
    check_same_kind(np.ravel(answers[0].predictions), expected, "The new model")
    differs = answers[0].labels(expected) != expected
    disagreement = fixed_predictor_claim(differs, Units.from_groups(groups, len(differs)))
    claim = Refit.of("sum", [given._claim, disagreement], [1.0, 1.0, 0.0])
    statement = Statement(
        f"the given {type(model).__name__}",
        delta,
        (*given.assumptions, _ASSUMPTION),
        Quantity(rows="in use" * given.quantity.endswith("in use")),
    )
    return statement.report(claim, "A model that agrees more with the reference would help.")


def _reference_certificate(reference: Any, given: Any, X: Table) -> Certificate:
    if given is None:
        if not (unwrap(reference).is_certified and is_classifier(reference)):
            raise ValueError(
                f"{type(reference).__name__} has no certificate of its error rate. Pass "
                "certificate=certify(reference, X_test, y_test)."
            )
        check_is_fitted(unwrap(reference).estimator)
        refuse_if_unsound(reference, X)
        return error_certificate(unwrap(reference).estimator)
    is_error_rate = isinstance(given, Certificate) and (
        (given.quantity.removesuffix(" in use"), given.side)
        in (("error rate", "upper"), ("accuracy", "lower"))
    )
    if not (is_error_rate and given.assumptions and given._claim.record.is_ours and given.verify()):
        raise ValueError(
            "certificate must be an unedited bound on the reference's overall error rate or "
            f"accuracy, by a theorem of skpacbayes; got {given!r}."
        )
    own = unwrap(reference).estimator
    about = {each.predictor for each in getattr(own, "certificates_", {}).values()}
    if given.predictor in about and given.predictor != own.certificate_.predictor:
        raise ValueError(
            f"That certificate is about {given.predictor}, not the reference's predict. Leave "
            "certificate out."
        )
    return given
