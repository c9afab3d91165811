"""The callbacks of a fit that an estimator runs."""

import math
from typing import Any, override

import numpy as np
import torch
from lightning import Callback, LightningModule, Trainer

from sdp.utils.progress import track_progress


class History(Callback):
    """Keeps each epoch's metrics and, in memory, the weights with the lowest validation loss.

    Attributes:
        curves: The value in each epoch, by metric name.
        best_weights: The network's weights after ``best_epoch``.
        best_epoch: Counted from 1. Without validation rows, it is the last epoch.
    """

    def __init__(self) -> None:
        self.curves: dict[str, list[float]] = {}
        self.best_weights: dict[str, np.ndarray] = {}
        self.best_epoch = 0
        self.best_loss = math.inf

    @override
    def on_train_epoch_end(self, trainer: Trainer, pl_module: Any) -> None:
        metrics = {name: float(value) for name, value in trainer.callback_metrics.items()}
        for name, value in metrics.items():
            self.curves.setdefault(name, []).append(value)
        if "val_loss" not in metrics or metrics["val_loss"] < self.best_loss:
            self.best_loss = metrics.get("val_loss", math.inf)
            self.best_epoch = trainer.current_epoch + 1
            self.best_weights = pl_module.network.export_weights()

    @override
    def state_dict(self) -> dict[str, Any]:
        return {
            "curves": self.curves,
            "best_epoch": self.best_epoch,
            "best_loss": self.best_loss,
            "best_weights": {name: torch.tensor(item) for name, item in self.best_weights.items()},
        }

    @override
    def load_state_dict(self, state_dict: dict[str, Any]) -> None:
        self.curves = state_dict["curves"]
        self.best_epoch = state_dict["best_epoch"]
        self.best_loss = state_dict["best_loss"]
        self.best_weights = {
            name: item.numpy() for name, item in state_dict["best_weights"].items()
        }


class FitProgress(Callback):
    """One progress bar for the whole fit, whose estimate assumes no early stopping."""

    @override
    def on_train_start(self, trainer: Trainer, pl_module: LightningModule) -> None:
        step_count = trainer.estimated_stepping_batches - trainer.global_step
        self._progress = track_progress("Fine-tuning", total=step_count)

    @override
    def on_train_epoch_start(self, trainer: Trainer, pl_module: LightningModule) -> None:
        # Reading a metric waits for the GPU, so it is done once in each epoch.
        status = f"epoch {trainer.current_epoch + 1} of {trainer.max_epochs}"
        if "val_accuracy" in trainer.callback_metrics:
            status += f", validation accuracy {trainer.callback_metrics['val_accuracy']:.0%}"
        self._progress.set_postfix_str(status, refresh=False)

    @override
    def on_train_batch_end(self, trainer: Trainer, *args: Any, **kwargs: Any) -> None:
        self._progress.update()

    @override
    def on_train_end(self, trainer: Trainer, pl_module: LightningModule) -> None:
        self._progress.close()
