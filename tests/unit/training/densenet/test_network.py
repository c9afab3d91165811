"""PatternNetwork's backbone computes what timm's does."""

import pytest
import timm
import torch
from safetensors.torch import save_file

from sdp import InputError
from training.densenet.config import NetworkConfig
from training.densenet.network import PatternNetwork


def test_reordered_layers_match_timm():
    network = PatternNetwork(NetworkConfig()).double()
    reference = timm.create_model("densenet121", num_classes=1, in_chans=1).double()
    reference.load_state_dict(network.state_dict())
    assert list(dict(network.features.transition1.named_children())) == ["norm", "pool", "conv"]
    images = torch.randn(4, 1, 72, 72, dtype=torch.double)
    torch.testing.assert_close(network.classifier(network.features(images)), reference(images))


@pytest.mark.network
@pytest.mark.parametrize("slope_bounds", [(-1, 1), (0, 0), (-1e-7, 1e-7)])
def test_fused_layers_match_timm(slope_bounds):
    torch.manual_seed(0)
    network = PatternNetwork(NetworkConfig(image_size=48), "imagenet")
    for name, layer in network.named_modules():
        if name.endswith("norm1"):
            layer.weight.data[::3] *= torch.empty_like(layer.weight[::3]).uniform_(*slope_bounds)
    reference = timm.create_model("densenet121", num_classes=1, in_chans=1).eval()
    reference.load_state_dict(network.state_dict())
    images = torch.randn(3, 1, 48, 48)
    with torch.no_grad():
        expected = reference.forward_features(images).mean((2, 3))
        actual = network.copy_for_inference().features(images)
    torch.testing.assert_close(actual, expected, rtol=1e-3, atol=1e-4 * expected.max())


def test_weights_load_from_a_local_file():
    state = timm.create_model("densenet121").state_dict()
    save_file(state, "local.safetensors")
    network = PatternNetwork(NetworkConfig(), "local.safetensors")
    name = "features.transition2.conv.weight"
    assert torch.equal(network.state_dict()[name], state[name])


@pytest.mark.slow
def test_features_compile_to_one_graph():
    network = PatternNetwork(NetworkConfig(stages=1))
    images = torch.rand(2, 1, 32, 32)
    compiled = torch.compile(network.features, fullgraph=True, backend="eager")
    torch.testing.assert_close(compiled(images), network.features(images))


@pytest.mark.parametrize(
    ("parameters", "message"),
    [
        ({"backbone": "resnet19"}, "timm.list_models.*resnet19"),
        ({"backbone": "resnet18", "stages": 2}, "stages requires"),
        ({"image_size": 16}, "image_size must be at least 32"),
        ({"stack_views": True}, "requires banded=True"),
        ({"banded": True}, "needs stack_views"),
    ],
)
def test_invalid_config_raises(parameters, message):
    with pytest.raises(InputError, match=message):
        PatternNetwork(NetworkConfig(**parameters))
