"""The base class of linear models that compute all their candidates in one fit."""

from abc import abstractmethod
from typing import override

import numpy as np

from baselines.base import Baseline
from baselines.linalg import multiply_stack
from baselines.linear_model.ridge import RegularizationPath
from baselines.metrics import cross_validate_candidates, select_candidate
from sdp.model_selection import Folds


class LinearPathModel(Baseline):
    """Cross-validates a regularisation path at the cost of one fit for each fold.

    Attributes:
        best_params_: The selected hyperparameters, by name.
        weights_: Coefficients of shape (channels, outputs).
        intercepts_: One for each output.
    """

    best_params_: dict[str, float]
    weights_: np.ndarray
    intercepts_: np.ndarray

    @abstractmethod
    def _list_candidates(self, X: np.ndarray, y: np.ndarray, folds: Folds) -> np.ndarray:
        """Return the hyperparameters of each candidate, the most regularised first."""

    @abstractmethod
    def _fit_path(self, X: np.ndarray, y: np.ndarray, candidates: np.ndarray) -> RegularizationPath:
        """Return the model of each candidate."""

    @abstractmethod
    def _describe_candidate(self, candidate: np.ndarray) -> dict[str, float]:
        """Return one candidate's hyperparameters by name."""

    @override
    def _fit(self, X: np.ndarray, y: np.ndarray, groups: np.ndarray) -> None:
        folds = self._make_folds(y, groups)
        candidates = self._list_candidates(X, y, folds)
        scores = self._score_candidates(X, y, folds, candidates)
        index, _ = select_candidate(scores, y, self.task)
        self._set_cv_results(scores[index].copy(), y)
        self.best_params_ = self._describe_candidate(candidates[index])
        path = self._fit_path(X, y, candidates[index : index + 1])
        self.weights_ = path.weights[0]
        self.intercepts_ = path.intercepts[0, 0]

    def _score_candidates(
        self, X: np.ndarray, y: np.ndarray, folds: Folds, candidates: np.ndarray
    ) -> np.ndarray:
        def score_fold(train: np.ndarray, validation: np.ndarray) -> np.ndarray:
            path = self._fit_path(X[train], y[train], candidates)
            return multiply_stack(X[validation], path.weights) + path.intercepts

        return cross_validate_candidates(score_fold, y, self.task, folds, len(candidates))

    @override
    def _compute_scores(self, X: np.ndarray) -> np.ndarray:
        return X @ self.weights_ + self.intercepts_

    @override
    def get_fitted_summary(self) -> dict[str, str]:
        return {name.capitalize(): f"{value:.3g}" for name, value in self.best_params_.items()}
