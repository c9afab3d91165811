"""The optimizer and its learning-rate schedule."""

import math
from collections.abc import Iterable

import torch
from lightning import Trainer

from training.densenet.config import NetworkConfig

_WARM_UP_FRACTION = 0.05
_UNBOUNDED_WARM_UP_STEPS = 20


def can_fuse_optimizer(config: NetworkConfig, trainer: Trainer) -> bool:
    """Return whether the optimizer of ``config`` can use its single-kernel form."""
    # Lightning cannot clip the gradients of a fused optimizer under mixed precision.
    if trainer.gradient_clip_val:
        return False
    if config.optimizer == "adamw":
        return True
    # Fused SGD leaves its momentum uninitialised if the loss scaling of fp16 skips the first step.
    return trainer.strategy.root_device.type == "cuda" and trainer.precision != "16-mixed"


def make_optimizer(
    parameters: Iterable[torch.nn.Parameter], config: NetworkConfig, is_fused: bool
) -> torch.optim.Optimizer:
    """Return the optimizer of ``config``. ``is_fused`` selects its single-kernel form."""
    if config.optimizer == "adamw":
        betas = config.momentum, 0.999
        return torch.optim.AdamW(
            parameters,
            config.learning_rate,
            betas,
            weight_decay=config.weight_decay,
            fused=is_fused,
        )
    return torch.optim.SGD(
        parameters,
        config.learning_rate,
        config.momentum,
        weight_decay=config.weight_decay,
        foreach=not is_fused,
        fused=is_fused,
    )


def make_scheduler(
    optimizer: torch.optim.Optimizer, config: NetworkConfig, trainer: Trainer
) -> torch.optim.lr_scheduler.LRScheduler:
    """Return the schedule of ``config``, which is stepped after each optimizer step."""
    step_count = trainer.estimated_stepping_batches

    def compute_factor(step: int) -> float:
        idle_step_count = 0
        if config.stages:
            # With max_epochs=-1, the length of an epoch is unknown before the first step.
            if step == 0:
                return 0.0
            batch_count = trainer.num_training_batches
            idle_step_count = math.ceil(batch_count / trainer.accumulate_grad_batches)
        if step < idle_step_count:
            return 0.0
        if not config.anneal:
            return 1.0
        return compute_annealing_factor(step - idle_step_count, step_count - idle_step_count)

    return torch.optim.lr_scheduler.LambdaLR(optimizer, compute_factor)


def compute_annealing_factor(step: int, step_count: float) -> float:
    """Return the learning-rate factor of a linear warm-up and a cosine decay to zero.

    If ``step_count`` is infinite, the factor stays at 1 after a warm-up of fixed length.
    """
    if math.isinf(step_count):
        return min(1.0, (step + 1) / _UNBOUNDED_WARM_UP_STEPS)
    step_count = max(1, step_count)
    warm_up = (step + 1) / (_WARM_UP_FRACTION * step_count)
    return min(warm_up, (1 + math.cos(math.pi * step / step_count)) / 2)
