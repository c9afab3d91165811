"""DenseNet121 as a frozen feature extractor with a closed-form head, and optional fine-tuning."""

from dataclasses import KW_ONLY, dataclass, field
from typing import TYPE_CHECKING, ClassVar, Self, override

import numpy as np

from baselines.base import Baseline, Classifier, Regressor
from sdp.base import StepTags
from sdp.cache import Cache
from sdp.constraints import NON_NEGATIVE_INTEGER, POSITIVE_INTEGER, Constraints
from sdp.patterns.renderer import BANDED_PATTERN
from sdp.task import Task
from training.data.dataset import SpectraDataset, make_dataset, validate_unit_range
from training.densenet.base_estimator import NetworkEstimator, fork_random_state
from training.densenet.devices import resolve_device
from training.densenet.head import MAX_HEAD_ROW_COUNT, HeadFit, fit_head
from training.densenet.network import PatternNetwork
from training.densenet.precision import full_precision

if TYPE_CHECKING:
    from training.densenet.callbacks import History

_GPU_EPOCHS = 10


@dataclass(eq=False, repr=False)
class FrozenConfig(NetworkEstimator):
    """The defaults of ``sdp-densenet``.

    Args:
        epochs: The largest number of epochs of fine-tuning. The default is 10 on a GPU, and 0 on
            a CPU.
    """

    lag: int = BANDED_PATTERN.lag
    gain: float = BANDED_PATTERN.gain
    image_size: int = BANDED_PATTERN.image_size
    dot_size: int = BANDED_PATTERN.dot_size
    _: KW_ONLY
    banded: bool = True
    stages: int | None = 2
    rotation: float = 0.0
    crop: float = 1.0
    learning_rate: float = 1e-4
    batch_size: int = 16
    epochs: int | None = None
    # This belongs to the fine-tuning estimators, and is not a parameter here.
    skip_weight: float = field(default=0.0, init=False)


