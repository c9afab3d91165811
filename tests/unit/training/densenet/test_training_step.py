"""The training step meets the conditions of CUDA graph capture, as far as a CPU can show."""

import pytest
import torch
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_leaves

from training import DenseNetModule, load_recipe
from training.data.dataset import Batch
from training.densenet.config import NetworkConfig
from training.densenet.optimization import make_optimizer

BATCH_SIZE = 4
SYNCHRONISING_TAGS = {torch.Tag.data_dependent_output, torch.Tag.dynamic_output_shape}
CASES = [
    ("sdp-finetune", "classification"),
    ("sdp-finetune", "regression"),
    ("sdp-paper", "classification"),
    ("sdp-densenet", "classification"),
]


class OperationRecorder(TorchDispatchMode):
    """Records each operation with the shapes and the device types of its tensors."""

    def __init__(self):
        super().__init__()
        self.calls = []
        self.device_types = set()
        self.synchronising_operations = set()

    def __torch_dispatch__(self, operation, types, args=(), kwargs=None):
        result = operation(*args, **kwargs or {})
        tensors = [item for item in tree_leaves((args, kwargs, result)) if torch.is_tensor(item)]
        self.calls.append((operation, [tensor.shape for tensor in tensors]))
        # A CPU scalar is passed to a kernel by value, without a copy.
        self.device_types |= {tensor.device.type for tensor in tensors if tensor.ndim}
        if is_synchronising(operation, tensors):
            self.synchronising_operations.add(str(operation))
        return result


def is_synchronising(operation, tensors):
    if operation is torch.ops.aten.index.Tensor:
        return any(tensor.dtype == torch.bool for tensor in tensors)
    return bool(SYNCHRONISING_TAGS.intersection(operation.tags))


def create_batch(module, device):
    values = torch.rand(BATCH_SIZE, module.channel_count)
    y = torch.arange(BATCH_SIZE) % 2
    return Batch(values.to(device), y.to(device))


def create_module(method, task, device):
    parameters = load_recipe(method).get_classifier_parameters()
    names = NetworkConfig().get_network_arguments().keys() & parameters.keys()
    arguments = {name: parameters[name] for name in names} | {"image_size": 32}
    channel_count = 3 * arguments["points"]
    module = DenseNetModule(**arguments, task=task, num_classes=2, channel_count=channel_count)
    targets = torch.rand(8, 1 if task == "regression" else 2)
    module.spectral_augmentation.fit(torch.rand(8, channel_count), targets)
    return module.to(device)


def record_step(module, optimizer, batch):
    with OperationRecorder() as recorder:
        optimizer.zero_grad()
        losses = module.compute_step(batch).losses
        losses.mean().backward()
        optimizer.step()
    assert losses.shape == (BATCH_SIZE,)
    assert all(parameter.grad is not None for parameter in module.parameters())
    return recorder


@pytest.mark.parametrize(("method", "task"), CASES)
def test_step_has_fixed_shapes_and_no_host_synchronisation(method, task):
    module = create_module(method, task, "cpu")
    optimizer = make_optimizer(module.parameters(), module, is_fused=True)
    # The first step also allocates the optimizer's state.
    first, second, third = (
        record_step(module, optimizer, create_batch(module, "cpu")) for _ in range(3)
    )
    assert first.synchronising_operations == third.synchronising_operations == set()
    assert second.calls == third.calls


@pytest.mark.slow
@pytest.mark.parametrize(("method", "task"), CASES)
def test_step_keeps_every_tensor_on_the_device_of_the_module(method, task):
    # A meta tensor has no data, so an operation that depends on its values raises.
    module = create_module(method, task, "meta")
    # torch has no fused optimizer for this device.
    optimizer = make_optimizer(module.parameters(), module, is_fused=False)
    recorder = record_step(module, optimizer, create_batch(module, "meta"))
    assert recorder.device_types == {"meta"}


@pytest.mark.parametrize(
    "function", [lambda x: x.sum().item(), torch.nonzero, lambda x: x[x > 0], torch.unique]
)
def test_recorder_detects_host_synchronisation(function):
    with OperationRecorder() as recorder:
        function(torch.ones(3))
    assert recorder.synchronising_operations
