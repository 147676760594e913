"""The test-set bound."""

from typing import Any

import numpy as np

from .._certificate import Certificate, Statement, sampling_assumptions
from .._data.labels import check_labels, check_same_kind
from .._data.read_only import lend
from .._data.tables import Array, Table
from .._data.units import Units
from .._meta.row_wise import refuse_batch_statistics
from .._parameters import check_delta
from .._shares import Share
from .._theorems import Claim, fixed_predictor_claim
from .._warn import warn
from .own_rows import OwnRows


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
    if own := OwnRows.find(model, X_unseen, y_unseen, groups):
        return own.class_certificates(delta) if per_class else own.estimator.certificate_.at(delta)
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
    if not per_class:
        return statement.report(fixed_predictor_claim(errs, units), "More rows would help.")

    def claim_on(rows: Array, share: Share) -> Claim:
        return fixed_predictor_claim(errs[rows], units.subset(rows)).paying(share)

    classes = np.union1d(labels, known)
    codes = np.searchsorted(classes, labels)
    return statement.report_by_class(classes, codes, claim_on, grouped=units.has_groups)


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
