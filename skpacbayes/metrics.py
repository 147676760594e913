"""Metrics of your own to certify, scorers that return a certificate, and empirical values.

The scorers are `bound_scorer`, `gibbs_bound_scorer`, `factor2_bound_scorer` and `c_bound_scorer`.
Each returns that certificate of the fitted model, negated, whatever X and y it is given.
Where the certificate does not stand, it still ranks the model and gives a `LeakageWarning`.
Without metadata routing, a search gives ``groups`` to its splitter alone, which no scorer can see.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn.utils.metadata_routing import MetadataRequest
from sklearn.utils.validation import check_is_fitted

from ._data.tables import Array, GivenTable, Table
from ._estimators.classifier import BaseClassifier
from ._estimators.fitted import Fitted
from ._guards.nesting import unwrap
from ._guards.standing import warn_if_unsound
from ._metrics.counted import Cost
from ._metrics.graded import BoundedLoss

__all__ = [
    "BoundedLoss",
    "Cost",
    "bound_scorer",
    "c_bound_scorer",
    "empirical_c_bound",
    "empirical_disagreement",
    "empirical_gibbs_risk",
    "empirical_joint_error",
    "factor2_bound_scorer",
    "gibbs_bound_scorer",
]


@dataclass(frozen=True)
class _CertificateScorer:
    name: str | None

    def __call__(
        self, estimator: Any, X: Table | None = None, y: Any = None, **ignored: Any
    ) -> float:
        if not unwrap(estimator).is_certified:
            raise TypeError(
                f"{type(unwrap(estimator).last_step).__name__} has no certificate to score. Use an "
                "estimator of skpacbayes, a pipeline that ends in one, or BoundSearchCV."
            )
        model = unwrap(estimator).last_step
        check_is_fitted(model)
        warn_if_unsound(estimator, X)
        if self.name is None:
            return -model.bound_
        if self.name not in model.certificates_:
            raise ValueError(f"This model has no {self.name!r} certificate. Use bound_scorer.")
        return -model.certificates_[self.name].value

    def get_metadata_routing(self) -> MetadataRequest:
        return MetadataRequest(owner=type(self).__name__)

    def _accept_sample_weight(self) -> bool:
        """A multi-metric search asks each scorer this when it is given weights."""
        return False


bound_scorer = _CertificateScorer(None)
gibbs_bound_scorer = _CertificateScorer("gibbs")
factor2_bound_scorer = _CertificateScorer("factor2")
c_bound_scorer = _CertificateScorer("c_bound")


def empirical_gibbs_risk(estimator: Any, X: GivenTable, y: Any) -> float:
    """The mean weight W that the posterior puts on wrong answers.

    For a Gaussian posterior with more than two classes, W is an upper bound on that weight.

    Parameters
    ----------
    estimator : classifier
        A fitted classifier of skpacbayes, or a pipeline or search around one.
    X, y : array-like
        Any labelled rows. On training rows the result is optimistic.
    """
    return float(_wrong_weight(estimator, X, y).mean())


def empirical_joint_error(estimator: Any, X: GivenTable, y: Any) -> float:
    """The mean of W²: how often two voters both err. Arguments as in `empirical_gibbs_risk`."""
    return float(np.mean(_wrong_weight(estimator, X, y) ** 2))


def empirical_disagreement(estimator: Any, X: GivenTable, y: Any) -> float:
    """The mean of 2W(1 − W): how often one of two voters errs. Arguments as above."""
    wrong = _wrong_weight(estimator, X, y)
    return float(np.mean(2 * wrong * (1 - wrong)))


def empirical_c_bound(estimator: Any, X: GivenTable, y: Any) -> float:
    """1 − (1 − 2r)²/(1 − 2d) on these rows, or 1 if r ≥ 1/2. Arguments as above."""
    margins = 1 - 2 * _wrong_weight(estimator, X, y)
    return float(margins.var() / np.mean(margins**2)) if margins.mean() > 0 else 1.0


def _wrong_weight(model: Any, X: GivenTable, y: Any) -> Array:
    inside = unwrap(model)
    estimator, X = inside.estimator, inside.rows(X)
    if not isinstance(estimator, BaseClassifier):
        raise TypeError(f"{type(estimator).__name__} is not a classifier of skpacbayes.")
    return Fitted.of(estimator).wrong_weight(X, y)
