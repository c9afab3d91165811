"""Normalisation of the rows of a matrix."""

import numpy as np


def normalize_rows(rows: np.ndarray) -> np.ndarray:
    """Return each row scaled to a norm of 1. A row of zeros stays zero."""
    norms = np.linalg.norm(rows, axis=1, keepdims=True)
    return rows / np.maximum(norms, np.finfo(float).tiny)


def center_and_normalize_rows(rows: np.ndarray) -> np.ndarray:
    """Return rows with a mean of 0 and a norm of 1, whose dot products are correlations."""
    return normalize_rows(rows - rows.mean(axis=1, keepdims=True))
