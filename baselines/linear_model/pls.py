"""Partial least squares regression and discriminant analysis."""

import warnings
from typing import ClassVar, override

import numpy as np

from baselines.base import Classifier, Regressor
from baselines.linear_model.base import LinearPathModel
from baselines.linear_model.ridge import RegularizationPath
from baselines.metrics import encode_as_columns
from sdp.constraints import POSITIVE_INTEGER, SEED, Constraints
from sdp.model_selection import Folds


class BasePLS(LinearPathModel):
    """PLS with the number of components cross-validated over specimens.

    Args:
        max_components: The largest number of components to try.
        random_state: Seed of the inner folds.
    """

    _parameter_constraints: ClassVar[Constraints] = {
        "max_components": [POSITIVE_INTEGER],
        "random_state": SEED,
    }

    def __init__(self, max_components: int = 40, random_state: int | None = 0) -> None:
        self.max_components = max_components
        self.random_state = random_state

    @override
    def _score_candidates(
        self, X: np.ndarray, y: np.ndarray, folds: Folds, candidates: np.ndarray
    ) -> np.ndarray:
        if X.shape[1] > 2 * len(X):
            # PLS is invariant to rotation, so the coordinates in the row space are enough.
            X = np.linalg.qr((X - X.mean(axis=0)).T, mode="r").T
        return super()._score_candidates(X, y, folds, candidates)

    @override
    def _list_candidates(self, X: np.ndarray, y: np.ndarray, folds: Folds) -> np.ndarray:
        row_count = min((len(train) for train, _ in folds), default=len(X))
        max_components = max(1, min(self.max_components, row_count - 1, X.shape[1]))
        return np.arange(1, max_components + 1)

    @override
    def _describe_candidate(self, candidate: np.ndarray) -> dict[str, float]:
        return {"components": int(candidate)}

    @override
    def _fit_path(self, X: np.ndarray, y: np.ndarray, candidates: np.ndarray) -> RegularizationPath:
        from ikpls.numpy import PLS

        Y = encode_as_columns(y, self.task)
        x_mean, y_mean = X.mean(axis=0), Y.mean(axis=0)
        # ikpls stops at an absolute tolerance, which a small derivative would fall below.
        x_scale = (X - x_mean).std() or 1.0
        y_scale = (Y - y_mean).std() or 1.0
        model = PLS(center_X=False, center_Y=False, scale_X=False, scale_Y=False, copy=False)
        # The filter stays, since restoring the filters is not safe while other threads fit.
        warnings.filterwarnings("ignore", ".* is close to zero", UserWarning)
        model.fit((X - x_mean) / x_scale, (Y - y_mean) / y_scale, int(candidates.max()))
        weights = model.B[candidates - 1] * (y_scale / x_scale)
        return RegularizationPath(weights, y_mean - x_mean[None] @ weights)


class PLSClassifier(Classifier, BasePLS):
    """PLS-DA: PLS on one-hot classes, with a cross-validated number of components."""


class PLSRegressor(Regressor, BasePLS):
    """PLS regression with a cross-validated number of components."""
