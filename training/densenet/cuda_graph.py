"""The whole training step as a CUDA graph.

A step of DenseNet121 launches about 2,000 short kernels, which takes longer than running them. A
graph launches them all in one call.
"""

from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager
from typing import NamedTuple

import torch
from lightning import Callback, Trainer
from lightning.pytorch import callbacks
from lightning.pytorch.strategies import SingleDeviceStrategy
from torch import Tensor

from sdp.exceptions import InputError
from training.data.dataset import Batch

# Each graph keeps its own input and output tensors. Steps of any further shape run eagerly.
_MAX_GRAPH_COUNT = 4
# These neither read the gradients nor change which operations a step runs.
_OBSERVER_CALLBACKS = (
    callbacks.Checkpoint,
    callbacks.EarlyStopping,
    callbacks.LearningRateMonitor,
    callbacks.ModelSummary,
    callbacks.ProgressBar,
    callbacks.Timer,
)


class StepResult(NamedTuple):
    """Each row's loss, outputs and targets."""

    losses: Tensor
    outputs: Tensor
    targets: Tensor


class _Capture(NamedTuple):
    graph: torch.cuda.CUDAGraph
    batch: Batch
    result: StepResult


def supports_cuda_graph(trainer: Trainer) -> bool:
    """Return whether each batch is one plain step of a fused optimizer, on one CUDA device.

    A replay runs no Python code, so it would ignore a subclass's loss or a callback's changes.
    """
    return (
        isinstance(trainer.strategy, SingleDeviceStrategy)
        and trainer.strategy.root_device.type == "cuda"
        and trainer.precision in ("32-true", "bf16-mixed")
        and trainer.accumulate_grad_batches == 1
        and not trainer.gradient_clip_val
        and all(group.get("fused") for group in trainer.optimizers[0].param_groups)
        and not torch.is_anomaly_enabled()
        and _is_defined_in_package(trainer.lightning_module)
        and all(map(_is_compatible_callback, trainer.callbacks))  # type: ignore[attr-defined]
    )


def _is_compatible_callback(callback: Callback) -> bool:
    return isinstance(callback, _OBSERVER_CALLBACKS) or _is_defined_in_package(callback)


def _is_defined_in_package(instance: object) -> bool:
    return type(instance).__module__.startswith("training.")


class GraphedStep:
    """Runs the augmentation, the forward and backward passes and the optimizer as one graph.

    Each batch shape and mode has its own graph. Its first step runs eagerly, which allocates the
    optimizer's state and cuDNN's workspaces, and its second step is captured.

    Args:
        compute_step: Augments a batch and computes its losses, without host synchronisation.
        optimizer: A fused optimizer. Its learning rates may change between steps.
        generator: The CUDA generator that ``compute_step`` samples from.
    """

    def __init__(
        self,
        compute_step: Callable[[Batch], StepResult],
        optimizer: torch.optim.Optimizer,
        generator: torch.Generator,
    ) -> None:
        self._compute_step = compute_step
        self._optimizer = optimizer
        self._generator = generator
        self._stream = torch.cuda.Stream(generator.device)
        self._memory_pool = torch.cuda.graph_pool_handle()
        self._learning_rates = [
            torch.zeros((), device=generator.device) for _ in optimizer.param_groups
        ]
        self._warm_keys: set[Hashable] = set()
        self._captures: dict[Hashable, _Capture] = {}

    def run(self, batch: Batch, mode: Hashable) -> StepResult:
        """Update the weights with ``batch``.

        Args:
            batch: The training rows, on the device.
            mode: Any state of the host that selects the kernels, such as ``Module.training``.
        """
        for rate, group in zip(self._learning_rates, self._optimizer.param_groups, strict=True):
            rate.fill_(group["lr"])
        # A graph fixes every setting but the learning rate, and a scheduler may cycle the momentum.
        momenta = [
            group.get("betas", group.get("momentum")) for group in self._optimizer.param_groups
        ]
        key = mode, str(momenta), *(None if column is None else column.shape for column in batch)
        if key not in self._captures:
            if key not in self._warm_keys or len(self._captures) == _MAX_GRAPH_COUNT:
                self._warm_keys.add(key)
                return self._run_eagerly(batch)
            self._captures[key] = self._capture(batch)
        capture = self._captures[key]
        for target, source in zip(capture.batch, batch, strict=True):
            if target is not None and source is not None:
                target.copy_(source)
        capture.graph.replay()
        # The graphs share their memory, so the next replay overwrites the result.
        return StepResult._make(tensor.clone() for tensor in capture.result)

    def _run_eagerly(self, batch: Batch) -> StepResult:
        """Run a step on the stream of the capture, to which cuBLAS ties its workspace."""
        current_stream = torch.cuda.current_stream(self._generator.device)
        self._stream.wait_stream(current_stream)
        with torch.cuda.stream(self._stream):
            result = self._update_weights(batch, is_capturing=False)
        current_stream.wait_stream(self._stream)
        return result

    def _capture(self, batch: Batch) -> _Capture:
        batch = Batch._make(None if column is None else column.clone() for column in batch)
        graph = torch.cuda.CUDAGraph()
        graph.register_generator_state(self._generator)
        try:
            # Other threads, such as a loader's, may use CUDA during the capture.
            with torch.cuda.graph(
                graph, self._memory_pool, self._stream, capture_error_mode="thread_local"
            ):
                result = self._update_weights(batch, is_capturing=True)
        except RuntimeError as error:
            raise InputError(
                f"The training step cannot be captured ({str(error).splitlines()[0]}). "
                "Set cuda_graph to false."
            ) from error
        return _Capture(graph, batch, result)

    def _update_weights(self, batch: Batch, is_capturing: bool) -> StepResult:
        self._optimizer.zero_grad()
        result = self._compute_step(batch)
        with torch.autocast("cuda", enabled=False), self._use_device_rates(is_capturing):
            result.losses.mean().backward()
            self._optimizer.step()
        return StepResult._make(tensor.detach() for tensor in result)

    @contextmanager
    def _use_device_rates(self, is_capturing: bool) -> Iterator[None]:
        """Have the optimizer read its learning rates from tensors, as a graph fixes any number.

        Schedulers and checkpoints see only numbers, so a checkpoint resumes on any device.
        """
        groups = self._optimizer.param_groups
        self._optimizer.param_groups = [
            group | {"lr": rate, "capturable": is_capturing}
            for group, rate in zip(groups, self._learning_rates, strict=True)
        ]
        try:
            yield
        finally:
            self._optimizer.param_groups = groups
