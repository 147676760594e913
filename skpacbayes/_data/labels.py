"""Labels, and their codes: positions in the sorted array of classes."""

from collections.abc import Mapping, Sequence
from decimal import Decimal
from itertools import repeat
from numbers import Real
from typing import Any

import numpy as np
from sklearn.utils import assert_all_finite, column_or_1d
from sklearn.utils.multiclass import check_classification_targets

from .columns import read_column
from .domains import non_negative
from .tables import Array, as_table, is_frame, take_column
from .warn import warn

_FEW_CLASSES = 12


def as_column(y: Any, name: str, n_rows: int, *, quiet: bool = False) -> Array:
    """One value a row, none missing, in the plain type that the values have."""
    if y is None:
        raise ValueError(f"This requires {name} to be passed, but the target {name} is None.")
    if getattr(y, "num_columns", None) == 1:  # an Arrow table, whose nulls `np.asarray` could lose
        y = take_column(as_table(y), 0)
    values = np.asarray(y, object) if isinstance(y, list | tuple) else read_column(y)[0]
    values = column_or_1d(values, warn=not quiet)
    if values.shape[0] != n_rows:
        raise ValueError(
            f"Found inconsistent numbers of samples: X has {n_rows} rows and {name} has "
            f"{values.shape[0]}. Pass one value for each row."
        )
    if values.dtype == object and not _is_text_or_intervals(values):
        if not all(isinstance(value, Real | Decimal | np.bool_) for value in values):
            raise ValueError(
                f"{name} has missing values, mixes types, or is neither text nor numbers (Unknown "
                "label type). Drop the rows with missing values, and use all text or all numbers."
            )
        values = np.array([float(v) if isinstance(v, Decimal) else v for v in values])
    assert_all_finite(values, input_name=name)
    return values


def _is_text_or_intervals(values: Array) -> bool:
    """Whether all are text, or all are intervals such as `pandas.cut` gives."""
    kinds = set(map(type, values))
    return all(issubclass(kind, str) for kind in kinds) or all(hasattr(k, "closed") for k in kinds)


def check_labels(y: Any, n_rows: int, name: str = "y") -> Array:
    labels = as_column(y, name, n_rows)
    are_few = labels.dtype.kind in "biu" and np.all((labels >= -1) & (labels < _FEW_CLASSES))
    if labels.dtype != object and not are_few:  # the check is slow, and would find nothing there
        check_classification_targets(labels)
    return labels


def warn_of_unlabelled_rows(labels: Array) -> None:
    """Warn if most labels are −1, which marks unlabelled rows in scikit-learn."""
    is_mostly_marked = labels.dtype.kind in "if" and np.mean(labels == -1) > 0.5
    if is_mostly_marked and labels.min() == -1 and len(np.unique(labels)) > 2:
        warn(
            "Most of y is -1, which counts as a class like any other. If it marks unlabelled rows, "
            "drop them, or pass them as X_unlabeled where fit takes that."
        )


def is_text(labels: Array) -> bool:
    return labels.dtype.kind in "OUS" and isinstance(labels.flat[0], str | bytes)


def _is_number(labels: Array) -> bool:
    return isinstance(labels.flat[0], Real | np.bool_)


def check_same_kind(predicted: Array, labels: Array, source: str) -> None:
    if _is_number(predicted) != _is_number(labels) or is_text(predicted) != is_text(labels):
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
        is_byte = labels.itemsize == dtype.itemsize == 1
        return labels.view(dtype) if is_byte else labels.astype(dtype)
    if len(classes) <= _FEW_CLASSES and _is_number(classes):
        codes, known = np.zeros(labels.shape, dtype), 0
        for code, label in enumerate(classes.tolist()):  # far faster than a search, on big tables
            matches = labels == label
            known += int(np.count_nonzero(matches))
            codes += matches.view(np.uint8) * dtype.type(code)
    elif labels.dtype == object and is_text(classes):  # hashing is faster than comparing, too
        positions = {label: code for code, label in enumerate(classes.tolist())}
        found = np.fromiter(map(positions.get, labels.flat, repeat(-1)), np.intp, labels.size)
        codes, known = found.clip(0).astype(dtype).reshape(labels.shape), int(np.sum(found >= 0))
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


