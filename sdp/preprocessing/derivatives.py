"""Savitzky-Golay filters, also for an axis whose steps are not all equal."""

from functools import lru_cache
from math import factorial

import numpy as np
from scipy.ndimage import correlate1d
from scipy.sparse import csr_array

POLYNOMIAL_DEGREE = 2
# Positions that stay this close to an even grid, in steps, differ from it only by rounding.
_MAX_DEVIATION_IN_STEPS = 0.3
# A step this many times as long as the adjacent ones separates two intervals of the axis.
_MIN_GAP_RATIO = 8


def get_uneven_positions(axis: np.ndarray) -> np.ndarray | None:
    """Return ``axis`` if its steps differ, or None if it is an even grid."""
    grid, step = np.linspace(axis[0], axis[-1], len(axis), retstep=True)
    return axis if np.abs(axis - grid).max() > _MAX_DEVIATION_IN_STEPS * step else None


def apply_even_filter(X: np.ndarray, window: int, order: int) -> np.ndarray:
    """Return SciPy's ``savgol_filter`` in the mode ``nearest``, without its slow import."""
    offsets = np.arange(window) - (window - 1) / 2
    weights = _compute_filter_weights(offsets[:, None] ** np.arange(POLYNOMIAL_DEGREE + 1), order)
    return correlate1d(X, weights, mode="nearest", origin=window % 2 - 1)


def apply_uneven_filter(
    X: np.ndarray, positions: np.ndarray, window: int, order: int
) -> np.ndarray:
    """Return each row's smoothed derivative of this ``order``, in units of the median step.

    Each channel gets a least-squares polynomial over the true positions of ``window`` channels.
    No window reaches across a gap in the axis.
    """
    matrix = _build_filter_matrix(np.asarray(positions, dtype=float).tobytes(), window, order)
    return np.ascontiguousarray((matrix @ X.T).T)


def _compute_filter_weights(design: np.ndarray, order: int) -> np.ndarray:
    """Return the weights that give a derivative of the least-squares polynomial at offset 0."""
    return factorial(order) * np.linalg.pinv(design)[..., order, :]


@lru_cache(16)
def _build_filter_matrix(position_bytes: bytes, window: int, order: int) -> csr_array:
    positions = np.frombuffer(position_bytes)
    channels, steps = np.arange(len(positions)), np.diff(positions)
    adjacent_steps = np.minimum(np.r_[np.inf, steps[:-1]], np.r_[steps[1:], np.inf])
    interval_ids = np.r_[0, np.cumsum(steps > _MIN_GAP_RATIO * adjacent_steps)]
    interval_starts = np.unique(interval_ids, return_index=True)[1][interval_ids]
    interval_stops = interval_starts + np.bincount(interval_ids)[interval_ids]
    starts = np.maximum(
        np.minimum(channels - window // 2, interval_stops - window), interval_starts
    )
    columns = starts[:, None] + np.arange(window)
    is_inside = columns < interval_stops[:, None]
    columns = columns.clip(max=len(positions) - 1)
    offsets = (positions[columns] - positions[:, None]) / np.median(steps)
    design = offsets[..., None] ** np.arange(POLYNOMIAL_DEGREE + 1) * is_inside[..., None]
    weights = _compute_filter_weights(design, order)
    indices = channels.repeat(window), columns.ravel()
    return csr_array((weights.ravel(), indices), shape=(len(positions), len(positions)))
