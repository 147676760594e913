"""Transduction: a bound on the errors within one given batch of unlabelled rows."""

from functools import partial
from typing import Any

import numpy as np

from .._accounting.claim import Claim, best_of, share
from .._certificate import Certificate
from .._data.tables import Table
from .._estimators.base import CertifiedClassifier
from .._estimators.gibbs import GibbsClassifier
from .._meta.guard import refuse_if_unsound
from .._meta.nesting import innermost, unwrap
from .._meta.training_rows import was_fitted_on
from .._parameters import check_delta
from .._warn import warn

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
    if estimator._looks_shifted(X):
        warn(
            "The model's scores on this batch are unlike those on its bound rows. The certificate "
            "needs both to come from one distribution, and is likely false. Check the batch's "
            "units and preprocessing, or label a random part of it and use certify()."
        )
    X = estimator._check_X(X)
    if obstacle := estimator._transduction_obstacle():
        raise ValueError(f"No transductive theorem covers this model: {obstacle}.")
    claims = (
        [_gibbs_claim(estimator, X)]
        if isinstance(estimator, GibbsClassifier)
        else _claims(estimator, X)
    )
    statement = estimator._statement(estimator.certificate_.predictor)._replace(
        delta=delta,
        quantity="error rate within this batch",
        assumptions=(_ASSUMPTION, *estimator._assumptions_[1:]),
    )
    return statement.report(best_of(claims, delta), "A larger batch would help.")


def _transductive(theorem: str, inductive: Certificate, X: Table, **more: Any) -> Claim:
    """The same numbers and the same paid choices, under another theorem."""
    numbers = {"risk": inductive.inputs["risk"], "kl": inductive.inputs.get("kl", 0.0)}
    return Claim(
        theorem,
        numbers | {"n": inductive.inputs["n"], "n_new": X.shape[0]} | more,
        inductive.ledger,
    )


def _gibbs_claim(estimator: GibbsClassifier, X: Table) -> Claim:
    repeats = np.unique(estimator._draws(X), return_counts=True)[1].max()
    return _transductive("transductive_gibbs", estimator.certificate_, X, repeats=repeats)


def _claims(estimator: Any, X: Table) -> list[Claim]:
    certificates = estimator.certificates_
    gibbs, margin = certificates["gibbs"], certificates.get("margin")
    has_margin = margin is not None and margin.theorem == "gaussian_margin"
    # These shares depend on the estimator's settings only, never on how its fit came out.
    occam_part = estimator._shares_.get("occam", 0.0)
    gibbs_part = (1 - occam_part) * (0.2 if has_margin else 1)
    restated = partial(_transductive, X=X, errors=estimator._errors_)

    parts = [(gibbs_part, restated("transductive_margin", gibbs, margin=0.0))]
    if len(estimator.classes_) == 2:  # with d known exactly, this rests on the same event
        exact = _overall_disagreement(estimator, X)
        parts.append((gibbs_part, restated("transductive_c_bound", gibbs, disagreement=exact)))
    if has_margin:
        found = restated("transductive_margin", margin, margin=margin.inputs["margin"])
        parts.append((1 - occam_part - gibbs_part, found))
    if occam := certificates.get("occam"):
        numbers = {**occam.inputs, "n_new": X.shape[0]}
        parts.append((occam_part, Claim("hypergeometric_tail", numbers, occam.ledger)))
    return [found.paying(share(part, "the smallest of several theorems")) for part, found in parts]


def _overall_disagreement(estimator: Any, X: Table) -> float:
    """On the bound rows and the batch together, rounded down."""
    certificates, n_new = estimator.certificates_, X.shape[0]
    labelled = certificates.get("c_bound_joint", certificates["c_bound"]).inputs
    wrong = estimator._wrong_weight(X, np.zeros(n_new, np.intp))
    total = labelled["n"] * labelled["disagreement"] + np.sum(2 * wrong * (1 - wrong))
    return max(total / (labelled["n"] + n_new) - 1e-9, 0.0)
