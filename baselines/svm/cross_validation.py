"""Cross-validation of an SVM on a precomputed kernel matrix."""

import numpy as np

from baselines.metrics import encode_as_columns
from baselines.svm.solver import compute_class_scores, solve_svm
from sdp.model_selection import Folds
from sdp.task import Task


class KernelCrossValidator:
    """Computes out-of-fold SVM scores for any kernel matrix of one set of rows.

    Attributes:
        y_validation: The entries of ``y`` that the folds hold out, in the order of the folds.
    """

    def __init__(self, y: np.ndarray, task: Task, folds: Folds, epsilon: float = 0.0) -> None:
        self.y = y
        self.task = task
        self.folds = folds
        self.epsilon = epsilon
        self._output_count = encode_as_columns(y, task).shape[1]
        self._rows = np.concatenate([np.arange(0), *(validation for _, validation in folds)])
        self.y_validation = y[self._rows]

    def compute_scores(self, kernel: np.ndarray, C: float) -> np.ndarray:
        """Return a row of scores for each entry of ``y_validation``."""
        parts = [np.empty((0, self._output_count))]
        for train, validation in self.folds:
            columns = kernel.take(train, axis=1)
            weights, intercepts = solve_svm(
                columns.take(train, axis=0), self.y[train], self.task, C, self.epsilon
            )
            scores = columns.take(validation, axis=0) @ weights + intercepts
            if self.task == Task.CLASSIFICATION:
                scores = compute_class_scores(scores, self._output_count)
            parts.append(scores)
        return np.concatenate(parts)

    def align_scores(self, scores: np.ndarray) -> np.ndarray:
        """Return ``scores`` in the order of ``y``, with NaN for the rows that no fold holds out."""
        aligned = np.full((len(self.y), self._output_count), np.nan)
        aligned[self._rows] = scores
        return aligned
