"""DenseNet121 with its normalisations fused into its convolutions, for prediction only."""

from typing import Any, override

import torch
from timm.models.densenet import DenseBlock
from torch import Tensor, nn
from torch.nn.utils import fuse_conv_bn_eval

from training.densenet.subnormals import is_negligible, zero_negligible_weights


@torch.no_grad()
def fuse_layers(features: Any) -> None:
    """Fuse the layers in place. The features stay the same, up to rounding."""
    features.conv0 = fuse_conv_bn_eval(features.conv0, features.norm0)
    features.norm0 = features.norm0.act
    for name, layer in list(features.named_children()):
        if isinstance(layer, DenseBlock):
            setattr(features, name, _FusedBlock(map(_FusedLayer, layer.values())))
    zero_negligible_weights(features)
    features.to(memory_format=torch.channels_last)


class _FusedLayer(nn.Module):
    """``relu(slope * x + shift)`` is ``slope * clamp(x) + shift``, with the clamp at its kink.

    So all but the clamp moves into the convolution that follows.
    """

    def __init__(self, layer: Any) -> None:
        super().__init__()
        norm = layer.norm1
        slope = norm.weight / (norm.running_var + norm.eps).sqrt()
        slope = slope.masked_fill(is_negligible(slope), 0)
        shift = norm.bias - slope * norm.running_mean
        self.low = nn.Buffer((-shift / slope).where(slope > 0, -torch.inf))
        self.high = nn.Buffer((-shift / slope).where(slope < 0, torch.inf))
        self.bottleneck = fuse_conv_bn_eval(layer.conv1, layer.norm2)
        self.convolution = layer.conv2
        weight = self.bottleneck.weight.flatten(1)
        # Where weight * slope is going to be zeroed, the input is the constant relu(shift).
        offsets = torch.where(is_negligible(weight * slope), shift.relu(), shift)
        self.bottleneck.bias += (weight * offsets).sum(dim=1)
        self.bottleneck.weight *= slope[:, None, None]

    @override
    def forward(self, pixels: Tensor) -> Tensor:
        images = pixels.clamp(self.low, self.high).permute(0, 3, 1, 2)
        return self.convolution(self.bottleneck(images).relu_()).permute(0, 2, 3, 1)


class _FusedBlock(nn.ModuleList):
    """Each layer adds its channels to one array, so that none is copied twice."""

    @override
    def forward(self, images: Tensor) -> Tensor:
        layers: list[Any] = list(self)
        count, channel_count, *size = images.shape
        growth = layers[0].convolution.out_channels
        pixels = images.new_empty(count, *size, channel_count + growth * len(layers))
        pixels[..., :channel_count] = images.permute(0, 2, 3, 1)
        for layer in layers:
            pixels[..., channel_count : channel_count + growth] = layer(pixels[..., :channel_count])
            channel_count += growth
        return pixels.permute(0, 3, 1, 2)
