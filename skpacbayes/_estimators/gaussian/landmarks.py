"""A kernel's features: its values against some of the prior rows, made orthonormal."""

from typing import Any

import numpy as np
from scipy import sparse
from sklearn.kernel_approximation import Nystroem

from skpacbayes._data.tables import Array, Matrix, is_sparse
from .features import Features


def nystroem(landmarks: Matrix, settings: Any, seed: int) -> Nystroem:
    gamma = settings.gamma
    if gamma == "scale":
        squares = landmarks.power(2) if is_sparse(landmarks) else landmarks**2
        spread = landmarks.shape[1] * (squares.mean() - landmarks.mean() ** 2)
        gamma = 1 / spread if spread > 0 else 1.0
    shape = {"degree": settings.degree, "coef0": settings.coef0}
    shape = shape if settings.kernel == "poly" else {}
    size = landmarks.shape[0]
    kernel = Nystroem(settings.kernel, gamma=gamma, n_components=size, random_state=seed, **shape)
    return kernel.fit(landmarks).set_output(transform="default")


class SparseLandmarks:
    """`Nystroem` for centred sparse rows, which it could itself take only as a dense table."""

    def __init__(self, landmarks: Features, settings: Any) -> None:
        matrix, (size, width) = landmarks.matrix, landmarks.matrix.shape
        self.shift = np.zeros(width) if landmarks.shift is None else landmarks.shift
        self.columns = sparse.csr_matrix(matrix.T)
        self.offsets = matrix @ self.shift - self.shift @ self.shift
        self.squares = landmarks.norms**2 - 1
        self.degree = settings.degree if settings.kernel == "poly" else None
        self.gamma, self.coef0 = settings.gamma, settings.coef0
        if self.gamma == "scale":
            spread = self.squares.mean() - (matrix.sum() / size - self.shift.sum()) ** 2 / width
            self.gamma = 1 / spread if spread > 0 else 1.0
        values, vectors = np.linalg.eigh(self._kernel(landmarks))
        self.inverse_root = vectors / np.sqrt(np.maximum(np.abs(values), 1e-12)) @ vectors.T

    def transform(self, rows: Features) -> Array:
        return self._kernel(rows) @ self.inverse_root

    def _kernel(self, rows: Features) -> Array:
        products = (rows.matrix @ self.columns).toarray()
        products -= (rows.matrix @ self.shift)[:, None] + self.offsets
        if self.degree is not None:
            return (self.gamma * products + self.coef0) ** self.degree
        distances = (rows.norms**2 - 1)[:, None] + self.squares - 2 * products
        return np.exp(-self.gamma * np.maximum(distances, 0))
