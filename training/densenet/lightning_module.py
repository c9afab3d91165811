"""The Lightning module, through which every network is trained."""

from dataclasses import dataclass
from typing import Any, Literal, override

import numpy as np
import torch
from lightning import Callback, LightningModule
from lightning.pytorch.utilities.types import OptimizerLRScheduler
from torch import Tensor, nn
from torchmetrics import MeanMetric

from sdp.exceptions import InputError
from sdp.patterns.augmentation import sample_augmentation_parameters
from sdp.task import Task
from training.data.datamodule import SpectraDataModule
from training.data.dataset import Batch, SpectraDataset
from training.densenet.config import TARGET_SCALING_KEY, NetworkConfig
from training.densenet.cuda_graph import GraphedStep, StepResult, supports_cuda_graph
from training.densenet.dataset_fitting import DatasetFitting
from training.densenet.network import PatternNetwork
from training.densenet.norm_statistics import NormStatistics
from training.densenet.optimization import can_fuse_optimizer, make_optimizer, make_scheduler
from training.densenet.resumption import EpochResumption
from training.densenet.spectral_augmentation import SpectralAugmentation
from training.densenet.subnormals import (
    zero_negligible_gradient,
    zero_negligible_values,
    zero_negligible_weights,
)


@dataclass(eq=False, repr=False, kw_only=True)
class DenseNetModule(NetworkConfig, LightningModule):
    """A timm network, by default DenseNet121, on the dot patterns of spectra scaled to [0, 1].

    A loader gives ``(values, y)`` pairs. Each stage logs ``loss`` and, in classification,
    ``accuracy``, as in ``val_loss``. The ImageNet weights are fetched only when a fresh fit starts.

    >>> loader = DataLoader(TensorDataset(values, class_ids), batch_size=32, shuffle=True)
    >>> Trainer(max_epochs=5).fit(DenseNetModule(num_classes=3), loader)

    Args:
        num_classes: The number of classes. A ``SpectraDataModule`` sets this and the next two.
        task: ``classification`` or ``regression``. Targets are standardised for the loss.
        channel_count: Values in each scan. Only ``stages`` with several views needs it.
        cuda_graph: On one CUDA device, replay the whole training step as a CUDA graph. With
            ``stages``, steps stay eager.
    """

    num_classes: int | None = None
    task: Literal["classification", "regression"] = "classification"
    channel_count: int | None = None
    cuda_graph: bool = True

    def __post_init__(self) -> None:
        LightningModule.__init__(self)
        self.save_hyperparameters()
        if self.task not in list(Task):
            raise InputError(f"task must be classification or regression, got '{self.task}'.")
        self.network = PatternNetwork(self)
        self.spectral_augmentation = SpectralAugmentation(self.mixup, self.noise)
        self.metrics = nn.ModuleDict(
            {
                f"{stage}_{name}": MeanMetric(nan_strategy="disable")
                for stage in ("train", "val", "test")
                for name in ("loss", "accuracy")
            }
        )
        self.target_mean = 0.0
        self.target_scale = 1.0
        self._has_weights = False
        self.is_head_fitted = False
        self._generator: torch.Generator | None = None
        self._graphed_step: GraphedStep | None = None
        self._resize_head()

    @property
    def is_regression(self) -> bool:
        """Whether ``task`` is regression."""
        return Task(self.task) == Task.REGRESSION

    @override
    def forward(self, values: Tensor) -> Tensor:
        """Return class logits, or one column of predicted targets, for a batch of spectra."""
        return self.network(values) * self.target_scale + self.target_mean

    def load_weights(self, arrays: dict[str, np.ndarray]) -> None:
        """Start from these weights of a whole ``PatternNetwork``, instead of ImageNet's."""
        self.network.load_weights(arrays)
        self._has_weights = self.is_head_fitted = True

    @override
    def setup(self, stage: str) -> None:
        data = self.trainer.datamodule  # type: ignore[attr-defined]
        if stage != "fit" or self._has_weights:
            return
        if isinstance(data, SpectraDataModule):
            self.task = self.hparams["task"] = data.task.value
            class_count = None if data.classes is None else len(data.classes)
            self.num_classes = self.hparams["num_classes"] = class_count
            channel_count = data.training_dataset.rows.values.shape[1]
            self.channel_count = self.hparams["channel_count"] = channel_count
            self.network.count_views(channel_count)
            self._resize_head()
        if not self.is_regression and not self.num_classes:
            raise InputError("DenseNetModule needs num_classes, or task='regression'.")

    @override
    def on_save_checkpoint(self, checkpoint: dict[str, Any]) -> None:
        if self.is_regression:
            checkpoint[TARGET_SCALING_KEY] = self.target_mean, self.target_scale

    @override
    def on_load_checkpoint(self, checkpoint: dict[str, Any]) -> None:
        self.network.resize_head(*checkpoint["state_dict"]["network.classifier.weight"].shape)
        if self.is_regression:
            self.target_mean, self.target_scale = checkpoint[TARGET_SCALING_KEY]
        self._has_weights = self.is_head_fitted = True

    @override
    def on_fit_start(self) -> None:
        if self._has_weights:
            return
        pretrained = PatternNetwork(self, self.weights)
        self.network.features.load_state_dict(pretrained.features.state_dict())
        nn.init.zeros_(self.network.classifier.bias)
        if self.stack_views:
            nn.init.zeros_(self.network.classifier.weight)
        self._has_weights = True

    @override
    def configure_callbacks(self) -> list[Callback]:
        return [EpochResumption(), DatasetFitting(), NormStatistics()]

    @override
    def on_train_start(self) -> None:
        """Move the training rows to the device, and give this rank its own random stream."""
        loader: Any = self.trainer.train_dataloader
        if isinstance(loader.dataset, SpectraDataset):
            loader.dataset.move_to(self.device)
        entropy = [torch.initial_seed(), self.global_rank, self.current_epoch]
        seed = int(np.random.SeedSequence(entropy).generate_state(1)[0])
        self._generator = torch.Generator(self.device).manual_seed(seed)
        if self.compiled:
            self.network.features.compile()
        self._graphed_step = None
        if self.cuda_graph and not self.stages and supports_cuda_graph(self.trainer):
            optimizer = self.trainer.optimizers[0]
            self._graphed_step = GraphedStep(self.compute_step, optimizer, self._generator)

    @override
    def on_train_end(self) -> None:
        """Release the memory of the CUDA graphs."""
        self._graphed_step = None
        self.zero_grad()

    @override
    def on_train_epoch_start(self) -> None:
        """On a CPU, zero the weights and the momentum that have decayed to negligible values.

        This covers a resumed checkpoint too, whose momentum would add subnormals to zero weights.
        """
        if self.device.type != "cpu":
            return
        zero_negligible_weights(self.network)
        # AdamW's second moments are squares, so their small values are not negligible.
        if self.optimizer == "sgd":
            for state in self.trainer.optimizers[0].state.values():
                zero_negligible_values(filter(torch.is_tensor, state.values()))

    def encode_targets(self, batch: Batch) -> Tensor:
        """Return one-hot classes, or one column of standardised targets."""
        assert batch.y is not None
        if self.is_regression:
            return ((batch.y.reshape(-1, 1) - self.target_mean) / self.target_scale).float()
        class_ids = torch.arange(self.network.classifier.out_features, device=batch.y.device)
        return (batch.y.reshape(-1, 1) == class_ids).float()

    def augment_batch(self, batch: Batch) -> tuple[Batch, Tensor]:
        """Return a training batch with fresh augmentation, and the targets of its loss."""
        targets = self.encode_targets(batch)
        if self.mixup or self.noise:
            values, targets = self.spectral_augmentation(batch.values, targets, self._generator)
            batch = batch._replace(values=values)
        if batch.augmentation_parameters is None:
            count, device = len(batch.values), batch.values.device
            parameters = sample_augmentation_parameters(count, self._generator, device)
            batch = batch._replace(augmentation_parameters=parameters)
        return batch, targets

    def compute_step(self, batch: Batch) -> StepResult:
        """Augment a training batch, and return its losses, without host synchronisation."""
        batch, targets = self.augment_batch(batch)
        outputs = self.network.compute_head_outputs(batch.values, batch.augmentation_parameters)
        # A saturated softmax has subnormal gradients, which would reach every layer.
        outputs.register_hook(zero_negligible_gradient)
        losses = self._compute_losses(batch, outputs, targets, self.label_smoothing)
        return StepResult(losses, outputs, targets)

    @override
    def training_step(self, batch: Any, batch_idx: int) -> Tensor:
        """Return the batch's loss. A CUDA graph also updates the weights here."""
        batch = Batch(*batch)
        if self._graphed_step:
            result = self._graphed_step.run(batch, mode=self.network.training)
        else:
            result = self.compute_step(batch)
        self._log_metrics("train", batch, *result)
        return result.losses.mean()

    @override
    def backward(self, loss: Tensor, *args: Any, **kwargs: Any) -> None:
        if not self._graphed_step:
            super().backward(loss, *args, **kwargs)

    @override
    def optimizer_step(
        self, epoch: int, batch_idx: int, optimizer: Any, optimizer_closure: Any = None
    ) -> None:
        if self._graphed_step:
            optimizer_closure()
        else:
            super().optimizer_step(epoch, batch_idx, optimizer, optimizer_closure)

    @override
    def on_train_batch_end(self, *args: Any, **kwargs: Any) -> None:
        """Request a stop at ``max_steps``, since only then is a partial epoch validated."""
        if self.global_step == self.trainer.max_steps:
            self.trainer.should_stop = True

    @override
    def validation_step(self, batch: Any, batch_idx: int) -> Tensor:
        return self._evaluate_batch("val", Batch(*batch))

    @override
    def test_step(self, batch: Any, batch_idx: int) -> Tensor:
        return self._evaluate_batch("test", Batch(*batch))

    @override
    def on_predict_start(self) -> None:
        self._validate_has_weights()
        # A tuple is not registered as a submodule, so the copy is never stored.
        self._inference_networks = (self.network.copy_for_inference(),)

    @override
    def predict_step(self, batch: Any, batch_idx: int = 0) -> Tensor:
        """Return log probabilities or targets, in full precision so that machines agree."""
        (network,) = self._inference_networks
        values = batch if isinstance(batch, Tensor) else batch[0]
        outputs = torch.tensor(network.run_inference(network, values))
        if self.is_regression:
            return outputs.double() * self.target_scale + self.target_mean
        return outputs.log_softmax(dim=1)

    @override
    def configure_optimizers(self) -> OptimizerLRScheduler:
        optimizer = make_optimizer(self.parameters(), self, can_fuse_optimizer(self, self.trainer))
        scheduler = make_scheduler(optimizer, self, self.trainer)
        return {
            "optimizer": optimizer,
            "lr_scheduler": {"scheduler": scheduler, "interval": "step"},
        }

    def _resize_head(self) -> None:
        output_count = 1 if self.is_regression else self.num_classes
        if output_count:
            self.network.resize_head(output_count, self.network.count_features(self.channel_count))

    def _compute_losses(
        self, batch: Batch, outputs: Tensor, targets: Tensor, smoothing: float
    ) -> Tensor:
        if self.is_regression:
            return (outputs - targets)[:, 0] ** 2
        assert batch.y is not None
        is_mixed = self.spectral_augmentation.mixup_alpha > 0
        labels = targets if is_mixed else batch.y.reshape(-1).long()
        return nn.functional.cross_entropy(
            outputs, labels, reduction="none", label_smoothing=smoothing
        )

    def _evaluate_batch(self, stage: str, batch: Batch) -> Tensor:
        self._validate_has_weights()
        targets = self.encode_targets(batch)
        outputs: Tensor = self.network(batch.values, batch.augmentation_parameters)
        losses = self._compute_losses(batch, outputs, targets, smoothing=0.0)
        self._log_metrics(stage, batch, losses, outputs, targets)
        return outputs

    def _log_metrics(
        self, stage: str, batch: Batch, losses: Tensor, outputs: Tensor, targets: Tensor
    ) -> None:
        values = {f"{stage}_loss": losses.detach()}
        if not self.is_regression:
            values[f"{stage}_accuracy"] = (outputs.argmax(dim=1) == targets.argmax(dim=1)).float()
        for name, value in values.items():
            metric: Any = self.metrics[name]
            # Without its NaN check, MeanMetric ignores weights, so the padding is removed instead.
            metric.update(value if batch.weights is None else value[batch.weights > 0])
            self.log(
                name, metric, prog_bar=True, on_step=False, on_epoch=True, batch_size=len(value)
            )

    def _validate_has_weights(self) -> None:
        if not self._has_weights:
            raise InputError("The network is untrained. Pass a checkpoint as `ckpt_path`.")
