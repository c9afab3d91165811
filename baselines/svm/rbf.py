"""An RBF SVM whose C and gamma come from a search."""

from functools import cache
from typing import ClassVar, Literal, override

import numpy as np

from baselines.base import Baseline, Classifier, Regressor
from baselines.linalg import compute_squared_distances
from baselines.metrics import compute_error_rate, compute_loss
from baselines.parallel import open_thread_pool
from baselines.search.base import Search
from baselines.search.grid import Grid
from baselines.svm.cross_validation import KernelCrossValidator
from baselines.svm.solver import compute_class_scores, solve_svm
from sdp.constraints import (
    BOOLEAN,
    NON_NEGATIVE_NUMBER,
    POSITIVE_NUMBER,
    SEED,
    SEQUENCE,
    Constraints,
    require_at_least,
    require_one_of,
)
from sdp.preprocessing.scale_factors import compute_deviations, compute_ranges
from sdp.task import Task
from sdp.utils.progress import track_progress


class BaseSVM(Baseline):
    """Searches C and gamma by cross-validation over specimens, on distances computed once.

    Args:
        search: A grid or a swarm. The default is a grid with steps of a factor of 4.
        C: The bounds of the penalty, or one fixed value.
        gamma: The bounds of the kernel coefficient, or one fixed value.
        relative_gamma: Give gamma in units of one over the mean squared distance between rows.
        log_space: Search the base-2 logarithms of C and gamma.
        scaling: How each variable, and a regression target, is scaled first.
        count_errors: In classification, minimise the error rate instead of the log loss.
        epsilon: In regression, the error that has no cost, in units of the scaled target.
        folds: Number of inner folds. The default is 5, or 3 on a large data set.
        random_state: Seed of the inner folds.

    Attributes:
        mean_: The mean of each variable.
        scale_: The scale of each variable.
        C_: The selected penalty.
        gamma_: The selected kernel coefficient, in absolute units.
        search_history_: A row of C, gamma and loss for each evaluation, in order.
        vectors_: The scaled support vectors.
        weights_: Their dual coefficients.
        intercepts_: One for each pair of classes, or one in regression.
    """

    _parameter_constraints: ClassVar[Constraints] = {
        "search": [Search, None],
        "C": [SEQUENCE, POSITIVE_NUMBER],
        "gamma": [SEQUENCE, POSITIVE_NUMBER],
        "relative_gamma": [BOOLEAN],
        "log_space": [BOOLEAN],
        "scaling": [require_one_of("standard", "minmax", "none")],
        "count_errors": [BOOLEAN],
        "epsilon": [NON_NEGATIVE_NUMBER],
        "folds": [require_at_least(2), None],
        "random_state": SEED,
    }
    _max_row_count = 4000
    mean_: np.ndarray
    scale_: np.ndarray
    C_: float
    gamma_: float
    search_history_: np.ndarray
    vectors_: np.ndarray
    weights_: np.ndarray
    intercepts_: np.ndarray

    def __init__(
        self,
        search: Search | None = None,
        C: tuple[float, float] | float = (2**-1, 2**15),
        gamma: tuple[float, float] | float = (2**-11, 2**3),
        relative_gamma: bool = True,
        log_space: bool = True,
        scaling: Literal["standard", "minmax", "none"] = "standard",
        count_errors: bool = False,
        epsilon: float = 0.02,
        folds: int | None = None,
        random_state: int | None = 0,
    ) -> None:
        self.search = search
        self.C = C
        self.gamma = gamma
        self.relative_gamma = relative_gamma
        self.log_space = log_space
        self.scaling = scaling
        self.count_errors = count_errors
        self.epsilon = epsilon
        self.folds = folds
        self.random_state = random_state

    @override
    def get_fitted_summary(self) -> dict[str, str]:
        return {"C": f"{self.C_:.5g}", "Gamma": f"{self.gamma_:.3g}"}

    @override
    def _fit(self, X: np.ndarray, y: np.ndarray, groups: np.ndarray) -> None:
        self.mean_ = X.mean(axis=0)
        self.scale_ = self._compute_scale(X)
        X = (X - self.mean_) / self.scale_
        exponents = compute_squared_distances(X, X)
        gamma_unit = 1 / (exponents.mean() or 1.0) if self.relative_gamma else 1.0
        exponents *= -gamma_unit
        is_regression = self.task == Task.REGRESSION
        y_mean = y.mean() if is_regression else 0
        y_scale = self._compute_scale(y) if is_regression else 1
        scaled_y = (y - y_mean) / y_scale if is_regression else y

        folds = self._make_folds(y, groups, self.folds)
        validator = KernelCrossValidator(scaled_y, self.task, folds, self.epsilon)
        self.C_, gamma = self._search_hyperparameters(exponents, validator)
        self.gamma_ = gamma * gamma_unit
        kernel = np.exp(gamma * exponents)
        scores = validator.align_scores(validator.compute_scores(kernel, self.C_))
        self._set_cv_results(scores * y_scale + y_mean, y)

        weights, intercepts = solve_svm(kernel, scaled_y, self.task, self.C_, self.epsilon)
        is_support = weights.any(axis=1)
        self.vectors_ = X[is_support]
        self.weights_ = weights[is_support] * y_scale
        self.intercepts_ = intercepts * y_scale + y_mean

    @override
    def _compute_scores(self, X: np.ndarray) -> np.ndarray:
        distances = compute_squared_distances((X - self.mean_) / self.scale_, self.vectors_)
        return np.exp(-self.gamma_ * distances) @ self.weights_ + self.intercepts_

    def _search_hyperparameters(
        self, exponents: np.ndarray, validator: KernelCrossValidator
    ) -> tuple[float, float]:
        """Return the best C and gamma for the kernel ``exp(gamma * exponents)``."""
        bounds = np.column_stack([_get_bounds("C", self.C), _get_bounds("gamma", self.gamma)])
        if not validator.folds:
            self.search_history_ = np.empty((0, 3))
            C, gamma = np.sqrt(bounds.prod(axis=0))
            return float(C), float(gamma)
        low, high = np.log2(bounds) if self.log_space else bounds
        decode_points = np.exp2 if self.log_space else np.asarray
        search = self.search or Grid()
        progress = track_progress(
            "Searching C and gamma", total=search.count_evaluations(low, high)
        )

        # Swarms often revisit a point, especially on the bounds.
        @cache
        def evaluate_point(C: float, gamma: float) -> float:
            scores = validator.compute_scores(np.exp(gamma * exponents), C)
            if self.count_errors and self.task == Task.CLASSIFICATION:
                return compute_error_rate(scores, validator.y_validation)
            return compute_loss(scores, validator.y_validation, self.task)

        def evaluate_batch(points: np.ndarray) -> np.ndarray:
            losses = np.empty(len(points))
            for index, loss in enumerate(pool.map(evaluate_point, *decode_points(points).T)):
                losses[index] = loss
                progress.update()
            return losses

        with open_thread_pool() as pool, progress:
            result = search.minimize(evaluate_batch, low, high)
        self.search_history_ = np.c_[decode_points(result.points), result.losses]
        C, gamma = decode_points(result.best_point)
        return float(C), float(gamma)

    def _compute_scale(self, values: np.ndarray) -> np.ndarray:
        if self.scaling == "none":
            return np.ones(values.shape[1:])
        return compute_deviations(values) if self.scaling == "standard" else compute_ranges(values)


class SVMClassifier(Classifier, BaseSVM):
    """A one-versus-one RBF SVM whose C and gamma come from a search."""

    @override
    def _compute_scores(self, X: np.ndarray) -> np.ndarray:
        return compute_class_scores(super()._compute_scores(X), len(self.classes_))


class SVMRegressor(Regressor, BaseSVM):
    """RBF support vector regression whose C and gamma come from a search."""


def _get_bounds(name: str, value: tuple[float, float] | float) -> np.ndarray:
    bounds = np.atleast_1d(np.asarray(value, dtype=float))
    if bounds.shape not in ((1,), (2,)) or not 0 < bounds[0] <= bounds[-1]:
        raise ValueError(f"{name} must be (low, high) with 0 < low <= high, got {value}.")
    return bounds[[0, -1]]
