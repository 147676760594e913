"""Refusing, or warning of, rows that one of our models has already seen.

A hash that fails to match does not prove that rows are new, so several signs are read. Rows are
refused only on a sign that fresh rows cannot give.
"""

import math
from collections.abc import Iterator
from enum import IntEnum
from typing import Any, NamedTuple

import numpy as np
from sklearn.preprocessing import TargetEncoder

from skpacbayes._data.labels import as_column
from skpacbayes._data.tables import (
    Array,
    Table,
    as_table,
    is_frame,
    n_rows_of,
    take_given_rows,
    take_rows,
)
from skpacbayes._data.warn import warn
from skpacbayes.exceptions import LeakageWarning
from .digest import Digest, fingerprint, label_pattern
from .nesting import Certified, Layer, unwrap
from .sketch import Overlap, Sketch, scattered

_NEW_ROWS = "Pass rows that it has not seen."
_SOME = "The model was probably fitted on some of these rows."


class Seen(IntEnum):
    NO = 0
    CANNOT_TELL = 1
    SOME = 2
    ALL = 3
    """The given rows hold a model's whole training set."""


class _Finding(NamedTuple):
    seen: Seen
    sign: str = ""
    """What points to it, in a sentence."""


def check_unseen(
    model: Any,
    X: Table,
    y: Any = None,
    *,
    refusal: str,
    remedy: str = _NEW_ROWS,
    n_rows: int | None = None,
) -> None:
    """Raise `refusal` if X holds the training set of one of our models within `model`.

    Warn if it holds a part of one. With `n_rows`, X is a blind sample of a table of that length.
    """
    findings = [_examine(layer, X, y, n_rows) for layer in fitted_layers(model)]
    if not findings:
        return
    worst = max(findings)
    if worst.seen == Seen.ALL:
        raise ValueError(" ".join(filter(None, (refusal, worst.sign, remedy))))
    # One model that could check the rows speaks for others that the same wrapper fitted.
    if worst.seen == Seen.SOME or min(findings).seen == Seen.CANNOT_TELL:
        warn(
            f"{worst.sign} A certificate from a model's own training rows can be false. {remedy}",
            LeakageWarning,
        )


def check_apart(X: Table, unlabelled: Table, name: str, remedy: str) -> None:
    """Raise or warn if the unlabelled rows of a fit, its argument `name`, hold rows of X."""
    digest = Digest.of(X)
    finding = max(_by_digest(digest, unlabelled, None), _by_sketch(digest.sketch, unlabelled, None))
    if finding.seen == Seen.ALL:
        raise ValueError(f"{name} holds the rows of X. {remedy}")
    if finding.seen:
        warn(f"{name} holds rows of X, so the certificate can be false. {remedy}", LeakageWarning)


def warn_if_groups_are_missing(model: Any, groups: Any) -> None:
    has_groups = (getattr(layer.model, "_has_groups_", False) for layer in fitted_layers(model))
    if groups is None and any(has_groups):
        warn(
            "The model was fitted with groups, and these rows come without. If several of them "
            "have one source, the certificate is false: pass groups. If none do, pass "
            "groups=numpy.arange(n_rows) or ignore this."
        )


def fitted_layers(model: Any) -> Iterator[Layer]:
    """Our fitted models within any wrapper."""
    parts = unwrap(model).parts()
    return (each for each in parts if isinstance(each.model, Certified) and _digest_of(each))


def rows_to_compare(model: Any, n_rows: int) -> int:
    """How many rows `check_unseen` needs of a table of this length."""
    digests = [layer.model._digest_ for layer in fitted_layers(model)]
    if any(digest.n_rows == n_rows for digest in digests):
        return n_rows
    return max((each.sketch.rows_to_compare for each in digests if each.sketch), default=0)


def as_fitted(layer: Layer, X: Table) -> Table:
    """X as it reaches that model, without any columns that its fit was not given."""
    X = as_table(layer.rows(X))
    names = list(getattr(layer.model, "feature_names_in_", ()))
    return X[names] if names and is_frame(X) and set(names) <= set(X.columns) else X


def _digest_of(layer: Layer) -> Digest | None:
    return vars(layer.model).get("_digest_")


