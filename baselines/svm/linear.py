"""A linear SVM."""

from typing import ClassVar, override

import numpy as np

from baselines.base import Classifier
from baselines.metrics import compute_loss
from baselines.parallel import open_thread_pool
from baselines.svm.cross_validation import KernelCrossValidator
from baselines.svm.solver import compute_class_scores, solve_svm
from sdp.constraints import SEED, Constraints
from sdp.preprocessing.scale_factors import compute_deviations

# In units of one over the number of variables.
_PENALTIES = 4.0 ** np.arange(-1, 7)


class LinearSVM(Classifier):
    """A one-versus-one linear SVM on standardised variables, with C cross-validated.

    Args:
        random_state: Seed of the inner folds.

    Attributes:
        C_: The selected penalty.
        weights_: Coefficients of shape (variables, pairs of classes).
        intercepts_: One for each pair of classes.
    """

    _parameter_constraints: ClassVar[Constraints] = {"random_state": SEED}
    _max_row_count = 4000
    C_: float
    weights_: np.ndarray
    intercepts_: np.ndarray

    def __init__(self, random_state: int | None = 0) -> None:
        self.random_state = random_state

    @override
    def get_fitted_summary(self) -> dict[str, str]:
        return {"C": f"{self.C_:.3g}"}

    @override
    def _fit(self, X: np.ndarray, y: np.ndarray, groups: np.ndarray) -> None:
        mean, scale = X.mean(axis=0), compute_deviations(X)
        X = (X - mean) / scale
        gram = X @ X.T
        penalties = _PENALTIES / X.shape[1]
        validator = KernelCrossValidator(y, self.task, self._make_folds(y, groups))
        with open_thread_pool() as pool:
            scores = list(pool.map(lambda C: validator.compute_scores(gram, C), penalties))
        losses = [
            compute_loss(candidate, validator.y_validation, self.task) for candidate in scores
        ]
        index = int(np.argmin(losses)) if validator.folds else len(penalties) // 2
        self._set_cv_results(validator.align_scores(scores[index]), y)
        self.C_ = float(penalties[index])
        duals, intercepts = solve_svm(gram, y, self.task, self.C_)
        self.weights_ = X.T @ duals / scale[:, None]
        self.intercepts_ = intercepts - mean @ self.weights_

    @override
    def _compute_scores(self, X: np.ndarray) -> np.ndarray:
        return compute_class_scores(X @ self.weights_ + self.intercepts_, len(self.classes_))
