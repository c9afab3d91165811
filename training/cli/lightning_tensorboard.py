"""The callbacks that log the learning rate, patterns and confusion matrices to TensorBoard."""

from time import monotonic
from typing import Any, override

import numpy as np
import torch
from lightning import Callback, LightningModule, Trainer
from lightning.pytorch.loggers import TensorBoardLogger
from torch import Tensor

from sdp.patterns.augmentation import sample_augmentation_parameters
from sdp.patterns.renderer import MAX_INTENSITY
from training.data.dataset import Batch
from training.densenet.lightning_module import DenseNetModule

_MAX_IMAGE_COUNT = 16
_MAX_ANNOTATED_CLASS_COUNT = 20
# Drawing a figure takes longer than a short epoch on a GPU.
_MIN_FIGURE_INTERVAL_SECONDS = 60


class TrainingSummaries(Callback):
    """Logs each step's ``learning_rate``, and each epoch's first ``augmented_patterns``."""

    @override
    def on_train_batch_start(
        self, trainer: Trainer, pl_module: Any, batch: Any, batch_idx: int
    ) -> None:
        for writer in _list_writers(trainer):
            step = trainer.global_step
            writer.add_scalar("learning_rate", trainer.optimizers[0].param_groups[0]["lr"], step)
            if batch_idx == 0:
                images = render_augmented_patterns(pl_module, Batch(*batch), seed=step)
                writer.add_images("augmented_patterns", images, step, dataformats="NHWC")


class ValidationConfusionMatrix(Callback):
    """Logs ``val_confusion_matrix`` after the last validation, and once a minute before that."""

    @override
    def setup(self, trainer: Trainer, pl_module: LightningModule, stage: str) -> None:
        self._counts: Tensor | None = None
        self._logged_time = monotonic()

    @override
    def on_validation_epoch_start(self, trainer: Any, pl_module: LightningModule) -> None:
        classes = trainer.datamodule.classes
        if classes is not None:
            self._counts = torch.zeros(len(classes), len(classes), device=pl_module.device)

    @override
    def on_validation_batch_end(
        self,
        trainer: Trainer,
        pl_module: LightningModule,
        outputs: Any,
        batch: Any,
        batch_idx: int,
        dataloader_idx: int = 0,
    ) -> None:
        if self._counts is None:
            return
        weights = torch.ones_like(batch.y) if batch.weights is None else batch.weights
        indices = batch.y, outputs.argmax(dim=1)
        self._counts.index_put_(indices, weights.to(self._counts.dtype), accumulate=True)

    @override
    def on_validation_epoch_end(self, trainer: Trainer, pl_module: LightningModule) -> None:
        if self._counts is None:
            return
        self._counts = trainer.strategy.reduce(self._counts, reduce_op="sum")
        is_due = monotonic() - self._logged_time > _MIN_FIGURE_INTERVAL_SECONDS
        if is_due or trainer.state.fn == "validate":
            self._log_counts(trainer)

    @override
    def on_train_end(self, trainer: Trainer, pl_module: LightningModule) -> None:
        self._log_counts(trainer)

    def _log_counts(self, trainer: Any) -> None:
        if self._counts is not None:
            counts = self._counts.long().cpu().numpy()
            classes = trainer.datamodule.classes
            log_confusion_matrix(trainer, "val_confusion_matrix", counts, classes)
        self._counts = None
        self._logged_time = monotonic()


@torch.no_grad()
def render_augmented_patterns(module: DenseNetModule, batch: Batch, seed: int) -> Tensor:
    """Return the batch's first images, augmented as in training, as NHWC values in [0, 1].

    The augmentation has its own generator, so that logging does not change the trained weights.
    """
    values = batch.values[:_MAX_IMAGE_COUNT]
    generator = torch.Generator(values.device).manual_seed(seed)
    if module.mixup or module.noise:
        values, _ = module.spectral_augmentation(values, values[:, :1], generator)
    parameters = batch.augmentation_parameters
    if parameters is None:
        parameters = sample_augmentation_parameters(len(values), generator, values.device)
    images = module.network.render_images(values, parameters[: len(values)])
    return (1 - images[:_MAX_IMAGE_COUNT].float() / MAX_INTENSITY).cpu()


def log_confusion_matrix(
    trainer: Trainer, tag: str, counts: np.ndarray, classes: np.ndarray
) -> None:
    """Log a figure of ``counts``, whose rows are true classes and columns predicted classes."""
    for writer in _list_writers(trainer):
        image = _draw_confusion_matrix(counts, classes)
        writer.add_image(tag, image, trainer.global_step, dataformats="HWC")


def _list_writers(trainer: Trainer) -> list[Any]:
    """Return the ``SummaryWriter`` of each TensorBoard logger. Only rank 0 has any."""
    if not trainer.is_global_zero:
        return []
    return [item.experiment for item in trainer.loggers if isinstance(item, TensorBoardLogger)]


def _draw_confusion_matrix(counts: np.ndarray, classes: np.ndarray) -> np.ndarray:
    """Return RGB pixels. A cell's colour is its fraction of the row."""
    # Regression and prediction draw no figure, so matplotlib is imported only here.
    from matplotlib.backends.backend_agg import FigureCanvasAgg

    from sdp.utils.plotting import create_panels, use_plot_style

    fractions = counts / counts.sum(axis=1, keepdims=True).clip(min=1)
    side_inches = min(3 + 0.25 * len(classes), 20)
    with use_plot_style():
        figure, (axes,) = create_panels(1, size=(side_inches, side_inches))
        axes.imshow(fractions, cmap="Blues", vmin=0, vmax=1)
        axes.set_xticks(range(len(classes)), classes, rotation=90)
        axes.set_yticks(range(len(classes)), classes)
        axes.set(xlabel="Predicted class", ylabel="True class")
        if len(classes) <= _MAX_ANNOTATED_CLASS_COUNT:
            for row, column in np.argwhere(counts):
                color = "white" if fractions[row, column] > 0.5 else "black"
                text = str(counts[row, column])
                axes.text(column, row, text, color=color, ha="center", va="center")
        canvas = FigureCanvasAgg(figure)
        canvas.draw()
    return np.array(canvas.buffer_rgba())[..., :3]
