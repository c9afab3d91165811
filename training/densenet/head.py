"""A linear head on frozen features, fitted in closed form."""

from typing import NamedTuple

import numpy as np
import torch

from baselines.ensemble import compute_blend_weights
from baselines.linear_model.ridge import KernelFit, tune_kernel_model
from baselines.metrics import fit_temperature
from sdp.model_selection import Folds
from sdp.task import Task
from sdp.utils.progress import track_progress
from training.densenet.network import PatternNetwork

# The fit decomposes a matrix of rows by rows.
MAX_HEAD_ROW_COUNT = 2000


class HeadFit(NamedTuple):
    """The out-of-fold scores of a head, and the blend weight of each view."""

    out_of_fold_scores: np.ndarray
    view_weights: list[float]


def fit_head(
    network: PatternNetwork, values: np.ndarray, y: np.ndarray, task: Task, folds: Folds
) -> HeadFit:
    """Set the network's head to a blend of one regularised LDA or ridge model for each view."""
    frozen = network.copy_for_inference()
    views = np.hsplit(values, network.count_views(values.shape[1]))
    fits = [
        _fit_view(frozen.run_inference(frozen.extract_features, view), y, task, folds)
        for view in track_progress("Patterns", views)
    ]
    weights_by_index = compute_blend_weights([fit.loss for fit in fits])
    view_weights = np.array([weights_by_index.get(index, 0.0) for index in range(len(fits))])
    scores = np.tensordot(view_weights, [fit.out_of_fold_scores for fit in fits], 1)
    factor = _fit_inverse_temperature(scores, y, task)
    weights = factor * np.vstack(
        [weight * fit.weights for weight, fit in zip(view_weights, fits, strict=True)]
    )
    intercepts = factor * view_weights @ np.array([fit.intercepts for fit in fits])
    network.resize_head(*weights.T.shape)
    network.classifier.load_state_dict(
        {"weight": torch.tensor(weights.T), "bias": torch.tensor(intercepts)}
    )
    return HeadFit(factor * scores, view_weights.tolist())


def _fit_view(features: np.ndarray, y: np.ndarray, task: Task, folds: Folds) -> KernelFit:
    """Return the calibrated model of one view, with its weights on the unscaled features."""
    mean, deviations = features.mean(axis=0, dtype=float), features.std(axis=0)
    # The floor keeps features that are nearly constant on the training rows from being amplified.
    scale = deviations + (0.1 * deviations.mean() or 1.0)
    scaled = (features - mean) / scale
    fit = tune_kernel_model(scaled @ scaled.T, y, task, folds)
    weights = scaled.T @ fit.weights / scale[:, None]
    intercepts = fit.intercepts - mean @ weights
    factor = _fit_inverse_temperature(fit.out_of_fold_scores, y, task)
    return KernelFit(
        fit.loss, factor * fit.out_of_fold_scores, factor * weights, factor * intercepts
    )


def _fit_inverse_temperature(scores: np.ndarray, y: np.ndarray, task: Task) -> float:
    return 1.0 if task == Task.REGRESSION else fit_temperature(scores, y).inverse_temperature
