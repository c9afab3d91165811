"""Kernel discriminant analysis and kernel ridge regression, in closed form."""

from typing import ClassVar, override

import numpy as np
from scipy.linalg import cholesky, solve_triangular

from baselines.base import Baseline, Classifier, Regressor
from baselines.linalg import compute_squared_distances, multiply_stack
from baselines.linear_model.ridge import PENALTIES, KernelFit, fit_linear_path, tune_kernel_model
from baselines.metrics import cross_validate_candidates, select_candidate
from sdp.constraints import SEED, Constraints
from sdp.model_selection import Folds, make_subsample_mask
from sdp.preprocessing.scale_factors import compute_pareto_scales
from sdp.preprocessing.whitening import Whitener, fit_whitener
from sdp.task import Task

# In units of one over the mean squared distance.
_GAMMAS = (0.05, 0.5)
# Whitening attenuates the components that hold more than this fraction of the variance.
_WHITENING_FRACTION = 0.003
# Above this, all rows are fitted in the span of a sample of them (the Nystroem approximation).
_MAX_EXACT_ROW_COUNT = 1500
_LANDMARK_COUNT = 1000
_JITTER = 1e-10


class BaseKernel(Baseline):
    """An RBF kernel on Pareto-scaled channels. Whitening, gamma and the penalty are tuned.

    Args:
        random_state: Seed of the inner folds.

    Attributes:
        mean_: The mean of each channel.
        scale_: The Pareto scale of each channel.
        is_whitened_: Whether whitening was selected.
        components_: The directions that whitening attenuates. There are none without it.
        attenuations_: The fraction that is removed along each of ``components_``.
        gamma_: The kernel coefficient.
        vectors_: The transformed training rows or, in a large data set, 1,000 of them.
        weights_: Dual coefficients of shape (rows, outputs).
        intercepts_: One for each output.
    """

    _parameter_constraints: ClassVar[Constraints] = {"random_state": SEED}
    _max_row_count = 20_000
    mean_: np.ndarray
    scale_: np.ndarray
    is_whitened_: bool
    components_: np.ndarray
    attenuations_: np.ndarray
    gamma_: float
    vectors_: np.ndarray
    weights_: np.ndarray
    intercepts_: np.ndarray

    def __init__(self, random_state: int | None = 0) -> None:
        self.random_state = random_state

    @override
    def get_fitted_summary(self) -> dict[str, str]:
        return {"Whitened": "yes" if self.is_whitened_ else "no", "Gamma": f"{self.gamma_:.3g}"}

    @override
    def _fit(self, X: np.ndarray, y: np.ndarray, groups: np.ndarray) -> None:
        self.mean_ = X.mean(axis=0)
        self.scale_ = compute_pareto_scales(X)
        X = (X - self.mean_) / self.scale_
        folds = self._make_folds(y, groups)
        whitener = fit_whitener(X, _WHITENING_FRACTION * np.vdot(X, X) or 1.0)
        # Stored arrays are rounded to float32 before they are used, so a loaded model is exact.
        whitener = whitener._replace(components=whitener.components.astype(np.float32))
        is_landmark = np.ones(len(y), dtype=bool)
        if len(y) > _MAX_EXACT_ROW_COUNT:
            is_landmark = make_subsample_mask(y, self.task, _LANDMARK_COUNT, self.random_state)
        candidates = []
        for is_whitened in (False, True):
            vectors = (whitener.transform(X) if is_whitened else X).astype(np.float32)
            rows = vectors.astype(float)
            distances = compute_squared_distances(rows, rows[is_landmark])
            for gamma in np.divide(_GAMMAS, distances.mean() or 1.0):
                kernel = np.exp(-gamma * distances)
                if is_landmark.all():
                    fit = tune_kernel_model(kernel, y, self.task, folds)
                else:
                    fit = _tune_nystroem_model(kernel, is_landmark, y, self.task, folds)
                candidates.append((fit, gamma, vectors[is_landmark], is_whitened))
        best = min(candidates, key=lambda candidate: candidate[0].loss)
        fit, self.gamma_, self.vectors_, self.is_whitened_ = best
        self._set_cv_results(fit.out_of_fold_scores, y)
        self.weights_ = fit.weights
        self.intercepts_ = fit.intercepts
        components = whitener.components
        self.components_ = components if self.is_whitened_ else components[:0].copy()
        self.attenuations_ = whitener.attenuations[: len(self.components_)]

    @override
    def _compute_scores(self, X: np.ndarray) -> np.ndarray:
        whitener = Whitener(self.components_, self.attenuations_)
        rows = whitener.transform((X - self.mean_) / self.scale_)
        kernel = np.exp(-self.gamma_ * compute_squared_distances(rows, self.vectors_.astype(float)))
        return kernel @ self.weights_ + self.intercepts_


class KernelClassifier(Classifier, BaseKernel):
    """Kernel discriminant analysis with an RBF kernel."""


class KernelRegressor(Regressor, BaseKernel):
    """Kernel ridge regression with an RBF kernel."""


def _tune_nystroem_model(
    kernel: np.ndarray, is_landmark: np.ndarray, y: np.ndarray, task: Task, folds: Folds
) -> KernelFit:
    """Do as ``tune_kernel_model``, for a ``kernel`` with a column for each landmark row only."""
    factor = cholesky(kernel[is_landmark] + _JITTER * np.eye(kernel.shape[1]), lower=True)
    features = solve_triangular(factor, kernel.T, lower=True).T

    def score_fold(train: np.ndarray, validation: np.ndarray) -> np.ndarray:
        mean = features[train].mean(axis=0)
        path = fit_linear_path(features[train] - mean, y[train], task, PENALTIES)
        return multiply_stack(features[validation] - mean, path.weights) + path.intercepts

    scores = cross_validate_candidates(score_fold, y, task, folds, len(PENALTIES))
    index, loss = select_candidate(scores, y, task)
    mean = features.mean(axis=0)
    path = fit_linear_path(features - mean, y, task, PENALTIES[index : index + 1])
    weights = solve_triangular(factor, path.weights[0], lower=True, trans="T")
    return KernelFit(loss, scores[index], weights, path.intercepts[0, 0] - mean @ path.weights[0])
