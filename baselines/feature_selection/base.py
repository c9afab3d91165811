"""The base classes of the selectors that cross-validate their number of variables."""

from typing import ClassVar, override

import numpy as np

from sdp.feature_selection.base import Selector
from sdp.model_selection import Folds, make_inner_folds, make_subsample_mask
from sdp.preprocessing.scale_factors import compute_deviations
from sdp.task import Task

# Thousands of SVMs are fitted, and the time of each is quadratic in the rows.
_MAX_ROW_COUNT = 1000


class CrossValidatedSelector(Selector):
    """Evaluates subsets of several sizes, and keeps the most accurate.

    Attributes:
        counts_: The number of variables in each subset.
        accuracies_: The cross-validated accuracy of each subset.
    """

    __metadata_request__fit: ClassVar = {"groups": True}
    min_keep: int
    random_state: int | None
    counts_: np.ndarray
    accuracies_: np.ndarray

    @override
    def require_channel_count(self, count: int) -> None:
        self.min_keep = max(self.min_keep, count)

    def _make_folds(self, y: np.ndarray, groups: np.ndarray | None) -> Folds:
        return make_inner_folds(y, groups, Task.CLASSIFICATION, self.random_state)


class EliminationSelector(CrossValidatedSelector):
    """Shrinks the subset in rounds, by the coefficients of a linear SVM.

    Attributes:
        notes_: Messages for the user.
    """

    notes_: list[str]

    @override
    def get_notes(self) -> list[str]:
        return self.notes_

    def _prepare_training_data(
        self, X: np.ndarray, y: np.ndarray, groups: np.ndarray | None
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray | None]:
        """Return a bounded sample of standardised rows, their class indices and their groups."""
        X, y = self._validate_training_data(X, y)
        is_sampled = make_subsample_mask(y, Task.CLASSIFICATION, _MAX_ROW_COUNT, self.random_state)
        self.notes_ = []
        if not is_sampled.all():
            self.notes_.append(
                f"The variables were selected on a sample of {is_sampled.sum()} scans."
            )
        X = X[is_sampled]
        if groups is not None:
            groups = np.asarray(groups)[is_sampled]
        return (X - X.mean(axis=0)) / compute_deviations(X), y[is_sampled], groups

    def _select_round(self, counts: np.ndarray, correct_counts: np.ndarray, row_count: int) -> int:
        """Return the last of the most accurate rounds, or 0 if no row was validated."""
        self.counts_ = counts
        self.accuracies_ = correct_counts / max(row_count, 1)
        if not row_count:
            return 0
        scores = np.where(counts >= min(self.min_keep, counts[0]), correct_counts, -1)
        return int(np.flatnonzero(scores == scores.max())[-1])


def compute_importances(weights: np.ndarray) -> np.ndarray:
    """Return each variable's sum of squared SVM coefficients, the ranking criterion of SVM-RFE."""
    return np.einsum("ij,ij->i", weights, weights)
