"""Factors by which variables are divided."""

import numpy as np


def compute_ranges(X: np.ndarray) -> np.ndarray:
    """Return each column's range, or 1 for a column that is constant up to rounding."""
    return np.where(_find_varying_columns(X), np.ptp(X, axis=0), 1.0)


def compute_deviations(X: np.ndarray) -> np.ndarray:
    """Return each column's standard deviation, or 1 for one that is constant up to rounding."""
    return np.where(_find_varying_columns(X), X.std(axis=0), 1.0)


def compute_pareto_scales(X: np.ndarray) -> np.ndarray:
    """Return the square root of each column's standard deviation, with a floor."""
    if not _find_varying_columns(X).any():
        return np.ones(X.shape[1])
    deviations = X.std(axis=0)
    return np.sqrt(deviations + 1e-3 * deviations.mean())


def _find_varying_columns(X: np.ndarray) -> np.ndarray:
    low, high = X.min(axis=0), X.max(axis=0)
    return high - low > 1e-12 * np.maximum(high, -low)
