"""Ridge regression and regularised LDA, primal and dual, for many penalties at once.

``y`` holds class indices or float targets. A penalty is relative to the total within-class
variance, or in regression to the total variance.
"""

from typing import NamedTuple

import numpy as np

from baselines.linalg import multiply_stack, solve_ridges
from baselines.metrics import cross_validate_candidates, encode_as_columns, select_candidate
from sdp.model_selection import Folds
from sdp.task import Task

PENALTIES = 10 ** -np.arange(1, 9.1, 0.5)


class RegularizationPath(NamedTuple):
    """Linear models with weights (models, inputs, outputs) and intercepts (models, 1, outputs)."""

    weights: np.ndarray
    intercepts: np.ndarray


class KernelFit(NamedTuple):
    """A model whose scores are ``kernel @ weights + intercepts``, with its cross-validation."""

    loss: float
    out_of_fold_scores: np.ndarray
    weights: np.ndarray
    intercepts: np.ndarray


def split_signal_and_noise(
    X: np.ndarray, y: np.ndarray, task: Task
) -> tuple[np.ndarray, np.ndarray]:
    """Return the two terms of the normal equations of the centred rows ``X``.

    Returns:
        The class means, or the covariance with the target, as one column for each output; and
        rows whose Gram matrix is the within-class, or the total, covariance.
    """
    signal = X.T @ _compute_row_weights(y, task)
    residuals = X if task == Task.REGRESSION else X - signal.T[y]
    return signal, residuals / np.sqrt(len(X))


def compute_noise_power(signal: np.ndarray, noise: np.ndarray) -> float:
    """Return the total variance of ``noise``, with a floor for classes that have one row each."""
    return max(np.vdot(noise, noise), 1e-12 * np.vdot(signal, signal)) or 1.0


def fit_linear_path(
    X: np.ndarray, y: np.ndarray, task: Task, penalties: np.ndarray
) -> RegularizationPath:
    """Return the linear model of the centred rows ``X`` for each of ``penalties``."""
    signal, noise = split_signal_and_noise(X, y, task)
    ridges = penalties * compute_noise_power(signal, noise)
    if X.shape[1] <= len(X):
        weights = solve_ridges(noise.T @ noise, signal, ridges)
    else:
        # By Woodbury's identity, only a system of rows by rows is solved.
        duals = solve_ridges(noise @ noise.T, noise @ signal, ridges)
        weights = (signal - multiply_stack(noise.T, duals)) / ridges[:, None, None]
    return RegularizationPath(weights, _compute_intercepts(weights, signal, y, task))


def fit_kernel_path(
    kernel: np.ndarray, y: np.ndarray, task: Task, penalties: np.ndarray
) -> RegularizationPath:
    """Return the models of ``fit_linear_path`` in dual form, with a weight for each row."""
    offsets = kernel.mean(axis=0) - kernel.mean() / 2
    centered = kernel - offsets - offsets[:, None]
    row_weights = _compute_row_weights(y, task)
    signal = centered @ row_weights

    def subtract_class_means(columns: np.ndarray) -> np.ndarray:
        if task == Task.REGRESSION:
            return columns
        return columns - (row_weights.T @ columns)[..., y, :]

    noise = subtract_class_means(subtract_class_means(centered).T) / len(y)
    ridges = penalties * (max(noise.trace(), 1e-12 * np.vdot(row_weights, signal)) or 1.0)
    duals = solve_ridges(noise, subtract_class_means(signal), ridges)
    weights = (row_weights - subtract_class_means(duals) / len(y)) / ridges[:, None, None]
    weights -= weights.mean(axis=1, keepdims=True)
    intercepts = _compute_intercepts(weights, signal, y, task) - offsets[None] @ weights
    return RegularizationPath(weights, intercepts)


def tune_kernel_model(kernel: np.ndarray, y: np.ndarray, task: Task, folds: Folds) -> KernelFit:
    """Return the dual model with the one of ``PENALTIES`` that has the lowest loss on ``folds``."""

    def score_fold(train: np.ndarray, validation: np.ndarray) -> np.ndarray:
        path = fit_kernel_path(kernel[np.ix_(train, train)], y[train], task, PENALTIES)
        return multiply_stack(kernel[np.ix_(validation, train)], path.weights) + path.intercepts

    scores = cross_validate_candidates(score_fold, y, task, folds, len(PENALTIES))
    index, loss = select_candidate(scores, y, task)
    path = fit_kernel_path(kernel, y, task, PENALTIES[index : index + 1])
    return KernelFit(loss, scores[index], path.weights[0], path.intercepts[0, 0])


def _compute_row_weights(y: np.ndarray, task: Task) -> np.ndarray:
    """Return the row weights that give each class's mean, or the covariance with the target."""
    if task == Task.REGRESSION:
        return (y - y.mean())[:, None] / len(y)
    return encode_as_columns(y, task) / np.bincount(y)


def _compute_intercepts(
    weights: np.ndarray, signal: np.ndarray, y: np.ndarray, task: Task
) -> np.ndarray:
    if task == Task.REGRESSION:
        return np.full((len(weights), 1, 1), y.mean())
    return np.log(np.bincount(y) / len(y)) - (signal * weights).sum(axis=1, keepdims=True) / 2
