"""Fitting a user's classifier on a blind sample of the rows, which can lack a class."""

from typing import Any

import numpy as np
from sklearn.dummy import DummyClassifier
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.pipeline import Pipeline
from sklearn.utils.metaestimators import available_if

from skpacbayes._data.labels import weights_by_code
from skpacbayes._data.tables import Array, GivenTable, Table
from skpacbayes._guards.read_only import lend
from .booster import l2_penalty


def fit_voter(model: Any, X: GivenTable, codes: Array, classes: Array) -> Any:
    """Fit `model`, a clone, on the labels `classes[codes]`. The result predicts such labels."""
    present, positions = np.unique(codes, return_inverse=True)
    if len(present) == 1:  # which many classifiers refuse
        model = DummyClassifier()
    last = model[-1] if isinstance(model, Pipeline) else model
    if isinstance(last, HistGradientBoostingClassifier):  # our default booster's can be "auto"
        last.set_params(l2_regularization=l2_penalty(last, len(classes)))
    given = getattr(last, "class_weight", None)

    def fitted_on(labels: Array) -> Any:
        if isinstance(given, dict):  # a key for a class that the sample lacks would be refused
            # Histogram boosting reads the keys as positions among the classes, not as labels.
            by_position = isinstance(last, HistGradientBoostingClassifier)
            keys = range(len(present)) if by_position else labels.tolist()
            weights = weights_by_code(given, classes)[present].tolist()
            last.set_params(class_weight=dict(zip(keys, weights, strict=True)))
        lend(model.fit, X, labels[positions])
        return model

    try:
        return fitted_on(classes[present])
    except (ValueError, AttributeError):  # the second is how XGBoost meets text under numpy 1.24
        if np.array_equal(classes[present], range(len(present))):
            raise
    # XGBoost wants the labels 0, 1, 2... with no gap, as scikit-learn's own ensembles give them.
    return Relabelled(fitted_on(np.arange(len(present))), classes[present])


class Relabelled:
    """A classifier that was fitted on the positions of `classes_`, and answers with the labels."""

    def __init__(self, estimator: Any, classes: Array) -> None:
        self.estimator, self.classes_ = estimator, classes

    def predict(self, X: Table) -> Array:
        return self.classes_[np.ravel(self.estimator.predict(X)).astype(np.intp)]

    @available_if(lambda self: hasattr(self.estimator, "predict_proba"))
    def predict_proba(self, X: Table) -> Array:
        return self.estimator.predict_proba(X)

    def __repr__(self) -> str:
        return repr(self.estimator)
