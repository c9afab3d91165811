"""The renderer, the backbone and the head as one torch module. It needs no Lightning."""

from collections.abc import Callable
from copy import deepcopy
from typing import Self, override

import numpy as np
import torch
from torch import Tensor, nn

from sdp.exceptions import InputError
from sdp.patterns.augmentation import Augmentation
from sdp.patterns.renderer import MAX_INTENSITY, disable_autocast
from training.densenet.backbone import DenseNetFeatures, create_backbone
from training.densenet.config import RANDOM_WEIGHTS, NetworkConfig
from training.densenet.fusion import fuse_layers
from training.densenet.precision import full_precision
from training.densenet.skip_path import SkipPath
from training.densenet.subnormals import zero_negligible_weights

# Dots on white are normalised like a grey ImageNet image.
_GREY_MEAN = 0.449
_GREY_DEVIATION = 0.226
# Larger batches exceed a CPU's cache, and are slower.
_CPU_BATCH_PIXELS = 2**18
_GPU_BATCH_PIXELS = 2**23
_MIN_IMAGE_SIZE = 32
_PLANE_COUNT = 3
_MIXING_WEIGHT = 0.3
_LOGIT_EPSILON = 1e-6


class PatternNetwork(nn.Module):
    """Maps spectra in [0, 1] to class logits, or to one column of standardised targets.

    Args:
        config: The pattern and the backbone.
        weights: The backbone's initial weights: ``imagenet``, a path, or ``random``.
    """

    def __init__(self, config: NetworkConfig, weights: str = RANDOM_WEIGHTS) -> None:
        super().__init__()
        _validate_config(config)
        self.pattern = config.make_pattern()
        self.augmentation = Augmentation(config.rotation, config.crop)
        self.stages = config.stages
        self.features, self.classifier = create_backbone(config, weights)
        self.features.to(memory_format=torch.channels_last)
        self.mixing: nn.Linear | None = None
        if config.stack_views:
            value_count = _PLANE_COUNT * config.points
            self.mixing = nn.Linear(value_count, value_count, bias=False)
            nn.init.zeros_(self.mixing.weight)
        self.skip_weight = config.skip_weight
        self.skip_path: SkipPath | None = None
        # The hook also runs when a parent module loads a checkpoint.
        self.register_load_state_dict_post_hook(_zero_loaded_weights)

    @property
    def device(self) -> torch.device:
        """The device of the weights."""
        return self.classifier.weight.device

    @override
    def forward(self, values: Tensor, augmentation_parameters: Tensor | None = None) -> Tensor:
        """Return the outputs for a batch of spectra, whose images may be augmented."""
        outputs = self.compute_head_outputs(values, augmentation_parameters)
        return self.add_skip_path(values, outputs)

    def add_skip_path(self, values: Tensor, outputs: Tensor) -> Tensor:
        """Return the head's ``outputs``, averaged with those of any skip path."""
        if self.skip_path is None:
            return outputs
        with disable_autocast(values.device):
            return self.skip_path.forward(convert_to_logits(values.float()), outputs)

    def compute_head_outputs(
        self, values: Tensor, augmentation_parameters: Tensor | None = None
    ) -> Tensor:
        """Return the outputs without the skip path, which are those that training fits."""
        return self.classifier(self.extract_features(values, augmentation_parameters)).float()

    def extract_features(
        self, values: Tensor, augmentation_parameters: Tensor | None = None
    ) -> Tensor:
        """Return the concatenated features of each scan's images."""
        images = self.render_images(values, augmentation_parameters)
        return self.features(normalize_images(images)).reshape(len(values), -1)

    def render_images(
        self, values: Tensor, augmentation_parameters: Tensor | None = None
    ) -> Tensor:
        """Return intensities from 0 to 255, of shape (images, size, size, colours)."""
        view_count, size = self.count_views(values.shape[1]), self.pattern.image_size
        if self.mixing is not None:
            with disable_autocast(values.device):
                logits = convert_to_logits(values.float())
                values = (logits + _MIXING_WEIGHT * self.mixing(logits)).sigmoid()
        dots = self.pattern.compute_dots(values.reshape(len(values) * view_count, -1))
        if augmentation_parameters is not None:
            scan_dots = dots.reshape(len(values), -1)
            dots = self.augmentation.apply(scan_dots, augmentation_parameters).reshape(dots.shape)
        if self.mixing is None:
            return self.pattern.rasterize(dots).reshape(len(dots), size, size, -1)
        planes = self.pattern.rasterize_monochrome(dots)
        return planes.reshape(len(values), view_count, size, size).permute(0, 2, 3, 1)

    def count_views(self, channel_count: int) -> int:
        """Return the number of patterns of one scan, and raise if its values cannot be drawn."""
        self.pattern.validate_channel_count(channel_count)
        if self.mixing is not None and channel_count != self.mixing.in_features:
            raise InputError(
                f"stack_views needs {self.mixing.in_features} values, got {channel_count}. "
                f"End the steps with a ViewStack of {self.pattern.points} points."
            )
        return channel_count // self.pattern.points if self.pattern.banded else 1

    def run_inference(
        self, function: Callable[[Tensor], Tensor], values: np.ndarray | Tensor
    ) -> np.ndarray:
        """Apply ``function`` to spectra in batches, in full precision so that machines agree."""
        scan_pixels = self.pattern.image_size**2 * self.count_views(values.shape[1])
        batch_pixels = _CPU_BATCH_PIXELS if self.device.type == "cpu" else _GPU_BATCH_PIXELS
        values = torch.asarray(values, dtype=torch.float32, copy=True)
        batches = values.split(max(1, batch_pixels // scan_pixels))
        with torch.no_grad(), full_precision(self.device):
            return np.vstack([function(batch.to(self.device)).cpu() for batch in batches])

    def copy_for_inference(self) -> Self:
        """Return a copy that predicts faster, but can be neither trained nor stored."""
        network = deepcopy(self).eval()
        if isinstance(network.features, DenseNetFeatures):
            fuse_layers(network.features)
        return network

    def count_features(self, channel_count: int | None) -> int:
        """Return the head's input size. With ``stages``, it depends on the number of views."""
        if not self.stages:
            return self.classifier.in_features
        was_training = self.training
        values = np.zeros((1, channel_count or self.pattern.points))
        feature_count = self.eval().run_inference(self.extract_features, values).size
        self.train(was_training)
        return feature_count

    def resize_head(self, output_count: int, feature_count: int) -> None:
        """Replace the head and the skip path, unless the head has this shape already."""
        if self.classifier.weight.shape != (output_count, feature_count):
            self.classifier = nn.Linear(feature_count, output_count, device=self.device)
            self.skip_path = None
            if self.mixing is not None and self.skip_weight and output_count > 1:
                self.skip_path = SkipPath(self.mixing.in_features, output_count).to(self.device)

    def export_weights(self) -> dict[str, np.ndarray]:
        """Return a copy of the weights as arrays."""
        return {name: value.cpu().numpy().copy() for name, value in self.state_dict().items()}

    def load_weights(self, arrays: dict[str, np.ndarray]) -> None:
        """Load the result of ``export_weights``, whatever the size of its head."""
        self.resize_head(*arrays["classifier.weight"].shape)
        self.load_state_dict({name: torch.tensor(value) for name, value in arrays.items()})


def convert_to_logits(values: Tensor) -> Tensor:
    """Invert the sigmoid that put the values in [0, 1]."""
    return values.logit(_LOGIT_EPSILON)


def normalize_images(images: Tensor) -> Tensor:
    """Return the result of ``render_images`` as the backbone takes it: channels-last NCHW."""
    images = (1 - _GREY_MEAN - images / MAX_INTENSITY) / _GREY_DEVIATION
    return images.contiguous().permute(0, 3, 1, 2)


def _validate_config(config: NetworkConfig) -> None:
    if config.image_size < _MIN_IMAGE_SIZE:
        raise InputError(f"image_size must be at least {_MIN_IMAGE_SIZE}, got {config.image_size}.")
    if config.stack_views and (config.stages or not config.banded):
        raise InputError("stack_views requires banded=True and stages=None.")
    if config.skip_weight and not config.stack_views:
        raise InputError("skip_weight requires stack_views=True.")
    if config.banded and not (config.stages or config.stack_views):
        raise InputError("A banded pattern needs stack_views, or a number of stages such as 2.")


def _zero_loaded_weights(network: nn.Module, incompatible_keys: object) -> None:
    zero_negligible_weights(network)