class FrozenEstimator(FrozenConfig, Baseline):
    """Fits a head in closed form on the pooled dense blocks, and may then fine-tune.

    Fine-tuning is evaluated on one inner fold. Only if it lowers that fold's loss is it repeated on
    all rows, for ``best_epoch_`` epochs. The out-of-fold scores stay those of the frozen network.

    Attributes:
        view_weights_: The blend weight of each view in the head.
    """

    __metadata_request__fit: ClassVar = {"groups": True, "cache": True}
    _parameter_constraints: ClassVar[Constraints] = {
        **NetworkEstimator._parameter_constraints,
        "stages": [POSITIVE_INTEGER],
        "grid": [POSITIVE_INTEGER],
        "epochs": [NON_NEGATIVE_INTEGER, None],
    }
    _max_row_count = MAX_HEAD_ROW_COUNT
    random_state: int
    view_weights_: list[float]

    @override
    def fit(
        self,
        X: np.ndarray,
        y: np.ndarray,
        groups: np.ndarray | None = None,
        cache: Cache | None = None,
    ) -> Self:
        """Fit as a baseline does. ``cache`` keeps the epochs of any fine-tuning."""
        return self._validate_and_fit(X, y, groups, cache=cache)

    @override
    def restore_state(
        self,
        weights: dict[str, np.ndarray],
        target_scaling: tuple[float, float],
        classes: np.ndarray | None,
    ) -> None:
        super().restore_state(weights, target_scaling, classes)
        self.cv_loss_ = 0.0
        self.out_of_fold_ = None
        self.is_tuned_ = True
        self.notes_ = []
        self.view_weights_ = []
        if classes is not None:
            self.inverse_temperature_ = 1.0

    @override
    def get_step_tags(self) -> StepTags:
        return StepTags(fine_tunes=self._count_epochs() > 0, input_files=(self.weights,))

    @override
    def get_fitted_summary(self) -> dict[str, str]:
        weights = ", ".join(f"{weight:.0%}" for weight in self.view_weights_)
        return {"View weights": weights, "Fine-tuned epochs": str(self.best_epoch_)}

    @override
    def _fit(
        self, X: np.ndarray, y: np.ndarray, groups: np.ndarray, cache: Cache | None = None
    ) -> None:
        validate_unit_range(X)
        self.target_mean_ = 0.0
        self.target_scale_ = 1.0
        scaled_y = y
        if self.task == Task.REGRESSION:
            self.target_mean_ = y.mean()
            self.target_scale_ = y.std() or 1.0
            scaled_y = (y - self.target_mean_) / self.target_scale_
        with fork_random_state(self.random_state):
            weights, head = self._fit_frozen_network(X, scaled_y, groups)
            self._set_weights(weights)
            self.view_weights_ = head.view_weights
            self.best_epoch_ = 0
            self.history_ = {}
            self._set_cv_results(
                head.out_of_fold_scores * self.target_scale_ + self.target_mean_, y
            )
            if self._count_epochs():
                self._try_fine_tuning(X, scaled_y, groups, cache)

    @override
    def _compute_scores(self, X: np.ndarray) -> np.ndarray:
        return self._compute_outputs(X)

    def _count_epochs(self) -> int:
        if self.epochs is not None:
            return self.epochs
        return 0 if resolve_device(self.accelerator).type == "cpu" else _GPU_EPOCHS

    def _fit_frozen_network(
        self, X: np.ndarray, y: np.ndarray, groups: np.ndarray
    ) -> tuple[dict[str, np.ndarray], HeadFit]:
        with fork_random_state(self.random_state):
            network = PatternNetwork(self, self.weights).to(resolve_device(self.accelerator))
        head = fit_head(network, X, y, self.task, self._make_folds(y, groups))
        return network.export_weights(), head

    def _try_fine_tuning(
        self, X: np.ndarray, y: np.ndarray, groups: np.ndarray, cache: Cache | None
    ) -> None:
        folds = self._make_folds(y, groups)
        if not folds:
            return
        train, validation = folds[0]
        weights, _ = self._fit_frozen_network(X[train], y[train], groups[train])
        datasets = [make_dataset(X[rows], y[rows], self.task) for rows in (train, validation)]
        history = self._fine_tune(weights, self._count_epochs(), datasets[0], datasets[1], cache)
        self.history_ = {"val_loss": history.curves["val_loss"]}
        self.best_epoch_ = max(0, history.best_epoch - 1)
        if not self.best_epoch_:
            self.notes_.append("Fine-tuning the DenseNet was not kept.")
            return
        all_rows = make_dataset(X, y, self.task)
        history = self._fine_tune(self.network_, self.best_epoch_, all_rows, None, cache)
        self._set_weights(history.best_weights)
        self.notes_.append(f"Fine-tuning the DenseNet was kept, at {self.best_epoch_} epochs.")

    def _fine_tune(
        self,
        weights: dict[str, np.ndarray],
        epochs: int,
        training: SpectraDataset,
        validation: SpectraDataset | None,
        cache: Cache | None,
    ) -> History:
        # Lightning takes seconds to import, and only fine-tuning needs it.
        from training.densenet.lightning_module import DenseNetModule
        from training.densenet.trainer import fit_module

        module = DenseNetModule(
            **self.get_network_arguments(), task=self.task.value, channel_count=self.n_features_in_
        )
        module.load_weights(weights)
        device = resolve_device(self.accelerator)
        with full_precision(device):
            return fit_module(
                module,
                training,
                validation,
                batch_size=self.batch_size,
                device=device,
                cache=cache,
                # The first epoch changes nothing, and gives the baseline loss.
                max_epochs=epochs + 1,
                gradient_clip_val=1.0,
            )


class PatternClassifier(Classifier, FrozenEstimator):
    """The network of ``sdp-densenet``, for classification."""


class PatternRegressor(Regressor, FrozenEstimator):
    """The network of ``sdp-densenet``, for regression."""
