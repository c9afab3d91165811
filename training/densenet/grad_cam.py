"""Grad-CAM on the feature maps of any convolutional backbone."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from sdp.exceptions import InputError
from training.densenet.backbone import DenseNetFeatures
from training.densenet.network import PatternNetwork

_MIN_MAP_SIZE = 4
_PROBE_COUNT = 4


class GradCam:
    """Grad-CAM on the backbone's deepest feature map that is at least 4 x 4.

    Each activation is weighted by its own gradient, as in HiResCAM, since the spatial mean of the
    gradient is exact only before global pooling. The baseline's activations are subtracted, since
    what all patterns share would otherwise count as evidence.

    Args:
        network: A network in evaluation mode. It is not modified.
        baseline: The network's input for a reference scan, as one row.

    Attributes:
        layer_name: The name of the map's layer in the backbone.
        map_size: The side of the map.
        offset: The x and y of the map's centre in the image, which spans -1 to 1. Padded strided
            layers displace it by up to half a cell.

    Raises:
        InputError: The backbone has no such map.
    """

    def __init__(self, network: PatternNetwork, baseline: np.ndarray) -> None:
        self.network = network
        # timm has no base class, and only its channels-last models state their format.
        self._is_channels_last = getattr(network.features, "output_fmt", None) == "NHWC"
        maps = self._record_feature_maps(baseline)
        names = [name for name in maps if min(maps[name].shape[2:]) >= _MIN_MAP_SIZE]
        if not names:
            raise InputError(
                f"Grad-CAM needs a feature map of at least {_MIN_MAP_SIZE} x {_MIN_MAP_SIZE}, but "
                f"the backbone {type(network.features).__name__} has none. Train with a "
                "convolutional backbone, such as densenet121 or resnet18."
            )
        self.layer_name = names[-1]
        self._baseline_maps = maps[self.layer_name]
        self.map_size = self._baseline_maps.shape[-1]
        self.offset = self._measure_offset()

    def compute_heatmaps(self, values: np.ndarray) -> np.ndarray:
        """Return the evidence for each scan's prediction, of shape (scans, images, size, size)."""
        size = self.network.pattern.image_size
        heatmaps = self.network.run_inference(self._compute_batch, values)
        return heatmaps.reshape(len(values), -1, size, size)

    def _compute_batch(self, values: Tensor) -> Tensor:
        with torch.enable_grad(), self._capture_activations() as activations:
            scores = _compute_prediction_scores(self.network(values))
            (gradients,) = torch.autograd.grad(scores.sum(), activations)
        baseline_maps = self._baseline_maps.repeat(len(values), 1, 1, 1)
        differences = self._convert_to_nchw(activations[0]) - baseline_maps
        heatmaps = (self._convert_to_nchw(gradients) * differences).sum(dim=1, keepdim=True).relu()
        return self._resize_to_image(heatmaps)

    def _resize_to_image(self, maps: Tensor) -> Tensor:
        """Interpolate ``maps``, with each cell at the centre of its receptive field."""
        size = self.network.pattern.image_size
        transform = torch.cat([torch.eye(2), -self.offset[:, None]], dim=1).to(maps.device)
        grid = nn.functional.affine_grid(
            transform.expand(len(maps), 2, 3), [len(maps), 1, size, size], align_corners=False
        )
        return nn.functional.grid_sample(maps, grid, padding_mode="border", align_corners=False)

    def _measure_offset(self) -> Tensor:
        """Return the centroid of the central cells' receptive field, from noise images."""
        pattern, device = self.network.pattern, self.network.device
        shape = (_PROBE_COUNT, 3 if pattern.banded else 1, pattern.image_size, pattern.image_size)
        images = torch.randn(shape, generator=torch.Generator().manual_seed(0)).to(device)
        central = slice((self.map_size - 1) // 2, self.map_size // 2 + 1)
        with torch.enable_grad(), self._capture_activations() as activations:
            self.network.features(images.requires_grad_())
            cells = self._convert_to_nchw(activations[0])[..., central, central]
            (gradients,) = torch.autograd.grad(cells.square().sum(), images)
        weights = gradients.abs().sum(dim=(0, 1)).cpu()
        positions = (2 * torch.arange(pattern.image_size) + 1) / pattern.image_size - 1
        marginals = torch.stack([weights.sum(dim=0), weights.sum(dim=1)])
        return (marginals @ positions / weights.sum()).nan_to_num()

    @contextmanager
    def _capture_activations(self) -> Iterator[list[Tensor]]:
        """Yield a list that receives the layer's output in a forward pass."""
        activations: list[Tensor] = []

        def capture_output(layer: nn.Module, inputs: object, output: Tensor) -> Tensor:
            activations.append(output.requires_grad_())
            # The next layer may work in place.
            return output.clone()

        layer = self.network.features.get_submodule(self.layer_name)
        with layer.register_forward_hook(capture_output):
            yield activations

    def _record_feature_maps(self, values: np.ndarray) -> dict[str, Tensor]:
        """Return each stage's feature maps of one scan, by layer name and in forward order."""
        maps: dict[str, Tensor] = {}

        def record_output(name: str, layer: nn.Module, inputs: object, output: object) -> None:
            if isinstance(output, Tensor) and output.ndim == 4:
                maps[name] = self._convert_to_nchw(output).clone()

        stage_names = _list_stage_names(self.network.features)
        with ExitStack() as hooks:
            for name, layer in self.network.features.named_modules():
                if name in stage_names:
                    hooks.enter_context(layer.register_forward_hook(partial(record_output, name)))
            self.network.run_inference(self.network.extract_features, values)
        return maps

    def _convert_to_nchw(self, maps: Tensor) -> Tensor:
        return maps.permute(0, 3, 1, 2) if self._is_channels_last else maps


def _list_stage_names(backbone: Any) -> list[str]:
    """Return the names of the layers that end a stage of the backbone."""
    if isinstance(backbone, DenseNetFeatures):
        names = [name for name, _ in backbone.named_children()]
        return [name for name in names if name.startswith("denseblock") or name == "norm5"]
    # A few timm models do not list their stages.
    return [stage["module"] for stage in getattr(backbone, "feature_info", [])]


def _compute_prediction_scores(outputs: Tensor) -> Tensor:
    """Return the predicted class's log odds, or the target's distance from the training mean."""
    if outputs.shape[1] == 1:
        return outputs[:, 0].abs()
    logits = outputs.sort(dim=1, descending=True).values
    return logits[:, 0] - logits[:, 1:].logsumexp(dim=1)
