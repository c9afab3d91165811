"""Regularised whitening, stored as a low-rank correction."""

from typing import NamedTuple

import numpy as np

_MIN_ATTENUATION = 0.01


class Whitener(NamedTuple):
    """A symmetric linear map that attenuates a few orthonormal directions.

    Attributes:
        components: The directions, one a row.
        attenuations: The fraction that is removed along each direction.
    """

    components: np.ndarray
    attenuations: np.ndarray

    def transform(self, X: np.ndarray) -> np.ndarray:
        """Return the whitened rows."""
        return X - (X @ self.components.T * self.attenuations) @ self.components


def fit_whitener(rows: np.ndarray, ridge: float) -> Whitener:
    """Return the map ``(1 + rows.T @ rows / ridge) ** -0.5``, without its negligible components."""
    is_wide = len(rows) < rows.shape[1]
    eigenvalues, eigenvectors = np.linalg.eigh(rows @ rows.T if is_wide else rows.T @ rows)
    attenuations = 1 - (1 + eigenvalues.clip(min=0) / ridge) ** -0.5
    is_kept = attenuations > _MIN_ATTENUATION
    components = eigenvectors.T[is_kept]
    if is_wide:
        components = components @ rows / np.sqrt(eigenvalues[is_kept, None])
    return Whitener(components, attenuations[is_kept])
