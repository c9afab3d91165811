"""Selection of the number of top-ranked variables."""

from time import perf_counter
from typing import ClassVar, Self

import numpy as np
from sklearn.base import BaseEstimator, clone

from baselines.feature_selection.base import CrossValidatedSelector
from baselines.search.grid import Grid
from baselines.svm.rbf import SVMClassifier
from sdp.base import select_requested_metadata
from sdp.constraints import ESTIMATOR, POSITIVE_INTEGER, SEED, Constraints
from sdp.feature_selection.base import make_top_mask
from sdp.feature_selection.relieff import ReliefF
from sdp.model_selection import Folds
from sdp.utils.progress import track_progress

_CONTROL_COUNT = 3


class TopRanked(CrossValidatedSelector):
    """Cross-validates a model on the top 1, 2, 3, ... variables, ranked anew in each inner fold.

    Args:
        ranker: A selector with ``scores_``. The default is ``ReliefF``.
        estimator: The model. The default is an SVM tuned on a coarse grid.
        keep: A fixed number of variables to keep. The default is the most accurate number.
        min_keep: The fewest variables to try.
        random_state: Seed of the inner folds and the control.

    Attributes:
        scores_: The ranker's score of each variable.
        seconds_: The time to classify one scan, for each of ``counts_``.
        control_count_: The number of random variables in the control.
        control_accuracy_: The model's accuracy on that many random variables.
    """

    _parameter_constraints: ClassVar[Constraints] = {
        "ranker": [ESTIMATOR, None],
        "estimator": [ESTIMATOR, None],
        "keep": [POSITIVE_INTEGER, None],
        "min_keep": [POSITIVE_INTEGER],
        "random_state": SEED,
    }
    scores_: np.ndarray
    seconds_: np.ndarray
    control_count_: int
    control_accuracy_: float

    def __init__(
        self,
        ranker: BaseEstimator | None = None,
        estimator: BaseEstimator | None = None,
        keep: int | None = None,
        min_keep: int = 1,
        random_state: int | None = 0,
    ) -> None:
        self.ranker = ranker
        self.estimator = estimator
        self.keep = keep
        self.min_keep = min_keep
        self.random_state = random_state

    def fit(self, X: np.ndarray, y: np.ndarray, groups: np.ndarray | None = None) -> Self:
        """Rank and select the variables. ``groups`` has each row's specimen id."""
        X, y = self._validate_training_data(X, y)
        groups = np.arange(len(y)) if groups is None else np.asarray(groups)
        variable_count = X.shape[1]
        ranker = self.ranker or ReliefF(random_state=self.random_state)
        self.scores_ = _fit_clone(ranker, X, y, groups).scores_
        folds = self._make_folds(y, groups)
        orders = [
            np.argsort(-_fit_clone(ranker, X[train], y[train], groups[train]).scores_)
            for train, _ in folds
        ]

        counts = np.r_[1, 2, 3, np.geomspace(5, variable_count, 5).round()].astype(int)
        self.counts_ = np.unique(counts.clip(self.min_keep, variable_count))
        results = [
            self._cross_validate(X, y, groups, folds, [order[:count] for order in orders])
            for count in track_progress("Counting variables", self.counts_)
        ]
        self.accuracies_, self.seconds_ = np.transpose(results)
        self.control_count_ = min(_CONTROL_COUNT, variable_count)
        rng = np.random.default_rng(self.random_state)
        random_columns = [rng.permutation(variable_count)[: self.control_count_] for _ in folds]
        self.control_accuracy_, _ = self._cross_validate(X, y, groups, folds, random_columns)

        best_count = self.counts_[self.accuracies_.argmax()] if folds else variable_count
        self.support_ = make_top_mask(self.scores_, self.keep or best_count)
        return self

    def _cross_validate(
        self,
        X: np.ndarray,
        y: np.ndarray,
        groups: np.ndarray,
        folds: Folds,
        columns_by_fold: list[np.ndarray],
    ) -> tuple[float, float]:
        """Return the accuracy and the prediction seconds for each scan."""
        estimator = self.estimator or SVMClassifier(
            Grid(4), C=(1, 2**8), gamma=(2**-6, 2**2), folds=3, random_state=self.random_state
        )
        correct_count = 0
        seconds = 0.0
        for (train, validation), columns in zip(folds, columns_by_fold, strict=True):
            model = _fit_clone(estimator, X[train][:, columns], y[train], groups[train])
            start_time = perf_counter()
            correct_count += np.sum(model.predict(X[validation][:, columns]) == y[validation])
            seconds += perf_counter() - start_time
        row_count = max(1, sum(len(validation) for _, validation in folds))
        return correct_count / row_count, seconds / row_count


def _fit_clone(
    estimator: BaseEstimator, X: np.ndarray, y: np.ndarray, groups: np.ndarray
) -> BaseEstimator:
    metadata = select_requested_metadata(estimator, "fit", {"groups": groups})
    return clone(estimator).fit(X, y, **metadata)
