"""Pseudo-random numbers keyed on a row's content, so that batching cannot change a draw."""

from hashlib import blake2b
from numbers import Real

import numpy as np
from scipy import sparse

from .tables import Array, Table


def keyed_uniforms(X: Table, seed: int) -> Array:
    """A number in [0, 1) for each row; the same for dense, sparse and float32 copies of it."""
    if sparse.issparse(X):
        cells = _cell_hashes(_number_bits(X.data), X.indices, seed)
        running = np.concatenate([np.zeros(1, np.uint64), np.cumsum(cells)])
        sums = running[X.indptr[1:]] - running[X.indptr[:-1]]
    else:
        values = np.asarray(X).reshape(X.shape[0], -1)
        if values.dtype.kind in "biuf":
            bits = _number_bits(values)
        else:
            bits = np.fromiter(map(_object_bits, values.flat), np.uint64).reshape(values.shape)
        sums = _cell_hashes(bits, np.arange(values.shape[1]), seed).sum(axis=1)
    return (_scramble(sums + np.uint64(seed)) >> np.uint64(11)) / 2**53


def _cell_hashes(bits: Array, columns: Array, seed: int) -> Array:
    """Zeros hash to zero, so that leaving them out changes nothing."""
    keys = _scramble(columns.astype(np.uint64) + np.uint64(seed << 32))
    return _scramble(bits ^ keys) - _scramble(keys)


def _number_bits(values: Array) -> Array:
    """Rounded to float32's precision: an earlier step's last digits can depend on the batch."""
    mantissas, exponents = np.frexp(np.asarray(values, dtype=np.float64))
    with np.errstate(over="ignore"):
        rounded = np.ldexp(mantissas.astype(np.float32).astype(np.float64), exponents) + 0.0
    return np.where(np.isnan(rounded), np.nan, rounded).view(np.uint64)


def _object_bits(value: object) -> int:
    if value is None or isinstance(value, Real | np.bool_):
        return int(_number_bits(np.array([value], dtype=float))[0])
    return int.from_bytes(
        blake2b(str(value).encode(errors="replace"), digest_size=8).digest(), "big"
    )


def _scramble(x: Array) -> Array:
    """The finaliser of SplitMix64 (Steele, Lea and Flood), with Stafford's constants."""
    for shift, multiplier in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB)):
        x = (x ^ (x >> np.uint64(shift))) * np.uint64(multiplier)
    return x ^ (x >> np.uint64(31))
