"""Metrics of your own to certify, scorers that return a certificate, and empirical values.

A scorer returns one certificate of the fitted model, negated, whatever X and y it is given.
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
from ._metrics.regression import AbsoluteError, SquaredError

__all__ = [
    "AbsoluteError",
    "BoundedLoss",
    "Cost",
    "SquaredError",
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
                f"{type(unwrap(estimator).last_step).__name__} has no certificate to score. Wrap "
                "it in CertifiedClassifier or CertifiedRegressor, and search with BoundSearchCV."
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


_SCORER_DOC = """{summary}

Pass it as ``scoring`` to scikit-learn's searches, or call it as ``scorer(estimator, X, y)``. It
reads {source} from the fitted model, and never scores the rows that it is given.

The best of several certificates is too optimistic, so the winner of such a search is ranked but
not certified. `BoundSearchCV` pays for the choice.

Parameters
----------
estimator : estimator
    A fitted estimator of skpacbayes, or a pipeline or `BoundSearchCV` around one.
X, y : array-like, default=None
    X serves only to check a pipeline for leaks. y is ignored.

Returns
-------
float
    The bound, negated, so that greater is better.
"""


def _scorer(name: str | None, summary: str) -> _CertificateScorer:
    scorer = _CertificateScorer(name)
    source = "``bound_``" if name is None else f'``certificates_["{name}"]``'
    object.__setattr__(scorer, "__doc__", _SCORER_DOC.format(summary=summary, source=source))
    return scorer


bound_scorer = _scorer(None, "Score a model by the bound that it reports.")
gibbs_bound_scorer = _scorer(
    "gibbs", "Score a model by the bound on the error of one voter drawn from its posterior."
)
factor2_bound_scorer = _scorer(
    "factor2", "Score a vote by twice the bound on the error of one voter drawn at random."
)
c_bound_scorer = _scorer(
    "c_bound", "Score a vote by its C-bound, which rewards voters that err on different rows."
)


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


def empirical_disagreement(estimator: Any, X: GivenTable, y: Any = None) -> float:
    """The mean of 2W(1 − W): how often just one of two voters errs.

    With two classes that is how often they disagree, and y may be left out. The arguments are
    those of `empirical_gibbs_risk`.
    """
    wrong = _wrong_weight(estimator, X, y, needs_labels=False)
    return float(np.mean(2 * wrong * (1 - wrong)))


def empirical_c_bound(estimator: Any, X: GivenTable, y: Any) -> float:
    """1 − (1 − 2r)²/(1 − 2d) on these rows, or 1 if r ≥ 1/2.

    r is `empirical_gibbs_risk`, whose arguments it takes, and d is `empirical_disagreement`.
    """
    margins = 1 - 2 * _wrong_weight(estimator, X, y)
    return float(margins.var() / np.mean(margins**2)) if margins.mean() > 0 else 1.0


def _wrong_weight(model: Any, X: GivenTable, y: Any, *, needs_labels: bool = True) -> Array:
    inside = unwrap(model)
    estimator, X = inside.estimator, inside.rows(X)
    if not isinstance(estimator, BaseClassifier):
        raise TypeError(f"{type(estimator).__name__} is not a classifier of skpacbayes.")
    fitted = Fitted.of(estimator)
    if y is None and not needs_labels:
        classes = estimator.classes_
        if len(classes) > 2:
            raise ValueError(
                f"With {len(classes)} classes, two voters can disagree and both be wrong, so this "
                "needs labels. Pass y."
            )
        y = classes[:1].repeat(fitted.checked(X).shape[0])
    return fitted.wrong_weight(X, y)
