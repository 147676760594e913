"""Recognising a table again, without keeping it."""

import zlib
from functools import partial
from hashlib import blake2b
from numbers import Real
from typing import Any, NamedTuple

import numpy as np

from skpacbayes._data.row_keys import scramble, sum_by_row
from skpacbayes._data.tables import (
    Array,
    GivenTable,
    Matrix,
    Table,
    as_table,
    is_frame,
    is_sparse,
    row_blocks,
    take_columns,
)
from skpacbayes._data.units import Units
from .sketch import Sketch

_MOST_CELLS = 2**23  # a larger table is known by evenly spaced columns


class Digest(NamedTuple):
    """Hashes of a training set. Dense, sparse, float32 and DataFrame copies have the same ones."""

    n_rows: int
    rows: str
    """A hash of the rows of X, blind to their order."""
    sample: str
    """A hash of the rows of X in order, with their labels and groups."""
    labelled_rows: str | None = None
    """A hash of the labelled rows, blind to their order. It and the rest can be missing."""
    labels: str | None = None
    """From `label_pattern`."""
    sketch: Sketch | None = None
    one_column: Sketch | None = None
    has_copies: bool = False
    """Whether rows repeat, but only within their own group."""

    @classmethod
    def of(cls, X: Table, y: Array | None = None, units: Units | None = None) -> "Digest":
        hashes = _row_hashes(X)
        found = cls(X.shape[0], f"{hashes.sum():x}", "", sketch=Sketch.of(X))
        if y is None or units is None:
            return found
        return found._replace(
            sample=_in_order(hashes, y, units),
            labelled_rows=_with_labels(hashes, y),
            labels=label_pattern(y),
            one_column=Sketch.of_one_column(X),
            has_copies=units.has_shared_units and _repeat_within_groups(hashes, units),
        )

    def is_of(self, X: Table, y: Array, units: Units) -> bool:
        """Whether these are the very rows, labels and groups, in the same order."""
        if self.labels and self.labels != label_pattern(y):  # far cheaper than hashing X
            return False
        is_same = _in_order(self._hashes(X), y, units) == self.sample
        return is_same and (self.sketch is None or self.sketch.is_of(X))

    def may_have(self, n_rows: int) -> bool:
        """Whether a table of this length could be the one."""
        return n_rows == self.n_rows

    def could_have_rows(self, X: Table) -> bool:
        """Whether X has the same rows in any order, as few distinct rows can also do by chance."""
        return f"{self._hashes(X).sum():x}" == self.rows

    def has_rows(self, X: Table, y: Array | None = None) -> bool:
        """Whether X holds the same rows, in any order, and chance cannot explain that."""
        if X.shape[0] != self.n_rows or f"{(hashes := self._hashes(X)).sum():x}" != self.rows:
            return False
        counts = np.unique(hashes, return_counts=True)[1]
        if 2 * len(counts) > self.n_rows:
            return True
        if y is not None and self.labelled_rows not in (None, _with_labels(hashes, y)):
            return False  # the same few rows by design, with new labels
        # Two samples of few distinct rows can agree in every count.
        return bool(np.log(4 * np.pi * np.sort(counts)[:-1]).sum() / 2 > np.log(1e6))

    def _hashes(self, X: Table) -> Array:
        return _row_hashes(X, keeps_nan_sign=self.sketch is None)


def label_pattern(y: Array) -> str | None:
    """A hash of where the labels change, or None if sorted or cyclic labels could share it."""
    bits = _cell_bits(y)
    changes = bits[1:] != bits[:-1]
    pattern = np.packbits(bits[1:] > bits[:-1] if changes.all() else changes).tobytes()
    is_telling = len(zlib.compress(pattern[:4096])) >= 32
    return blake2b(pattern, digest_size=8).hexdigest() if is_telling else None


def _repeat_within_groups(hashes: Array, units: Units) -> bool:
    """Whether rows have copies, and hardly any of those copies is in another group."""
    order = np.argsort(hashes)
    is_copy = np.diff(hashes[order]) == 0
    across = np.sum(is_copy & (np.diff(units.of_row[order]) != 0))
    return bool(is_copy.any() and across <= 0.001 * np.sum(~is_copy))


def _in_order(hashes: Array, y: Array, units: Units) -> str:
    ordered = blake2b(digest_size=16)
    for part in (hashes, _cell_bits(y), units.of_row.astype(np.int64)):
        ordered.update(part.tobytes())
    return ordered.hexdigest()


def _with_labels(hashes: Array, y: Array) -> str:
    bits = _cell_bits(y) if y.ndim == 1 else _row_hashes(y)
    return f"{scramble(hashes + bits).sum():x}"


def fingerprint(*tables: GivenTable | None) -> int:
    """A hash of the rows that the tables make side by side. Those of parts add up, modulo 2⁶⁴."""
    hashes = np.zeros(1, np.uint64)
    for table in (table for table in tables if table is not None):
        hashes = scramble(hashes) + _row_hashes(as_table(table), keeps_nan_sign=True)
    return int(scramble(hashes).sum())


def _row_hashes(X: Matrix, *, keeps_nan_sign: bool = False) -> Array:
    """Hash each row. Some stored hashes include the sign of a NaN, which files do not keep."""
    bits_of = partial(_cell_bits, keeps_nan_sign=keeps_nan_sign)
    is_plain = is_frame(X) and {str(each).lower() for each in set(X.dtypes)} == {"float64"}
    if is_plain and X.shape[0] * X.shape[1] <= _MOST_CELLS and not keeps_nan_sign:
        X = np.asarray(X)  # far faster than column by column
    if not (is_sparse(X) or is_frame(X)):
        X = np.asarray(X).reshape(len(X), -1)
    step = -(-X.shape[0] * X.shape[1] // _MOST_CELLS) or 1
    columns = np.arange(0, X.shape[1], step)
    keys = scramble(np.arange(1, len(columns) + 1, dtype=np.uint64)) | np.uint64(1)
    if is_sparse(X):
        X = X[:, ::step] if step > 1 else X
        sums = sum_by_row(bits_of(X.data) * keys[X.indices], X.indptr)
    elif is_frame(X):
        sums = np.zeros(X.shape[0], np.uint64)
        for j, key in zip(columns.tolist(), keys, strict=True):
            sums += bits_of(take_columns(X, [j]).to_numpy()[:, 0]) * key
    else:
        blocks = row_blocks(len(X), 256 * len(columns))
        sums = np.concatenate([bits_of(X[rows, ::step]) @ keys for rows in blocks])
    return scramble(sums)


def _cell_bits(cells: Array, *, keeps_nan_sign: bool = False) -> Array:
    """32 bits for each cell. Zero gives zero, so that leaving it out changes nothing."""
    if cells.dtype.kind not in "biuf":
        cells = np.frompyfunc(_as_number, 1, 1)(cells)
    with np.errstate(over="ignore"):
        rounded = cells.astype(np.float32)
    rounded += 0  # turns −0 into 0
    if not keeps_nan_sign and cells.dtype.kind not in "biu" and (is_nan := np.isnan(rounded)).any():
        rounded[is_nan] = np.nan
    return rounded.view(np.uint32)


def _as_number(cell: Any) -> float:
    if type(cell) is not str and isinstance(cell, Real | np.bool_):  # the second test is slow
        return float(cell)
    text = str(cell)
    return np.nan if text in ("None", "<NA>") else zlib.crc32(text.encode(errors="replace"))
