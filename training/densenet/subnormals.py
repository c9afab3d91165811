"""Removal of values that are, or whose products would be, subnormal floats.

Intel CPUs multiply subnormal floats tens of times more slowly than normal ones, and the ImageNet
weights contain about 77,000 of them. ``torch.set_flush_denormal`` is no substitute: it applies to
the calling thread only, and it changes the caller's own arithmetic.
"""

from collections.abc import Iterable

import torch
from torch import Tensor, nn

# Far below float32 resolution next to the other weights. The product of three values of this
# magnitude is still a normal float32, whose minimum is 1.2e-38.
MIN_MAGNITUDE = 1e-12


def is_negligible(values: Tensor) -> Tensor:
    """Return the mask of the elements whose magnitude is below ``MIN_MAGNITUDE``."""
    return values.abs() < MIN_MAGNITUDE


@torch.no_grad()
def zero_negligible_values(tensors: Iterable[Tensor]) -> None:
    """Set the negligible elements of each floating-point tensor to zero, in place."""
    for tensor in tensors:
        if tensor.is_floating_point():
            tensor.masked_fill_(is_negligible(tensor), 0)


def zero_negligible_weights(module: nn.Module) -> None:
    """Set the negligible parameters and buffers of ``module`` to zero, in place.

    A ``running_var`` of zero is valid, because batch normalisation adds ``eps`` to it.
    """
    zero_negligible_values([*module.parameters(), *module.buffers()])


def zero_negligible_gradient(gradient: Tensor) -> Tensor:
    """Return ``gradient`` with its negligible elements set to zero. This is a tensor hook."""
    return gradient.masked_fill(is_negligible(gradient), 0)
