"""Shrinkage linear discriminant analysis."""

from typing import Any, ClassVar, override

import numpy as np

from baselines.base import Classifier
from baselines.linear_model.base import LinearPathModel
from baselines.linear_model.ridge import RegularizationPath, fit_linear_path
from sdp.constraints import POSITIVE_FRACTION, SEED, Constraints
from sdp.model_selection import Folds
from sdp.preprocessing.scale_factors import compute_deviations

_SHRINKAGES = np.array([0.9, 0.6, 0.3, 0.1, 0.03, 0.01, 3e-3, 1e-3, 3e-4, 1e-4, 1e-5, 1e-6])


class ShrinkageLDA(Classifier, LinearPathModel):
    """LDA on standardised channels, with the pooled covariance shrunk towards its mean variance.

    Args:
        shrinkage: In (0, 1]. The default selects it by cross-validation over specimens.
        random_state: Seed of the inner folds.
    """

    _parameter_constraints: ClassVar[Constraints] = {
        "shrinkage": [POSITIVE_FRACTION, None],
        "random_state": SEED,
    }

    def __init__(self, shrinkage: float | None = None, random_state: int | None = 0) -> None:
        self.shrinkage = shrinkage
        self.random_state = random_state

    @override
    def _list_candidates(self, X: np.ndarray, y: np.ndarray, folds: Folds) -> np.ndarray:
        return _SHRINKAGES if self.shrinkage is None else np.array([self.shrinkage])

    @override
    def _describe_candidate(self, candidate: np.ndarray) -> dict[str, float]:
        return {"shrinkage": float(candidate)}

    @override
    def _fit_path(self, X: np.ndarray, y: np.ndarray, candidates: np.ndarray) -> RegularizationPath:
        mean, scale = X.mean(axis=0), compute_deviations(X)
        penalties = convert_shrinkage_to_penalty(candidates, X.shape[1])
        weights, intercepts = fit_linear_path((X - mean) / scale, y, self.task, penalties)
        log_priors = np.log(np.bincount(y) / len(y))
        covariance_weights = _compute_covariance_weight(candidates)[:, None, None]
        weights = weights / covariance_weights / scale[:, None]
        intercepts = log_priors + (intercepts - log_priors) / covariance_weights
        return RegularizationPath(weights, intercepts - mean[None] @ weights)


def convert_shrinkage_to_penalty(shrinkage: Any, channel_count: int) -> Any:
    """Return the ridge penalty that gives the same discriminants as ``shrinkage``."""
    return shrinkage / _compute_covariance_weight(shrinkage) / channel_count


def _compute_covariance_weight(shrinkage: Any) -> Any:
    return np.maximum(1 - shrinkage, 1e-6)
