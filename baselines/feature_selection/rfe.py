"""SVM recursive feature elimination."""

from collections.abc import Callable
from typing import ClassVar, Self

import numpy as np
from scipy.linalg.blas import dger

from baselines.feature_selection.base import EliminationSelector, compute_importances
from baselines.parallel import open_thread_pool
from baselines.svm.solver import compute_class_scores, solve_svm
from sdp.constraints import POSITIVE_INTEGER, POSITIVE_NUMBER, SEED, Constraints
from sdp.task import Task
from sdp.utils.progress import track_progress


class SVMRFE(EliminationSelector):
    """Drops the variable with the smallest linear SVM coefficients, one at a time.

    The elimination is repeated inside each inner fold to select the number of variables.

    Args:
        C: Penalty of the SVM, on standardised variables.
        min_keep: The fewest variables to keep.
        random_state: Seed of the inner folds.

    Attributes:
        ranking_: 1 for the last remaining variable, 2 for the one dropped before it, and so on.
    """

    _parameter_constraints: ClassVar[Constraints] = {
        "C": [POSITIVE_NUMBER],
        "min_keep": [POSITIVE_INTEGER],
        "random_state": SEED,
    }
    ranking_: np.ndarray

    def __init__(self, C: float = 1.0, min_keep: int = 1, random_state: int | None = 0) -> None:
        self.C = C
        self.min_keep = min_keep
        self.random_state = random_state

    def fit(self, X: np.ndarray, y: np.ndarray, groups: np.ndarray | None = None) -> Self:
        """Rank and select the variables. ``groups`` has each row's specimen id."""
        X, y, groups = self._prepare_training_data(X, y, groups)
        folds = self._make_folds(y, groups)
        counts = np.arange(X.shape[1], 0, -1)
        splits = [(np.arange(len(y)), np.arange(0)), *folds]
        progress = track_progress("Eliminating variables", total=len(splits) * len(counts))
        with open_thread_pool() as pool, progress:
            runs = pool.map(
                lambda split: self._rank_variables(X, y, split, progress.update), splits
            )
            rankings, correct_counts = zip(*runs, strict=True)
        self.ranking_ = rankings[0]
        row_count = sum(len(validation) for _, validation in folds)
        best_round = self._select_round(counts, np.sum(correct_counts, axis=0), row_count)
        self.support_ = self.ranking_ <= counts[best_round]
        return self

    def _rank_variables(
        self,
        X: np.ndarray,
        y: np.ndarray,
        split: tuple[np.ndarray, np.ndarray],
        on_round_end: Callable[[], object],
    ) -> tuple[np.ndarray, np.ndarray]:
        """Return each variable's rank, and each round's count of correct validation rows."""
        train, validation = split
        variables, validation_variables = X[train].T.copy(), X[validation].T.copy()
        y_train, y_validation = y[train], y[validation]
        class_count = y.max() + 1
        gram = variables.T @ variables
        order = np.arange(len(variables))
        correct_counts = []
        for count in range(len(variables), 0, -1):
            duals, intercepts = solve_svm(gram, y_train, Task.CLASSIFICATION, self.C)
            weights = variables[:count] @ duals
            decisions = validation_variables[:count].T @ weights + intercepts
            predictions = compute_class_scores(decisions, class_count).argmax(axis=1)
            correct_counts.append(np.count_nonzero(predictions == y_validation))
            # A rank-one downdate removes the weakest variable, and the last one takes its row.
            weakest, last = compute_importances(weights).argmin(), count - 1
            dger(-1, variables[weakest], variables[weakest], a=gram.T, overwrite_a=True)
            variables[weakest] = variables[last]
            validation_variables[weakest] = validation_variables[last]
            order[weakest], order[last] = order[last], order[weakest]
            on_round_end()
        return np.argsort(order) + 1, np.array(correct_counts)
