"""The learning rate that each optimizer step receives."""

import numpy as np
import pytest
from lightning import Callback
from networks import create_trainer

from training import DenseNetModule
from training.data.dataset import make_dataset, make_training_loader
from training.densenet.log_filters import filter_lightning_logs


class RecordLearningRates(Callback):
    """Records the learning rates of each epoch, and stops after three epochs."""

    def __init__(self):
        self.epochs = [[], [], []]

    def on_before_optimizer_step(self, trainer, module, optimizer):
        self.epochs[trainer.current_epoch].append(optimizer.param_groups[0]["lr"])

    def on_train_epoch_end(self, trainer, module):
        trainer.should_stop = trainer.current_epoch == 2


def record_learning_rates(stages, batch_count, **settings):
    module = DenseNetModule(image_size=32, stages=stages, grid=1, weights="random", num_classes=2)
    # The schedule does not depend on the loss, so the feature extractor is not run.
    module.training_step = lambda *_: module.network.classifier.bias.sum()
    module.load_weights(module.network.export_weights())
    recorder = RecordLearningRates()
    loader = make_training_loader(make_dataset(np.zeros((batch_count, 30))), batch_size=1)
    with filter_lightning_logs():
        create_trainer(callbacks=[recorder], **settings).fit(module, loader)
    return recorder.epochs


@pytest.mark.parametrize(
    ("settings", "step_count"),
    [
        ({"max_epochs": 3}, 7),
        ({"max_epochs": 3, "accumulate_grad_batches": 4}, 2),
        ({"max_epochs": -1}, 7),
        ({"max_epochs": -1, "max_steps": 21}, 7),
    ],
)
def test_closed_form_head_idles_for_exactly_one_epoch(settings, step_count):
    first, second, third = record_learning_rates(1, 7, **settings)
    assert first == [0] * step_count
    assert len(second) == len(third) == step_count
    assert min(second + third) > 0


def test_unbounded_run_warms_up_to_a_constant_rate():
    first, _, third = record_learning_rates(None, 10, max_epochs=-1)
    np.testing.assert_allclose(first, 0.01 * np.arange(1, 11) / 20)
    assert third == [0.01] * 10
