"""The timm backbone and its ImageNet weights.

Any timm model works by name. The DenseNets also have ``stages``, and a faster form for prediction.
"""

from collections import OrderedDict
from pathlib import Path
from typing import Any, override

import timm
import torch
from huggingface_hub import constants as hub_constants
from huggingface_hub import hf_hub_download, try_to_load_from_cache
from torch import Tensor, nn

from sdp.exceptions import DownloadError, InputError
from training.densenet.config import IMAGENET_WEIGHTS, RANDOM_WEIGHTS, NetworkConfig
from training.densenet.pointwise import replace_pointwise_convolutions
from training.densenet.subnormals import zero_negligible_weights

_DENSENETS = ("densenet121", "densenet161", "densenet169", "densenet201")
_WEIGHTS_FILE_NAME = "model.safetensors"
_MAX_TIMEOUT_SECONDS = 86_400


class DenseNetFeatures(nn.Sequential):
    """A DenseNet's layers, globally pooled, or its first ``stages`` blocks, pooled on a grid."""

    def __init__(self, layers: nn.Module, stages: int | None, grid: int) -> None:
        named_layers = list(layers.named_children())
        if stages:
            names = [name for name, _ in named_layers]
            if f"denseblock{stages}" not in names:
                raise InputError(f"stages must be from 1 to 4, got {stages}.")
            named_layers = named_layers[: names.index(f"denseblock{stages}") + 1]
        super().__init__(OrderedDict(named_layers))
        self.stages = stages
        self.grid = grid

    @override
    def forward(self, input: Tensor) -> Tensor:
        """Return a row of features for each image."""
        feature_maps, pooled_blocks = input, []
        for name, layer in self.named_children():
            feature_maps = layer(feature_maps)
            if self.stages and name.startswith("denseblock"):
                pooled_blocks.append(self._pool_on_grid(feature_maps).flatten(1))
        return torch.cat(pooled_blocks, dim=1) if self.stages else feature_maps.mean(dim=(2, 3))

    def _pool_on_grid(self, feature_maps: Tensor) -> Tensor:
        size = feature_maps.shape[-1]
        cell_count = min(self.grid, size)
        if size % cell_count:
            return nn.functional.adaptive_avg_pool2d(feature_maps, cell_count)
        # This gives the same values, but has a deterministic gradient on CUDA.
        return nn.functional.avg_pool2d(feature_maps, size // cell_count)


def create_backbone(config: NetworkConfig, weights: str) -> tuple[nn.Module, nn.Linear]:
    """Return the module that maps images to features, and a head with one output."""
    is_densenet = config.backbone.split(".")[0] in _DENSENETS
    if config.stages and not is_densenet:
        raise InputError(f"stages requires one of the backbones {_DENSENETS}.")
    model = create_timm_model(
        config.backbone,
        weights,
        num_classes=1 if is_densenet else 0,
        # For grey images, timm sums the first filters over the colours.
        in_chans=3 if config.banded else 1,
        image_size=config.image_size,
    )
    if not is_densenet:
        return model, nn.Linear(model.head_hidden_size, 1)
    _move_pooling_forward(model.features)
    if config.stack_views:
        replace_pointwise_convolutions(model.features)
    return DenseNetFeatures(model.features, config.stages, config.grid), model.classifier


def create_timm_model(name: str, weights: str, image_size: int, **arguments: Any) -> Any:
    """Return the timm model ``name`` with ``imagenet``, ``random`` or a file's ``weights``."""
    pretrained_config = _get_pretrained_config(name)
    if pretrained_config.fixed_input_size:
        arguments["img_size"] = image_size
    if weights == RANDOM_WEIGHTS:
        return timm.create_model(name, **arguments)
    repository = pretrained_config.hf_hub_id
    if weights == IMAGENET_WEIGHTS and not repository:
        raise InputError(f"timm has no pretrained weights for {name}. Pass `weights='random'`.")
    hint = (
        f"Download {_WEIGHTS_FILE_NAME} from https://huggingface.co/{repository} on any machine, "
        "and pass its path as `weights`."
    )
    is_local = weights != IMAGENET_WEIGHTS
    if is_local and not Path(weights).is_file():
        raise InputError(f"The weights file {weights} does not exist. {hint}")
    try:
        path = weights if is_local else _fetch_weights(repository)
        model = timm.create_model(
            name, pretrained=True, pretrained_cfg_overlay={"file": path}, **arguments
        )
    except Exception as error:  # The hub client, safetensors and torch each raise their own.
        detail = f"({type(error).__name__}). {hint}"
        if is_local:
            raise InputError(f"The weights could not be read from {weights} {detail}") from error
        raise DownloadError(f"The ImageNet weights could not be fetched {detail}") from error
    zero_negligible_weights(model)
    return model


def _get_pretrained_config(name: str) -> Any:
    try:
        config = timm.get_pretrained_cfg(name) if timm.is_model(name) else None
    except RuntimeError:
        config = None
    if config is None:
        raise InputError(f"backbone must be one of timm.list_models(), got '{name}'.")
    return config


def _fetch_weights(repository: str) -> str:
    """Return the path of the weights in the Hugging Face cache, downloading them only on a miss."""
    cached_path = try_to_load_from_cache(repository, _WEIGHTS_FILE_NAME)
    if isinstance(cached_path, str):
        return cached_path
    # Some mirrors require an HF_HUB_ETAG_TIMEOUT of decades, which overflows the socket timeout.
    # It takes precedence over the etag_timeout argument, so it is capped during the download.
    timeout = hub_constants.HF_HUB_ETAG_TIMEOUT
    hub_constants.HF_HUB_ETAG_TIMEOUT = min(timeout, _MAX_TIMEOUT_SECONDS)
    try:
        return hf_hub_download(repository, _WEIGHTS_FILE_NAME)
    finally:
        hub_constants.HF_HUB_ETAG_TIMEOUT = timeout


def _move_pooling_forward(layers: Any) -> None:
    """Swap layers that commute with a pooling, so that each processes a quarter of the pixels."""
    # Average pooling commutes with a 1 x 1 convolution, and max pooling with a ReLU.
    for transition in (layers.transition1, layers.transition2, layers.transition3):
        convolution = transition.conv
        del transition.conv
        transition.conv = convolution
    layers.pool0 = nn.Sequential(layers.pool0, layers.norm0.act)
    layers.norm0.act = nn.Identity()
