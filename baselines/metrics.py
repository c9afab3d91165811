"""Losses of out-of-fold scores, and temperature scaling.

``y`` holds class indices or float targets. A row that no fold held out has NaN scores, and is
ignored.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from sdp.model_selection import Folds
from sdp.task import Task

_MIN_PROBABILITY = 1e-300


class TemperatureFit(NamedTuple):
    """The minimum log loss of ``softmax(inverse_temperature * scores)``, and its argument."""

    loss: float
    inverse_temperature: float


def encode_as_columns(y: np.ndarray, task: Task) -> np.ndarray:
    """Return a one-hot column for each class, or the targets as one column."""
    return y[:, None] if task == Task.REGRESSION else np.eye(y.max() + 1)[y]


def compute_log_probabilities(probabilities: np.ndarray) -> np.ndarray:
    """Return the finite logarithms of ``probabilities``."""
    return np.log(probabilities.astype(float).clip(min=_MIN_PROBABILITY))


def cross_validate_candidates(
    score_fold: Callable[[np.ndarray, np.ndarray], np.ndarray],
    y: np.ndarray,
    task: Task,
    folds: Folds,
    candidate_count: int,
) -> np.ndarray:
    """Return out-of-fold scores of shape (candidates, rows, outputs).

    ``score_fold`` takes the training and the validation indices, and scores the latter.
    """
    scores = np.full((candidate_count, *encode_as_columns(y, task).shape), np.nan)
    for train, validation in folds:
        scores[:, validation] = score_fold(train, validation)
    return scores


def select_candidate(scores: np.ndarray, y: np.ndarray, task: Task) -> tuple[int, float]:
    """Return the index and the loss of the best of the candidates in ``scores``.

    The candidates are ordered from the most regularised. Without folds, the one at a third of
    the list is selected.
    """
    losses = [compute_loss(candidate, y, task) for candidate in scores]
    index = int(np.argmin(losses)) if any(losses) else len(losses) // 3
    return index, losses[index]


def compute_loss(scores: np.ndarray, y: np.ndarray, task: Task) -> float:
    """Return the calibrated log loss or the mean squared error, or 0 if no row has scores."""
    if task == Task.CLASSIFICATION:
        return fit_temperature(scores, y).loss
    scores, y = _drop_unscored_rows(scores, y)
    return float(np.mean((scores[:, 0] - y) ** 2)) if len(y) else 0.0


def compute_error_rate(scores: np.ndarray, y: np.ndarray) -> float:
    """Return the fraction of rows whose highest score is not that of their class."""
    return float(np.mean(scores.argmax(axis=1) != y)) if len(y) else 0.0


def fit_temperature(scores: np.ndarray, y: np.ndarray) -> TemperatureFit:
    """Return the temperature scaling of ``scores`` that minimises the log loss."""
    from scipy.optimize import minimize_scalar

    scores, y = _drop_unscored_rows(scores, y)
    if not len(y):
        return TemperatureFit(0.0, 1.0)
    margins = scores - scores.max(axis=1, keepdims=True)
    scale = -margins.mean() or 1.0
    # Platt's label smoothing keeps the optimum finite when every row is correct.
    smoothing = 1 / (len(y) + 2)
    true_margin = margins[np.arange(len(y)), y].mean()
    target_margin = (1 - smoothing) * true_margin + smoothing * margins.mean()

    def compute_log_loss(log_factor: float) -> float:
        factor = np.exp(log_factor) / scale
        return np.log(np.exp(factor * margins).sum(axis=1)).mean() - factor * target_margin

    result = minimize_scalar(
        compute_log_loss, bounds=(-5, 7), method="bounded", options={"xatol": 0.02}
    )
    return TemperatureFit(float(result.fun), float(np.exp(result.x) / scale))


def _drop_unscored_rows(scores: np.ndarray, y: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    is_scored = ~np.isnan(scores[:, 0])
    return (scores, y) if is_scored.all() else (scores[is_scored], y[is_scored])
