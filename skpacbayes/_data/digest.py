"""Recognising a table again, without keeping it."""

import zlib
from hashlib import blake2b
from numbers import Real
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from .row_keys import scramble
from .tables import Array, Table, as_table, is_frame, row_blocks, take_columns
from .units import Units

_MOST_CELLS = 2**23  # a larger table is known by evenly spaced columns


class Digest(NamedTuple):
    """Two hashes of a training set. Dense, sparse, float32 and DataFrame copies share them."""

    n_rows: int
    rows: str
    """Of the rows of X, blind to their order."""
    sample: str
    """Of the rows of X in order, with their labels and groups."""

    @classmethod
    def of(cls, X: Table, y: Array, units: Units) -> "Digest":
        hashes, ordered = _row_hashes(X), blake2b(digest_size=16)
        for part in (hashes, _cell_bits(y), units.of_row.astype(np.int64)):
            ordered.update(part.tobytes())
        return cls(X.shape[0], f"{hashes.sum():x}", ordered.hexdigest())

    def has_rows(self, X: Table) -> bool:
        """Whether X holds the same rows, in any order."""
        return X.shape[0] == self.n_rows and f"{_row_hashes(X).sum():x}" == self.rows


def fingerprint(*tables: Table) -> int:
    """A hash of the rows that the tables make side by side. Those of parts add up, modulo 2⁶⁴."""
    hashes = np.zeros(1, np.uint64)
    for table in (table for table in tables if table is not None):
        hashes = scramble(hashes) + _row_hashes(as_table(table))
    return int(scramble(hashes).sum())


def have_same_rows(X: Table, other: Table) -> bool:
    return X.shape == other.shape and _row_hashes(X).sum() == _row_hashes(other).sum()


def _row_hashes(X: Table) -> Array:
    if not (sparse.issparse(X) or is_frame(X)):
        X = np.asarray(X).reshape(len(X), -1)
    step = -(-X.shape[0] * X.shape[1] // _MOST_CELLS) or 1
    columns = np.arange(0, X.shape[1], step)
    keys = scramble(np.arange(1, len(columns) + 1, dtype=np.uint64)) | np.uint64(1)
    if sparse.issparse(X):
        X = X[:, ::step] if step > 1 else X
        running = np.append(np.uint64(0), np.cumsum(_cell_bits(X.data) * keys[X.indices]))
        sums = running[X.indptr[1:]] - running[X.indptr[:-1]]
    elif is_frame(X):
        sums = np.zeros(X.shape[0], np.uint64)
        for j, key in zip(columns.tolist(), keys, strict=True):
            sums += _cell_bits(take_columns(X, [j]).to_numpy()[:, 0]) * key
    else:
        blocks = row_blocks(len(X), 256 * len(columns))
        sums = np.concatenate([_cell_bits(X[rows, ::step]) @ keys for rows in blocks])
    return scramble(sums)


def _cell_bits(cells: Array) -> Array:
    """32 bits for each cell. Zero gives zero, so that leaving it out changes nothing."""
    if cells.dtype.kind not in "biuf":
        cells = np.frompyfunc(_as_number, 1, 1)(cells)
    with np.errstate(over="ignore"):
        rounded = cells.astype(np.float32)
    rounded += 0  # turns −0 into 0
    return rounded.view(np.uint32)


def _as_number(cell: Any) -> float:
    if type(cell) is not str and isinstance(cell, Real | np.bool_):  # the second test is slow
        return float(cell)
    text = str(cell)
    return np.nan if text in ("None", "<NA>") else zlib.crc32(text.encode(errors="replace"))
