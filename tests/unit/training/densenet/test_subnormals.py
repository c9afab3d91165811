"""No subnormal float reaches the network, and removing them leaves the features unchanged."""

import numpy as np
import pytest
import timm
import torch
from huggingface_hub import hf_hub_download
from lightning import Callback
from networks import create_trainer
from safetensors.torch import load_file, save_file

from training import DenseNetModule, PatternClassifier
from training.data.dataset import Batch, make_dataset, make_training_loader
from training.densenet.backbone import create_backbone, create_timm_model
from training.densenet.config import DEFAULT_BACKBONE, NetworkConfig
from training.densenet.log_filters import filter_lightning_logs
from training.densenet.network import PatternNetwork

SUBNORMAL = 1e-41
CONV_WEIGHT = "features.denseblock1.denselayer1.conv2.weight"
VALUES = np.random.default_rng(0).random((4, 144))


def count_below(tensors, limit):
    return sum(int(((tensor != 0) & (tensor.abs() < limit)).sum()) for tensor in tensors)


def count_subnormals(tensors):
    return count_below(tensors, torch.finfo(torch.float32).tiny)


def count_negligible_weights(module):
    return count_below(module.state_dict().values(), 1e-12)


def create_module():
    module = DenseNetModule(image_size=32, stages=1, grid=1, weights="random", num_classes=2)
    module.load_weights(module.network.export_weights())
    return module


@pytest.fixture(scope="module")
def published_weights():
    create_timm_model(DEFAULT_BACKBONE, "imagenet", image_size=32)
    path = hf_hub_download(f"timm/{DEFAULT_BACKBONE}", "model.safetensors", local_files_only=True)
    weights = load_file(path)
    assert count_subnormals(weights.values()) > 70_000
    return weights


@pytest.mark.network
def test_downloaded_weights_have_no_subnormals():
    assert count_negligible_weights(PatternNetwork(NetworkConfig(), "imagenet")) == 0


@pytest.mark.network
def test_local_weights_have_no_subnormals(published_weights):
    save_file(published_weights, "local.safetensors")
    network = PatternNetwork(PatternClassifier(stages=4), "local.safetensors")
    assert count_negligible_weights(network) == 0


def test_stored_arrays_load_without_subnormals():
    network = PatternNetwork(PatternClassifier(stages=1))
    arrays = network.export_weights()
    arrays[CONV_WEIGHT][0] = SUBNORMAL
    arrays["features.norm0.running_var"][0] = SUBNORMAL
    network.load_weights(arrays)
    assert count_negligible_weights(network) == 0
    np.testing.assert_array_equal(
        network.export_weights()[CONV_WEIGHT][1:], arrays[CONV_WEIGHT][1:]
    )


@pytest.mark.network
def test_features_match_those_of_the_published_weights(published_weights):
    reference = timm.create_model("densenet121").eval()
    reference.load_state_dict(published_weights)
    features, _ = create_backbone(NetworkConfig(banded=True), "imagenet")
    images = torch.randn(1, 3, 32, 32, generator=torch.Generator().manual_seed(0))
    with torch.no_grad():
        logits = reference.classifier(features.eval()(images))
        torch.testing.assert_close(logits, reference(images), rtol=1e-4, atol=1e-4)


@pytest.mark.network
@pytest.mark.parametrize("config", [PatternClassifier(), NetworkConfig(image_size=32)])
def test_fused_network_has_no_subnormal_weights_or_activations(config):
    network = PatternNetwork(config, "imagenet").copy_for_inference()
    activations = []
    for layer in network.modules():
        if isinstance(layer, torch.nn.Conv2d):
            layer.register_forward_hook(
                lambda _, inputs, output: activations.extend([inputs[0].clone(), output.clone()])
            )
    network.run_inference(network.extract_features, VALUES)
    assert count_negligible_weights(network) == 0
    assert len(activations) > 70
    assert count_subnormals(activations) == 0


@pytest.mark.parametrize("slope", [0, 1e-11, -1e-11, 1e-9])
def test_fusion_is_exact_when_its_products_are_zeroed(slope):
    torch.manual_seed(0)
    network = PatternNetwork(PatternClassifier(stages=1)).eval()
    for name, layer in network.named_modules():
        if name.endswith("norm1"):
            layer.weight.data[::2] = slope
            layer.bias.data.normal_()
    fused = network.copy_for_inference()
    assert count_negligible_weights(fused) == 0
    expected = network.run_inference(network.extract_features, VALUES)
    np.testing.assert_allclose(
        fused.run_inference(fused.extract_features, VALUES), expected, atol=1e-4
    )


def test_checkpoint_loads_and_resumes_without_subnormals():
    loader = make_training_loader(make_dataset(VALUES, np.arange(4) % 2), batch_size=32)
    with filter_lightning_logs():
        trainer = create_trainer(max_epochs=1)
        trainer.fit(create_module(), loader)
        trainer.save_checkpoint("old.ckpt")
    checkpoint = torch.load("old.ckpt")
    checkpoint["state_dict"][f"network.{CONV_WEIGHT}"][0] = SUBNORMAL
    for state in checkpoint["optimizer_states"][0]["state"].values():
        state["momentum_buffer"].fill_(SUBNORMAL)
    torch.save(checkpoint, "old.ckpt")
    assert count_negligible_weights(DenseNetModule.load_from_checkpoint("old.ckpt")) == 0

    counts = []

    class CountSubnormals(Callback):
        def on_train_batch_start(self, trainer, module, batch, index):
            momentum = [state["momentum_buffer"] for state in trainer.optimizers[0].state.values()]
            counts.append(count_subnormals([*momentum, *module.parameters()]))

    with filter_lightning_logs():
        trainer = create_trainer(max_epochs=2, callbacks=[CountSubnormals()])
        trainer.fit(create_module(), loader, ckpt_path="old.ckpt")
    assert counts == [0]


@pytest.mark.filterwarnings("ignore:You are trying to `self.log")
def test_saturated_softmax_gives_no_subnormal_gradients():
    module = create_module()
    module.network.classifier.bias.data = torch.tensor([85.0, 0.0])
    batch = Batch(torch.tensor(VALUES).float(), torch.zeros(4, dtype=torch.long))
    module.training_step(batch, 0).backward()
    assert count_subnormals(parameter.grad for parameter in module.parameters()) == 0
