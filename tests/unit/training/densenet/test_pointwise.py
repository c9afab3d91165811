"""The matrix-product form of the 1 x 1 convolution."""

from copy import deepcopy

import torch
from torch import nn

from training.densenet.pointwise import PointwiseConvolution, replace_pointwise_convolutions


def test_outputs_and_gradients_equal_those_of_a_convolution():
    torch.manual_seed(0)
    reference = nn.Sequential(nn.Conv2d(3, 4, 3), nn.Conv2d(4, 5, 1, bias=False))
    layers = deepcopy(reference)
    replace_pointwise_convolutions(layers)
    assert [type(layer) for layer in layers] == [nn.Conv2d, PointwiseConvolution]
    images = torch.randn(2, 3, 5, 6)
    actual, expected = layers(images), reference(images)
    torch.testing.assert_close(actual, expected)
    torch.testing.assert_close(
        torch.autograd.grad(actual.square().sum(), list(layers.parameters())),
        torch.autograd.grad(expected.square().sum(), list(reference.parameters())),
    )
