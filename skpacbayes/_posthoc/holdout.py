"""The test-set bound."""

from typing import Any

import numpy as np

from .._accounting.claim import Claim, holdout_claim
from .._certificate import Certificate, Statement, sampling_assumptions
from .._data.digest import Digest
from .._data.labels import check_labels, check_same_kind
from .._data.read_only import lend
from .._data.tables import Array, Table
from .._data.units import Units
from .._estimators.base import class_certificates
from .._meta.guard import refuse_if_unsound
from .._meta.nesting import certified_step
from .._meta.row_wise import refuse_batch_statistics
from .._meta.training_rows import find_training_digest
from .._meta.wrapper import is_certified
from .._parameters import check_delta
from .._warn import warn


def certify(
    model: Any,
    X_unseen: Table,
    y_unseen: Any,
    delta: float = 0.05,
    *,
    groups: Any = None,
    per_class: bool = False,
) -> Certificate | dict[Any, Certificate]:
    """Bound the error of any fitted classifier by its errors on rows that it has never seen.

    Parameters
    ----------
    model : classifier
        Anything with a ``predict`` that treats each row on its own.
    X_unseen, y_unseen : array-like
        Rows that played no part in fitting or choosing the model. A model of skpacbayes may be
        given its whole training set instead, as `fit` got it: only its bound rows then count, and
        every choice of its fit is paid for. A part of that set is not recognised.
    delta : float, default=0.05
        The probability with which the certificate may fail.
    groups : array-like, default=None
        The source of each row. No group may have been seen in training.
    per_class : bool, default=False
        Whether to bound each class's error rate instead of the overall one.

    Returns
    -------
    Certificate or dict
        With `per_class`, a certificate for each label. They hold together.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> from sklearn.naive_bayes import GaussianNB
    >>> from sklearn.model_selection import train_test_split
    >>> X, X_new, y, y_new = train_test_split(*load_iris(return_X_y=True), random_state=0)
    >>> certify(GaussianNB().fit(X, y), X_new, y_new)
    Certificate(value=0.07581, delta=0.05, theorem='binomial_tail')
    """
    delta = check_delta(delta)
    if found := find_training_digest(model, X_unseen):
        return _from_training_rows(model, X_unseen, y_unseen, groups, delta, per_class, *found)
    refuse_batch_statistics(model, X_unseen)
    labels, errs = errors_of(model, X_unseen, y_unseen)
    known = getattr(model, "classes_", labels)
    if len(strangers := np.setdiff1d(labels, known)):
        warn(
            f"y_unseen holds labels that the model never predicts, such as {strangers[:5]}; its "
            f"own are like {known[:5]}. They count as errors. If they should not, relabel them."
        )
    units = Units.from_groups(groups, len(labels))
    assumptions = sampling_assumptions(grouped=groups is not None)
    statement = Statement(f"the given {type(model).__name__}", delta, assumptions)

    def claim_on(rows: Array) -> Claim:
        part = units.subset(rows)
        return holdout_claim(part.mean(errs[rows]), part.n, grouped=groups is not None)

    if not per_class:
        return statement.report(claim_on(np.ones(len(labels), bool)), "More rows would help.")
    classes = np.union1d(labels, known)
    codes = np.searchsorted(classes, labels)
    return class_certificates(statement, classes, codes, claim_on, grouped=groups is not None)


def _from_training_rows(
    model: Any,
    X: Table,
    y: Any,
    groups: Any,
    delta: float,
    per_class: bool,
    digest: Digest,
    X_seen: Table,
) -> Certificate | dict[Any, Certificate]:
    def refusal(reason: str) -> ValueError:
        return ValueError(f"These are the model's own training rows, {reason}")

    if not is_certified(model):
        raise refusal(
            f"and the {type(model).__name__} around it may have chosen it by them. Pass rows that "
            "it has not seen, or the model itself, and search with BoundSearchCV."
        )
    labels, fitted = errors_of(model, X, y)[0], certified_step(model)
    if Digest.of(X_seen, labels, Units.from_groups(groups, len(labels))) != digest:
        raise refusal(
            "but in another order or with other labels or groups, so its bound rows cannot be told "
            "from its prior rows. Pass them as fit got them, or pass rows that it has not seen."
        )
    refuse_if_unsound(model, X)
    if not per_class:
        return fitted.certificate_.at(delta)
    if hasattr(fitted, "class_certificates_"):
        return {label: each.at(delta) for label, each in fitted.class_certificates_.items()}
    if "occam" not in fitted.certificates_:
        raise refusal(
            "and its posterior was fitted to them. Fit it with per_class=True, or pass rows that "
            "it has not seen."
        )
    own, rows = fitted.certificates_["occam"], np.flatnonzero(~fitted.prior_rows_)
    errs, units = (
        errors_of(model, X, y)[1][rows],
        Units.from_groups(groups, len(labels)).subset(rows),
    )
    grouped = own.theorem != "binomial_tail"

    def claim_on(rows: Array) -> Claim:
        part = units.subset(rows)
        return holdout_claim(part.mean(errs[rows]), part.n, grouped=grouped).paying(*own.ledger)

    statement = Statement(own.predictor, delta, own.assumptions)
    codes = np.searchsorted(fitted.classes_, labels[rows])
    return class_certificates(statement, fitted.classes_, codes, claim_on, grouped=grouped)


def errors_of(model: Any, X: Table, y: Any) -> tuple[Array, Array]:
    """The checked labels, and where the model's predictions differ from them."""
    predicted = np.asarray(lend(model.predict, X))
    is_scores = predicted.dtype.kind == "f" and np.any(predicted % 1)
    if predicted.ndim != 1 or is_scores:
        raise ValueError(
            f"{type(model).__name__} must be a classifier that predicts one label a row."
        )
    labels = check_labels(y, len(predicted))
    check_same_kind(predicted, labels, "The model")
    return labels, predicted != labels
