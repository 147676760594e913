"""Labels, and their codes: positions in the sorted array of classes."""

from decimal import Decimal
from numbers import Real
from typing import Any

import numpy as np
from sklearn.utils import assert_all_finite, column_or_1d
from sklearn.utils.multiclass import check_classification_targets

from .tables import Array

_FEW_CLASSES = 12


def as_column(y: Any, name: str, n_rows: int) -> Array:
    """One value a row, none missing, in the plain type that the values have."""
    if y is None:
        raise ValueError(f"This requires {name} to be passed, but the target {name} is None.")
    values = np.asarray(y, dtype=object if isinstance(y, list | tuple) else None)
    values = column_or_1d(values, warn=True)
    if values.shape[0] != n_rows:
        raise ValueError(
            f"Found inconsistent numbers of samples: X has {n_rows} rows and {name} has "
            f"{values.shape[0]}. Pass one value for each row."
        )
    if values.dtype == object and not all(isinstance(value, str) for value in values):
        if not all(isinstance(value, Real | Decimal | np.bool_) for value in values):
            raise ValueError(
                f"{name} has missing values, mixes types, or is neither text nor numbers (Unknown "
                "label type). Drop the rows with missing values, and use all text or all numbers."
            )
        values = np.array([float(v) if isinstance(v, Decimal) else v for v in values])
    assert_all_finite(values, input_name=name)
    return values


def check_labels(y: Any, n_rows: int) -> Array:
    labels = as_column(y, "y", n_rows)
    check_classification_targets(labels)
    return labels


def is_text(labels: Array) -> bool:
    return labels.dtype.kind in "OUS" and isinstance(labels.flat[0], str | bytes)


def check_same_kind(predicted: Array, labels: Array, source: str) -> None:
    if is_text(predicted) != is_text(labels):
        raise ValueError(
            f"{source} gives labels such as {predicted.flat[0]!r}, but y holds labels such as "
            f"{labels.flat[0]!r}. Use the same labels in both."
        )


def encode(labels: Array, classes: Array, source: str) -> Array:
    """The codes of `labels`, in the smallest integer type."""
    dtype = np.min_scalar_type(len(classes))
    check_same_kind(labels, classes, source)
    are_codes = labels.dtype.kind in "iu" and np.array_equal(classes, range(len(classes)))
    if are_codes and labels.min() >= 0 and labels.max() < len(classes):
        return (
            labels.view(dtype) if labels.itemsize == dtype.itemsize == 1 else labels.astype(dtype)
        )
    if len(classes) <= _FEW_CLASSES and not is_text(classes):
        codes, known = np.zeros(labels.shape, dtype), 0
        for code, label in enumerate(classes.tolist()):  # far faster than a search, on big tables
            matches = labels == label
            known += int(np.count_nonzero(matches))
            codes += matches.view(np.uint8) * dtype.type(code)
    else:
        codes = np.minimum(np.searchsorted(classes, labels), len(classes) - 1).astype(dtype)
        known = int(np.count_nonzero(classes[codes] == labels))
    if known < labels.size:
        stranger = labels[classes[codes] != labels].tolist()[0]
        raise ValueError(
            f"{source} gives the label {stranger!r}, which is not among the classes "
            f"{np.array2string(classes, threshold=10)}. Use the same labels throughout."
        )
    return codes
