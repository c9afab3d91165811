"""The callback that sets how batch normalisation estimates its statistics."""

from typing import Any, override

import torch
from lightning import Callback, Trainer
from torch import Tensor, nn


class NormStatistics(Callback):
    """Freezes the running statistics, or averages them over each epoch.

    A closed-form head was fitted to ImageNet's statistics, so with ``stages`` those stay. For a
    classic pattern they are the mean over this epoch, which may be five batches: a running average
    would take many epochs to forget ImageNet, and validation would see another network than
    training. That mean is computed here, since a CUDA graph fixes each layer's ``momentum``.
    """

    @override
    def on_train_start(self, trainer: Trainer, pl_module: Any) -> None:
        self._statistics: list[Tensor] = []
        if not (pl_module.stages or pl_module.stack_views):
            for layer in pl_module.network.modules():
                if isinstance(layer, nn.BatchNorm2d):
                    layer.momentum = 1.0
                    self._statistics += filter(torch.is_floating_point, layer.buffers())
        self._means = [tensor.clone() for tensor in self._statistics]
        self._first_frozen_step = float("inf")
        if pl_module.stages:
            self._first_frozen_step = 0
        elif fraction := pl_module.frozen_norm_fraction:
            self._first_frozen_step = (1 - fraction) * trainer.estimated_stepping_batches

    @override
    def on_train_batch_start(
        self, trainer: Trainer, pl_module: Any, batch: Any, batch_idx: int
    ) -> None:
        if trainer.global_step >= self._first_frozen_step and pl_module.network.training:
            pl_module.network.eval()

    @override
    def on_train_batch_end(
        self, trainer: Trainer, pl_module: Any, outputs: Any, batch: Any, batch_idx: int
    ) -> None:
        if self._statistics and pl_module.network.training:
            torch._foreach_lerp_(self._means, self._statistics, 1 / (batch_idx + 1))
            torch._foreach_copy_(self._statistics, self._means)
