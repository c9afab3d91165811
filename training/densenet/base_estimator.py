"""What the network estimators share: their parameters, their stored weights and prediction."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from threading import RLock
from typing import Any, ClassVar, override

import numpy as np
import torch

from sdp.base import Step
from sdp.constraints import NON_NEGATIVE_INTEGER, POSITIVE_INTEGER, Constraints
from training.densenet.config import NETWORK_CONSTRAINTS, NetworkConfig
from training.densenet.devices import resolve_device
from training.densenet.network import PatternNetwork

_GENERATOR_LOCK = RLock()


@dataclass(eq=False, repr=False, kw_only=True)
class EstimatorConfig(NetworkConfig):
    """The parameters that every network estimator has.

    Args:
        batch_size: Scans in each step.
        accelerator: The device: ``auto``, ``cpu``, ``cuda`` or ``mps``.
        random_state: Seed of the initial weights, the folds, the batches and the augmentation.
    """

    batch_size: int = 32
    accelerator: str = "auto"
    random_state: int = 0


class NetworkEstimator(EstimatorConfig, Step):
    """An estimator whose fitted state is the weights of a ``PatternNetwork``.

    Attributes:
        network_: The weights, as arrays by name.
        best_epoch_: The number of epochs of fine-tuning that the weights have had.
        history_: The value in each epoch, by metric name. It is empty for a checkpoint.
        target_mean_: The mean of the training targets, or 0 in classification.
        target_scale_: Their standard deviation, or 1 in classification.
    """

    _parameter_constraints: ClassVar[Constraints] = {
        **NETWORK_CONSTRAINTS,
        "batch_size": [POSITIVE_INTEGER],
        "accelerator": [str],
        "random_state": [NON_NEGATIVE_INTEGER],
    }
    network_: dict[str, np.ndarray]
    best_epoch_: int
    history_: dict[str, list[float]]
    target_mean_: float
    target_scale_: float

    def build_network(self) -> PatternNetwork:
        """Return the fitted torch module in evaluation mode, on the estimator's device."""
        with fork_random_state():
            network = PatternNetwork(self)
            network.load_weights(self.network_)
        return network.to(resolve_device(self.accelerator)).eval()

    def restore_state(
        self,
        weights: dict[str, np.ndarray],
        target_scaling: tuple[float, float],
        classes: np.ndarray | None,
    ) -> None:
        """Become fitted with the state of a ``DenseNetModule`` that was trained elsewhere."""
        self._set_weights(weights)
        self.target_mean_, self.target_scale_ = target_scaling
        self.best_epoch_ = 0
        self.history_ = {}
        if classes is not None:
            self.classes_ = classes

    @override
    def set_device(self, device: str) -> None:
        self.accelerator = device

    @override
    def __getstate__(self) -> dict[str, Any]:
        state = super().__getstate__()
        return {name: value for name, value in state.items() if name != "_inference_networks"}

    @cached_property
    def _inference_networks(self) -> dict[str, PatternNetwork]:
        """The fused networks by device type. They are built on first use, and never stored."""
        return {}

    def _set_weights(self, weights: dict[str, np.ndarray]) -> None:
        self.network_ = weights
        self._inference_networks.clear()

    def _compute_outputs(self, X: np.ndarray) -> np.ndarray:
        """Return the logits, or one column of targets."""
        device_type = resolve_device(self.accelerator).type
        if device_type not in self._inference_networks:
            self._inference_networks[device_type] = self.build_network().copy_for_inference()
        network = self._inference_networks[device_type]
        outputs = network.run_inference(network, X).astype(float)
        return outputs * self.target_scale_ + self.target_mean_


@contextmanager
def fork_random_state(seed: int = 0) -> Iterator[None]:
    """Seed torch's global generator for one thread at a time, and restore it afterwards."""
    with _GENERATOR_LOCK, torch.random.fork_rng(devices=[]):
        torch.default_generator.manual_seed(int(seed))
        yield
