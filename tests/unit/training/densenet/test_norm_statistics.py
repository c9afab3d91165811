"""How batch normalisation estimates its statistics during a fit."""

import pytest
import torch
from networks import TINY_BACKBONE, create_trainer
from torch.utils.data import DataLoader, TensorDataset

from training import DenseNetModule
from training.densenet.log_filters import filter_lightning_logs

BATCH_COUNT = 4


@pytest.mark.parametrize(("frozen_fraction", "averaged_count"), [(0.0, BATCH_COUNT), (0.25, 2)])
def test_running_mean_is_the_mean_of_the_last_epoch_until_frozen(frozen_fraction, averaged_count):
    module = DenseNetModule(
        num_classes=2,
        backbone=TINY_BACKBONE,
        weights="random",
        image_size=32,
        frozen_norm_fraction=frozen_fraction,
    )
    layer, batch_means = module.network.features.bn1, []
    layer.register_forward_pre_hook(
        lambda _, inputs: batch_means.append(inputs[0].detach().mean(dim=(0, 2, 3)))
    )
    dataset = TensorDataset(torch.rand(4 * BATCH_COUNT, 40), torch.arange(4 * BATCH_COUNT) % 2)
    with filter_lightning_logs():
        create_trainer(max_epochs=2).fit(module, DataLoader(dataset, batch_size=4))
    expected = torch.stack(batch_means[BATCH_COUNT : BATCH_COUNT + averaged_count]).mean(dim=0)
    torch.testing.assert_close(layer.running_mean, expected)
