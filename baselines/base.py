"""The base classes of the baselines: input validation, subsampling and calibrated scores."""

from abc import ABC, abstractmethod
from typing import ClassVar, Self, override

import numpy as np
from scipy.special import softmax
from sklearn.base import ClassifierMixin, RegressorMixin
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from baselines.metrics import compute_loss, encode_as_columns, fit_temperature
from sdp.base import Step
from sdp.model_selection import Folds, make_inner_folds, make_subsample_mask
from sdp.task import Task

_UNTUNED_NOTE = (
    "There are too few specimens to cross-validate, so the hyperparameters are untuned "
    "and no confidence is given."
)


class TunedStep(Step):
    """A predictor that reports its own cross-validation by specimen.

    Attributes:
        cv_loss_: The calibrated log loss, or the mean squared error, out of fold.
        out_of_fold_: Each training row's probabilities or prediction, with NaN for a row that no
            fold held out. A blend sets its members' to None, to keep the model file small.
        is_tuned_: Whether there were enough specimens to cross-validate.
        notes_: Messages for the user.
    """

    cv_loss_: float
    out_of_fold_: np.ndarray | None
    is_tuned_: bool
    notes_: list[str]

    @override
    def get_notes(self) -> list[str]:
        return self.notes_


class Baseline(TunedStep, ABC):
    """A predictor that implements ``_fit`` and ``_compute_scores`` once, for both tasks.

    A concrete class also inherits ``Classifier`` or ``Regressor``, which sets ``task``.
    """

    __metadata_request__fit: ClassVar = {"groups": True}
    task: ClassVar[Task]
    # Above this, the estimator is fitted on a stratified sample, to bound its time and memory.
    _max_row_count: ClassVar[float] = np.inf
    random_state: int | None

    def fit(self, X: np.ndarray, y: np.ndarray, groups: np.ndarray | None = None) -> Self:
        """Tune the hyperparameters by cross-validation, and fit the best.

        Args:
            X: One row a scan.
            y: Labels or targets.
            groups: Specimen ids. No inner fold separates the scans of one specimen.
        """
        return self._validate_and_fit(X, y, groups)

    def _validate_and_fit(
        self, X: np.ndarray, y: np.ndarray, groups: np.ndarray | None, **arguments: object
    ) -> Self:
        self._validate_params()
        X, y = validate_data(self, X, y, dtype=float, order="C", ensure_min_samples=2)
        y = self._encode_y(y)
        groups = np.arange(len(y)) if groups is None else np.asarray(groups)
        self.is_tuned_ = bool(make_inner_folds(y, groups, self.task, seed=0))
        self.notes_ = [] if self.is_tuned_ else [_UNTUNED_NOTE]
        if len(y) <= self._max_row_count:
            self._fit(X, y, groups, **arguments)
            return self
        is_sampled = make_subsample_mask(y, self.task, self._max_row_count, self.random_state)
        self._fit(X[is_sampled], y[is_sampled], groups[is_sampled], **arguments)
        self.notes_.append(f"The slower methods learned from a sample of {is_sampled.sum()} scans.")
        out_of_fold = np.full(encode_as_columns(y, self.task).shape, np.nan)
        out_of_fold[is_sampled] = self.out_of_fold_
        self.out_of_fold_ = out_of_fold
        return self

    def _make_folds(self, y: np.ndarray, groups: np.ndarray, count: int | None = None) -> Folds:
        return make_inner_folds(y, groups, self.task, self.random_state, count)

    def _validate_and_score(self, X: np.ndarray) -> np.ndarray:
        check_is_fitted(self)
        return self._compute_scores(validate_data(self, X, reset=False, dtype=float))

    @abstractmethod
    def _fit(self, X: np.ndarray, y: np.ndarray, groups: np.ndarray) -> None:
        """Fit on class indices or float targets, and call ``_set_cv_results``."""

    @abstractmethod
    def _compute_scores(self, X: np.ndarray) -> np.ndarray:
        """Return a column of scores for each class, or one column of predictions."""

    @abstractmethod
    def _encode_y(self, y: np.ndarray) -> np.ndarray:
        """Return ``y`` as ``_fit`` takes it."""

    @abstractmethod
    def _set_cv_results(self, scores: np.ndarray, y: np.ndarray) -> None:
        """Set ``cv_loss_`` and ``out_of_fold_`` from the best candidate's out-of-fold scores."""


class Classifier(ClassifierMixin, Baseline):
    """Converts class scores to probabilities by temperature scaling on out-of-fold scores.

    Attributes:
        classes_: The sorted labels.
        inverse_temperature_: The factor on the scores inside the softmax.
    """

    task: ClassVar[Task] = Task.CLASSIFICATION
    classes_: np.ndarray
    inverse_temperature_: float

    def predict(self, X: np.ndarray) -> np.ndarray:
        """Return the most probable class of each row."""
        class_ids = self._validate_and_score(X).argmax(axis=1)
        return self.classes_[class_ids]

    def predict_proba(self, X: np.ndarray) -> np.ndarray:
        """Return the probability of each of ``classes_`` for each row."""
        return softmax(self._validate_and_score(X) * self.inverse_temperature_, axis=1)

    @override
    def _encode_y(self, y: np.ndarray) -> np.ndarray:
        check_classification_targets(y)
        self.classes_, class_ids = np.unique(y, return_inverse=True)
        if len(self.classes_) < 2:
            raise ValueError("A classifier needs 2 classes, but y has only one class.")
        return class_ids

    @override
    def _set_cv_results(self, scores: np.ndarray, y: np.ndarray) -> None:
        self.cv_loss_, self.inverse_temperature_ = fit_temperature(scores, y)
        self.out_of_fold_ = softmax(scores * self.inverse_temperature_, axis=1)


class Regressor(RegressorMixin, Baseline):
    """Predicts one target for each row."""

    task: ClassVar[Task] = Task.REGRESSION

    def predict(self, X: np.ndarray) -> np.ndarray:
        """Return the predicted target of each row."""
        return self._validate_and_score(X)[:, 0]

    @override
    def _encode_y(self, y: np.ndarray) -> np.ndarray:
        return y.astype(float)

    @override
    def _set_cv_results(self, scores: np.ndarray, y: np.ndarray) -> None:
        self.cv_loss_ = compute_loss(scores, y, self.task)
        self.out_of_fold_ = scores
