"""The Lightning module as scikit-learn estimators that fine-tune all layers."""

from dataclasses import dataclass, field
from typing import Any, ClassVar, Self, override

import numpy as np
from scipy.special import softmax
from sklearn.base import ClassifierMixin, RegressorMixin
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from sdp.base import InputValidator, StepTags
from sdp.cache import Cache
from sdp.constraints import BOOLEAN, FRACTION, NON_NEGATIVE_INTEGER, POSITIVE_INTEGER, Constraints
from sdp.exceptions import InputError
from sdp.task import Task, encode_y
from training.data.dataset import make_dataset, validate_unit_range
from training.densenet.base_estimator import NetworkEstimator, fork_random_state
from training.densenet.devices import resolve_device
from training.densenet.network import PatternNetwork
from training.densenet.precision import select_training_precision


@dataclass(eq=False, repr=False, kw_only=True)
class FineTuningEstimator(NetworkEstimator, InputValidator):
    """Trains a ``DenseNetModule``, and keeps the epoch with the lowest validation loss.

    Args:
        epochs: The largest number of epochs.
        min_epoch_steps: Repeat the training rows until an epoch has this many full batches.
        max_steps: The largest number of optimizer steps, or None for no limit.
        patience: Epochs without a lower validation loss before stopping. None never stops early.
        select_epoch: Have a ``Chain`` hold out validation rows, which select the epoch. Otherwise
            the network trains on all rows, and the last epoch is kept.
        copies: Train on this many fixed augmentations of each scan, instead of fresh ones.
        cuda_graph: On one CUDA device, replay the whole training step as a CUDA graph.
    """

    # These belong to the frozen estimators, and are not parameters here.
    stages: int | None = field(default=None, init=False)
    grid: int = field(default=NetworkEstimator.grid, init=False)
    epochs: int = 30
    min_epoch_steps: int | None = None
    max_steps: int | None = None
    patience: int | None = 10
    select_epoch: bool = True
    copies: int | None = None
    cuda_graph: bool = True

    __metadata_request__fit: ClassVar = {"X_val": True, "y_val": True, "cache": True}
    _parameter_constraints: ClassVar[Constraints] = {
        **NetworkEstimator._parameter_constraints,
        "skip_weight": [FRACTION],
        "epochs": [POSITIVE_INTEGER],
        "min_epoch_steps": [POSITIVE_INTEGER, None],
        "max_steps": [POSITIVE_INTEGER, None],
        "patience": [NON_NEGATIVE_INTEGER, None],
        "select_epoch": [BOOLEAN],
        "copies": [NON_NEGATIVE_INTEGER, None],
        "cuda_graph": [BOOLEAN],
    }
    task: ClassVar[Task]

    def fit(
        self,
        X: np.ndarray,
        y: np.ndarray,
        X_val: np.ndarray | None = None,
        y_val: np.ndarray | None = None,
        cache: Cache | None = None,
    ) -> Self:
        """Train the network.

        Args:
            X: Spectra that are scaled to [0, 1].
            y: Labels or targets.
            X_val: Validation spectra. Without them, the last epoch is kept.
            y_val: Their labels or targets.
            cache: Where each epoch is saved, so that an interrupted fit can resume.
        """
        # Lightning takes seconds to import, and prediction does not need it.
        from training.densenet.lightning_module import DenseNetModule
        from training.densenet.trainer import fit_module

        self._validate_params()
        X, y = validate_data(self, X, y)
        self._validate_values(X)
        classes = None
        if self.task == Task.CLASSIFICATION:
            check_classification_targets(y)
            classes = self.classes_ = np.unique(y)
        options: dict[str, Any] = {"copies": self.copies, "seed": int(self.random_state)}
        training = make_dataset(X, encode_y(y, classes), self.task, **options)
        validation = None
        if self.select_epoch and X_val is not None and y_val is not None:
            if classes is not None and not np.isin(y_val, classes).all():
                raise InputError(f"y_val has labels that y lacks: {np.setdiff1d(y_val, classes)}.")
            validation = make_dataset(X_val, encode_y(y_val, classes), self.task, **options)
        device = resolve_device(self.accelerator)
        with fork_random_state(self.random_state):
            module = DenseNetModule(
                **self.get_network_arguments(),
                num_classes=None if classes is None else len(classes),
                task=self.task.value,
                channel_count=X.shape[1],
                cuda_graph=self.cuda_graph,
            )
            history = fit_module(
                module,
                training,
                validation,
                batch_size=self.batch_size,
                device=device,
                min_epoch_steps=self.min_epoch_steps,
                patience=self.patience,
                cache=cache,
                precision=select_training_precision(device),
                max_epochs=self.epochs,
                max_steps=self.max_steps or -1,
            )
        if not history.best_weights or not np.isfinite(history.curves["train_loss"]).all():
            raise InputError("Fine-tuning did not converge. Lower the recipe's learning_rate.")
        self._set_weights(history.best_weights)
        self.best_epoch_ = history.best_epoch
        self.history_ = history.curves
        self.target_mean_ = module.target_mean
        self.target_scale_ = module.target_scale
        return self

    @override
    def validate_input(self, X: np.ndarray) -> None:
        self._validate_params()
        self._validate_values(X)
        with fork_random_state():
            PatternNetwork(self, self.weights).count_views(X.shape[1])

    @override
    def get_step_tags(self) -> StepTags:
        min_count = 1 if self.banded else self.make_pattern().min_channel_count
        return StepTags(
            fine_tunes=True,
            uses_validation=self.select_epoch,
            min_channel_count=min_count,
            input_files=(self.weights,),
        )

    @override
    def get_fitted_summary(self) -> dict[str, str]:
        if not self.history_:
            return {}
        return {"Epoch kept": f"{self.best_epoch_} of {len(self.history_['train_loss'])}"}

    def _validate_values(self, X: np.ndarray) -> None:
        self.make_pattern().validate_channel_count(X.shape[1])
        validate_unit_range(X)

    def _validate_and_score(self, X: np.ndarray) -> np.ndarray:
        check_is_fitted(self)
        return self._compute_outputs(validate_data(self, X, reset=False))


class DenseNetClassifier(ClassifierMixin, FineTuningEstimator):
    """Fine-tunes a network on the dot patterns of spectra, with the defaults of ``sdp-paper``.

    Attributes:
        classes_: The sorted labels.
    """

    task: ClassVar[Task] = Task.CLASSIFICATION
    classes_: np.ndarray

    def predict_proba(self, X: np.ndarray) -> np.ndarray:
        """Return the probability of each of ``classes_`` for each row."""
        return softmax(self._validate_and_score(X), axis=1)

    def predict(self, X: np.ndarray) -> np.ndarray:
        """Return the most probable class of each row."""
        class_ids = self._validate_and_score(X).argmax(axis=1)
        return self.classes_[class_ids]


class DenseNetRegressor(RegressorMixin, FineTuningEstimator):
    """Fine-tunes a network on the dot patterns of spectra, to predict a target."""

    task: ClassVar[Task] = Task.REGRESSION

    def predict(self, X: np.ndarray) -> np.ndarray:
        """Return the predicted target of each row."""
        return self._validate_and_score(X)[:, 0]
