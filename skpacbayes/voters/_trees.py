"""scikit-learn's trees as voters: fast to fit, and indifferent to the scale of a feature."""

from copy import copy
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.ensemble import (
    ExtraTreesClassifier,
    GradientBoostingClassifier,
    HistGradientBoostingClassifier,
    RandomForestClassifier,
)
from sklearn.pipeline import make_pipeline
from sklearn.tree import DecisionTreeClassifier, ExtraTreeClassifier

from .._data.standardiser import Standardiser, column_range
from .._data.tables import Array, Table
from ._members import Block, Member, TreeMember

_TREES = (DecisionTreeClassifier, ExtraTreeClassifier)
_ENSEMBLES = (RandomForestClassifier, ExtraTreesClassifier, HistGradientBoostingClassifier)


def is_tree(model: Any) -> bool:
    return type(model) in _TREES


def is_made_of_trees(model: Any) -> bool:
    if type(model) is GradientBoostingClassifier:
        return model.init is None
    return type(model) in _TREES + _ENSEMBLES


def fit_tree(template: Any, X: Table, labels: Array, classes: Array, seed: int) -> Member:
    """`template` is an unfitted tree, and X holds this voter's own rows only."""
    tree = copy(template)
    tree.random_state = seed
    if not sparse.issparse(X) and _is_lost_in_float32(X):
        return Member(make_pipeline(Standardiser(), tree).fit(X, classes[labels]), classes)
    X = Block(X).float32
    # The input check is also what makes a tree look for NaN.
    check_input = sparse.issparse(X) or bool(np.isnan(X.sum()))
    if tree.class_weight is None:  # codes sort faster than text
        tree.fit(X, labels, check_input=check_input)
        tree.classes_ = classes[tree.classes_]
    else:
        tree.fit(X, classes[labels], check_input=check_input)
    return TreeMember(tree, classes)


def _is_lost_in_float32(X: Array) -> bool:
    """Trees work in float32 and ignore gaps under 1e-7: think of timestamps, or tiny units."""
    low, high = column_range(X)
    spread, magnitude = high / 2 - low / 2, np.maximum(np.abs(low), np.abs(high))
    is_blurred = (spread > 0) & (spread < 1e-4 * np.maximum(magnitude, 1))
    return bool(np.any(is_blurred | (magnitude > 1e30)))