def weights_by_code(class_weight: Mapping[Any, float], classes: Array) -> Array:
    """One weight for each class, from a dict whose keys are labels. The others weigh 1."""
    labels = classes.tolist()
    unknown = [label for label in class_weight if label not in labels]
    if unknown and any(label not in class_weight for label in labels):
        raise ValueError(
            f"class_weight names {unknown}, but the labels in y are {labels[:10]}. Use the labels "
            "as its keys."
        )
    return non_negative("class_weight", [class_weight.get(label, 1.0) for label in labels])


def row_weights(class_weight: Any, codes: Array, classes: Array) -> Array | None:
    """The weight of each row, where "balanced" counts the classes among these rows only."""
    if class_weight is None:
        return None
    if isinstance(class_weight, Mapping):
        return weights_by_code(class_weight, classes)[codes]
    if not (isinstance(class_weight, str) and class_weight == "balanced"):
        raise ValueError(f"class_weight must be None, 'balanced' or a dict; got {class_weight!r}.")
    counts = np.bincount(codes)
    return len(codes) / (np.count_nonzero(counts) * counts[codes])


def positive_label(pos_label: Any, classes: Array) -> Any:
    """The label that counts as positive among `classes`. None means 1, as in scikit-learn."""
    labels = classes.tolist()
    if pos_label is None:
        if not (set(labels) <= {0, 1} or set(labels) <= {-1, 1}):
            raise ValueError(
                f"Pass pos_label, to say which of the labels {labels[:10]} is positive."
            )
        return True if classes.dtype == bool else 1
    if pos_label not in labels and len(labels) > 1:
        raise ValueError(f"pos_label={pos_label!r} is not among the labels {labels[:10]}.")
    return pos_label


def check_costs(matrix: Any, classes: Array, labels: Any = None) -> Array:
    """A table of costs, with a row for each true class and a column for each predicted one.

    Both come back in the order of `classes`. They are given in that order too, or in that of
    `labels`, unless the matrix is a DataFrame that has its own.
    """
    costs, size = non_negative("Each cost", matrix), len(classes)
    if costs.shape != (size, size) or not 0 < costs.max() < np.inf:
        raise ValueError(
            f"The cost matrix must be {size} × {size}, finite and not all zero, with a "
            f"row for each true class and a column for each predicted one; got shape {costs.shape}."
        )
    rows, columns = axis_labels(matrix)
    given = classes.tolist() if labels is None else list(labels)
    orders = [positions_of(classes, axis or given) for axis in (rows, columns)]
    if orders[0] is None or orders[1] is None:
        raise ValueError(
            f"The cost matrix's labels must be {classes.tolist()}, in any order; got rows "
            f"{rows or given} and columns {columns or given}."
        )
    is_numbered = hasattr(matrix, "iloc") and given == list(range(size))  # 0, 1, … are labels then
    if (rows is None) != (columns is None) and orders[0] != orders[1] and not is_numbered:
        raise ValueError(
            "The cost matrix labels only its rows or only its columns, so their order is unclear. "
            "Label both, or sort them."
        )
    return costs[np.ix_(orders[0], orders[1])]


def axis_labels(table: Any) -> tuple[list[Any] | None, list[Any] | None]:
    """A DataFrame's index and column names. Either is None if it is only the default numbering."""
    if not is_frame(table):
        return None, None
    axes = [getattr(table, "index", ()), getattr(table, "column_names", table.columns)]
    rows, columns = (list(axis) for axis in axes)
    is_numbered = columns in ([*range(len(columns))], [f"column_{j}" for j in range(len(columns))])
    return None if rows == list(range(len(rows))) else rows, None if is_numbered else columns


def positions_of(classes: Array, names: Sequence[Any]) -> list[int] | None:
    """Each class's position in `names`, which may be text. None unless they are the classes."""
    position = {str(name): j for j, name in enumerate(names)}
    position |= {name: j for j, name in enumerate(names)}
    found = [position.get(label, position.get(str(label), -1)) for label in classes.tolist()]
    return None if -1 in found or len(names) != len(classes) else found


def rows_by_code(codes: Array, count: int) -> list[Array]:
    """For each code below `count`, the positions of its rows in order."""
    ends = np.cumsum(np.bincount(codes, minlength=count))
    return np.split(np.argsort(codes, kind="stable"), ends)[:count]