def _examine(layer: Layer, X: Table, y: Any, n_rows: int | None) -> _Finding:
    """The gravest sign that this layer's model has seen rows of X."""
    model, digest, length = layer.model, layer.model._digest_, n_rows_of(X)
    labels = None if y is None or np.shape(y) != (length,) else as_column(y, "y", length)
    findings, unlabelled = [_Finding(Seen.NO)], getattr(model, "_unlabelled_", None)
    if length == digest.n_rows:
        findings.append(_by_digest(digest, as_fitted(layer, X), labels))
    if _is_its_unlabelled_set(layer, X):
        return _Finding(Seen.ALL, "It used them without their labels.")
    if digest.sketch is None or not length:  # an earlier release stored none
        return max(findings)

    kept = scattered(length, digest.sketch.rows_to_compare)
    rows, n_rows = as_fitted(layer, take_given_rows(X, kept)), n_rows or length
    has_same_labels = labels is not None and label_pattern(labels) == (digest.labels or "")
    is_comparable = math.prod(rows.shape[1:]) == digest.sketch.columns[1]
    is_encoded = any(isinstance(each, TargetEncoder) for each in _transformers(layer))
    if has_same_labels and (is_encoded or not is_comparable):  # no row can match then
        return _Finding(Seen.ALL)
    if not is_comparable:
        sign = f"It is unknown whether the {type(model).__name__} inside has seen these rows."
        return _Finding(Seen.CANNOT_TELL, sign)

    findings.append(_by_sketch(digest.sketch, rows, n_rows))
    findings.append(_by_sketch(unlabelled and unlabelled.sketch, rows, n_rows))
    is_disguised = is_encoded or layer.met_other_rows or any(map(_is_foreign, _transformers(layer)))
    hints = [digest.one_column] * is_disguised + [
        digest.sketch.without_copies()
    ] * layer.is_resampled
    findings += [min(_by_sketch(each, rows, n_rows), _Finding(Seen.SOME, _SOME)) for each in hints]
    if labels is not None and max(findings).seen < Seen.ALL:
        is_suspect = is_disguised or has_same_labels
        if _errs_too_little(model, rows, labels[kept], is_suspect=is_suspect):
            sign = "The model errs far less on these rows than on those that certified it."
            findings.append(_Finding(Seen.SOME, f"{sign} It has seen them, or they are easier."))
    return max(findings)


def _is_its_unlabelled_set(layer: Layer, X: Table) -> bool:
    if stored := getattr(layer.model, "_unlabelled_hash_", None):  # by an earlier release
        return fingerprint(layer.model._check_X(layer.rows(X))) == stored
    digest = getattr(layer.model, "_unlabelled_", None)
    return bool(digest and digest.n_rows == n_rows_of(X) and digest.has_rows(as_fitted(layer, X)))


def _by_digest(digest: Digest, X: Table, labels: Array | None) -> _Finding:
    return _Finding(Seen.ALL if digest.has_rows(X, labels) else Seen.NO)


def _by_sketch(sketch: Sketch | None, rows: Table, n_rows: int | None) -> _Finding:
    found = Overlap() if sketch is None else sketch.overlap(rows, n_rows or rows.shape[0])
    if found.chance < 1e-6 and found.of_sketched >= 0.8 and found.of_given >= 0.1:
        return _Finding(Seen.ALL)
    return _Finding(
        Seen.SOME if found.chance < 1e-4 else Seen.NO,
        f"The model was fitted on about {found.of_given:.0%} of these rows.",
    )


def _transformers(layer: Layer) -> Iterator[Any]:
    """Those in front of it, at any depth."""
    return (part.model for step in layer.steps for part in unwrap(step).parts())


def _is_foreign(transformer: Any) -> bool:
    """Like a target encoder, it may not repeat in `transform` what its `fit_transform` gave."""
    return not type(transformer).__module__.startswith(("sklearn.", "skpacbayes."))


def _errs_too_little(model: Any, rows: Table, labels: Array, *, is_suspect: bool) -> bool:
    """Whether the voters err significantly less on these rows than they did on the bound rows."""
    usual = getattr(model, "_usual_error_", None)
    if usual is None or not set(labels.tolist()) <= set(model.classes_.tolist()):
        return False
    few = scattered(len(labels), 2048 if is_suspect else 128)
    codes = np.searchsorted(model.classes_, labels[few].astype(model.classes_.dtype))
    found = model._wrong_weight(model._check_X(take_rows(rows, few)), codes).mean()
    deviation = math.sqrt(usual * (1 - usual) * (1 / len(few) + 1 / np.sum(~model.prior_rows_)))
    return bool(found < usual - (2.5 if is_suspect else 4) * deviation)
