"""DenseNetModule with a plain Trainer and a plain DataLoader."""

import numpy as np
import pytest
import torch
from networks import TINY_BACKBONE, create_trainer
from torch.utils.data import DataLoader, TensorDataset

from sdp import InputError
from training import DenseNetModule
from training.data.dataset import make_dataset, make_evaluation_loader
from training.densenet.log_filters import filter_lightning_logs

SMALL = {"image_size": 32, "weights": "random", "lag": 2}
ALL_LAYERS = SMALL | {"backbone": TINY_BACKBONE, "optimizer": "adamw", "learning_rate": 0.003}
FIRST_STAGE = SMALL | {"stages": 1, "learning_rate": 1e-5}


@pytest.fixture(autouse=True)
def _seed_and_filter_logs():
    torch.manual_seed(0)
    with filter_lightning_logs():
        yield


def simulate_rings(radii):
    """Return spectra whose dots lie near a circle of each radius."""
    return radii[:, None] + 0.1 * (torch.rand(len(radii), 40) - 0.5)


def fit_module(module, values, y, epoch_count):
    trainer = create_trainer(max_epochs=epoch_count)
    trainer.fit(module, DataLoader(TensorDataset(values, y), batch_size=12, shuffle=True))
    return trainer


def predict_outputs(trainer, module, values):
    return torch.cat(trainer.predict(module, DataLoader(TensorDataset(values), batch_size=12)))


@pytest.mark.parametrize(("parameters", "epoch_count"), [(ALL_LAYERS, 6), (FIRST_STAGE, 2)])
def test_module_learns_classes(parameters, epoch_count):
    y = torch.arange(48) % 3
    module = DenseNetModule(num_classes=3, **parameters)
    trainer = fit_module(module, simulate_rings(0.2 + 0.3 * y), y, epoch_count)
    outputs = predict_outputs(trainer, module, simulate_rings(0.2 + 0.3 * y))
    assert (outputs.argmax(dim=1) == y).float().mean() >= 0.95
    torch.testing.assert_close(outputs.exp().sum(dim=1), torch.ones(48))


@pytest.mark.extended
@pytest.mark.network
def test_module_learns_with_the_default_backbone_and_optimizer():
    y = torch.arange(36) % 3
    module = DenseNetModule(num_classes=3, image_size=64)
    trainer = fit_module(module, simulate_rings(0.2 + 0.3 * y), y, epoch_count=5)
    outputs = predict_outputs(trainer, module, simulate_rings(0.2 + 0.3 * y))
    assert (outputs.argmax(dim=1) == y).float().mean() >= 0.95


@pytest.mark.slow
@pytest.mark.parametrize(("parameters", "epoch_count"), [(ALL_LAYERS, 10), (FIRST_STAGE, 2)])
def test_module_learns_targets_in_their_own_units(parameters, epoch_count):
    radii = torch.linspace(0.1, 0.9, 48)
    targets = 500 + 100 * radii
    module = DenseNetModule(task="regression", **parameters)
    trainer = fit_module(module, simulate_rings(radii), targets, epoch_count)
    values = simulate_rings(radii)
    outputs = predict_outputs(trainer, module, values)
    assert (outputs[:, 0] - targets).square().mean().sqrt() < 0.4 * targets.std()

    trainer.save_checkpoint("module.ckpt")
    loaded = DenseNetModule.load_from_checkpoint("module.ckpt", weights_only=True).cpu().eval()
    np.testing.assert_allclose(loaded(values).detach(), outputs, atol=0.01)


def test_metrics_exclude_the_padding_of_a_distributed_loader():
    module = DenseNetModule(num_classes=2, **ALL_LAYERS)
    module.load_weights(module.network.export_weights())
    dataset = make_dataset(torch.rand(5, 40).numpy(), np.arange(5) % 2)
    (actual,), (expected,) = (
        create_trainer().validate(module, make_evaluation_loader(dataset, 3, count), verbose=False)
        for count in (4, 1)
    )
    assert actual == pytest.approx(expected, rel=1e-5)


def test_fit_validates_when_max_steps_ends_an_epoch_early():
    loader = DataLoader(TensorDataset(torch.rand(12, 40), torch.arange(12) % 2), batch_size=4)
    trainer = create_trainer(max_steps=2)
    trainer.fit(DenseNetModule(num_classes=2, **ALL_LAYERS), loader, loader)
    assert trainer.global_step == 2
    assert "val_loss" in trainer.callback_metrics


def test_fit_raises_without_num_classes():
    y = torch.arange(12) % 2
    with pytest.raises(InputError, match="needs num_classes"):
        fit_module(DenseNetModule(**ALL_LAYERS), torch.rand(12, 40), y, epoch_count=1)


def test_predict_raises_before_fit():
    module = DenseNetModule(num_classes=2, **ALL_LAYERS)
    with pytest.raises(InputError, match="untrained"):
        predict_outputs(create_trainer(), module, torch.rand(2, 40))
