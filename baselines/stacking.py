"""The weights of a mixture of models, fitted to their out-of-fold outputs.

``outputs`` has the shape (models, rows, columns), and holds probabilities or one column of
predictions. ``y`` holds class indices or float targets.
"""

import numpy as np
from scipy.special import log_softmax

from sdp.task import Task

# The prior counts as this many rows, so that a small data set cannot overfit the weights.
_PRIOR_ROW_COUNT = 10
# Predicted targets are highly correlated, so fewer rows determine their weights poorly.
_MIN_REGRESSION_ROW_COUNT = 1000
_MIN_PROBABILITY = 1e-6


def compute_prior_weights(losses: np.ndarray) -> np.ndarray:
    """Return weights that are proportional to ``losses ** -2``."""
    losses = np.clip(losses, 1e-100, None)
    weights = (losses.min() / losses) ** 2
    return weights / weights.sum()


def fit_mixture_weights(
    outputs: np.ndarray, y: np.ndarray, task: Task, prior_weights: np.ndarray
) -> np.ndarray:
    """Return the most probable weights under a Dirichlet prior with the mode ``prior_weights``.

    The likelihood is that of the mean probability or, in regression, of Gaussian residuals of the
    mean prediction. A row that any model has no output for is ignored. With too few rows, the
    result is ``prior_weights``.
    """
    from scipy.optimize import minimize

    is_scored = ~np.isnan(outputs[:, :, 0]).any(axis=0)
    outputs, y = outputs[:, is_scored], y[is_scored]
    if len(y) < (_MIN_REGRESSION_ROW_COUNT if task == Task.REGRESSION else 1):
        return prior_weights
    if task == Task.REGRESSION:
        columns = outputs[:, :, 0] - y
        columns = columns / (np.abs(columns).max() or 1.0)
    else:
        columns = outputs[:, np.arange(len(y)), y] + _MIN_PROBABILITY

    def compute_objective(logits: np.ndarray) -> tuple[float, np.ndarray]:
        log_weights = log_softmax(logits)
        weights = np.exp(log_weights)
        loss, gradient = _compute_negative_log_likelihood(weights, columns, task)
        loss -= _PRIOR_ROW_COUNT * prior_weights @ log_weights
        log_gradient = weights * gradient - _PRIOR_ROW_COUNT * prior_weights
        return loss, log_gradient - weights * log_gradient.sum()

    initial_logits = np.log(prior_weights + 1e-3)
    result = minimize(compute_objective, initial_logits, jac=True, method="L-BFGS-B")
    return np.exp(log_softmax(result.x))


def _compute_negative_log_likelihood(
    weights: np.ndarray, columns: np.ndarray, task: Task
) -> tuple[float, np.ndarray]:
    """Return the loss and its gradient, for residuals or the probabilities of the true classes."""
    mixture = weights @ columns
    if task == Task.CLASSIFICATION:
        return -np.log(mixture).sum(), -columns @ (1 / mixture)
    squared_error = mixture @ mixture + 1e-100
    row_count = len(mixture)
    return row_count / 2 * np.log(squared_error), row_count * (columns @ mixture) / squared_error
