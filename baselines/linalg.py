"""The matrix operations that take most of the baselines' time."""

import numpy as np
from scipy.linalg import lapack

from baselines.parallel import BLAS_POOLS

# NumPy and SciPy each load a BLAS, whose threads contend on matrices smaller than this.
_MIN_THREADED_SIZE = 1200


def compute_squared_distances(A: np.ndarray, B: np.ndarray) -> np.ndarray:
    """Return the squared Euclidean distance between each row of ``A`` and each row of ``B``."""
    squared_norms = np.einsum("ij,ij->i", A, A)[:, None] + np.einsum("ij,ij->i", B, B)
    return np.maximum(squared_norms - 2 * (A @ B.T), 0)


def multiply_stack(A: np.ndarray, stack: np.ndarray) -> np.ndarray:
    """Return ``A @ stack`` as one matrix product, which reads ``A`` only once."""
    return np.tensordot(A, stack, (1, 1)).swapaxes(0, 1)


def solve_ridges(gram: np.ndarray, B: np.ndarray, ridges: np.ndarray) -> np.ndarray:
    """Return ``solve(gram + ridge * identity, B)`` for each of ``ridges``, stacked."""
    with BLAS_POOLS.limit(limits=1 if len(gram) < _MIN_THREADED_SIZE else None):
        if len(ridges) > 1 and len(gram) > 2:
            return _solve_tridiagonalized(gram, B, ridges)
        return np.array([np.linalg.solve(gram + ridge * np.eye(len(gram)), B) for ridge in ridges])


def _solve_tridiagonalized(gram: np.ndarray, B: np.ndarray, ridges: np.ndarray) -> np.ndarray:
    """Share one Householder reduction, at a quarter of the cost of an eigendecomposition."""
    reflectors, diagonal, off_diagonal, tau, _ = lapack.dsytrd(
        gram.T, lower=1, lwork=64 * len(gram)
    )
    reflectors = np.asfortranarray(reflectors[1:, :-1])

    def apply_reflectors(columns: np.ndarray, transpose: str) -> np.ndarray:
        workspace_size = 64 * columns.shape[1] + 8192
        result = lapack.dormqr("L", transpose, reflectors, tau, columns[1:], workspace_size)
        return np.vstack([columns[:1], result[0]])

    B = apply_reflectors(B, "T")
    solutions = [
        lapack.dgtsv(off_diagonal, diagonal + ridge, off_diagonal, B)[3] for ridge in ridges
    ]
    return np.array(np.hsplit(apply_reflectors(np.hstack(solutions), "N"), len(ridges)))
