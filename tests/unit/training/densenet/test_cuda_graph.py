"""A step that updates the weights itself gives the results of Lightning's own steps."""

from contextlib import nullcontext
from unittest.mock import Mock

import numpy as np
import pytest
import torch
from lightning.pytorch import callbacks
from lightning.pytorch.strategies import SingleDeviceStrategy
from networks import TINY_BACKBONE

from training import DenseNetClassifier, DenseNetModule
from training.densenet import cuda_graph, lightning_module

SMALL = {"backbone": TINY_BACKBONE, "weights": "random", "image_size": 32, "lag": 2, "epochs": 3}
STACKED = {
    "banded": True,
    "stack_views": True,
    "points": 12,
    "noise": 0.3,
    "optimizer": "adamw",
    "frozen_norm_fraction": 0.4,
}


def fit_classifier(**parameters):
    """Fit on two full batches and a short one in each epoch."""
    X, y = np.random.default_rng(0).random((20, 36)), np.arange(20) % 2
    return DenseNetClassifier(**SMALL, batch_size=8, **parameters).fit(X, y, X, y)


@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA device")
@pytest.mark.parametrize("parameters", [{}, STACKED])
def test_graph_gives_the_weights_of_eager_steps(parameters):
    actual, expected = (
        fit_classifier(**parameters, accelerator="cuda", cuda_graph=is_graphed)
        for is_graphed in (True, False)
    )
    torch.testing.assert_close(actual.network_, expected.network_)


@pytest.mark.extended
def test_uncaptured_step_follows_the_schedule_of_lightning(monkeypatch):
    # A CPU has no streams and cannot capture, so this covers the hooks and the learning rates.
    parameters = STACKED | {"accelerator": "cpu", "cuda_graph": True, "learning_rate": 1e-3}
    monkeypatch.setattr("training.densenet.estimators.select_training_precision", lambda _: 32)
    expected = fit_classifier(**parameters)
    stream = Mock()
    monkeypatch.setattr(lightning_module, "supports_cuda_graph", lambda _: True)
    monkeypatch.setattr(cuda_graph, "_MAX_GRAPH_COUNT", 0)
    monkeypatch.setattr(torch.cuda, "stream", nullcontext)
    for name in ("Stream", "current_stream", "graph_pool_handle"):
        monkeypatch.setattr(torch.cuda, name, lambda *_: stream)
    actual = fit_classifier(**parameters)
    assert stream.wait_stream.call_count == 2 * 9
    torch.testing.assert_close(actual.history_, expected.history_, rtol=1e-3, atol=0)


class PenalizedModule(DenseNetModule):
    def training_step(self, batch, batch_idx):
        return super().training_step(batch, batch_idx) + self.network.classifier.weight.norm()


class GradientLogger(callbacks.Callback):
    def on_before_optimizer_step(self, trainer, pl_module, optimizer):
        pl_module.log("gradient_norm", pl_module.network.classifier.weight.grad.norm())


def make_cuda_trainer(module_class=DenseNetModule, user_callbacks=()):
    module = module_class(num_classes=2, backbone=TINY_BACKBONE, image_size=32)
    return Mock(
        strategy=SingleDeviceStrategy("cuda:0"),
        precision="bf16-mixed",
        accumulate_grad_batches=1,
        gradient_clip_val=None,
        optimizers=[torch.optim.AdamW(module.parameters(), fused=True)],
        lightning_module=module,
        callbacks=[*module.configure_callbacks(), *user_callbacks],
    )


def test_graph_is_used_with_callbacks_that_only_observe():
    observers = [
        callbacks.EarlyStopping("val_loss"),
        callbacks.ModelCheckpoint(),
        callbacks.RichModelSummary(),
        callbacks.TQDMProgressBar(),
    ]
    assert cuda_graph.supports_cuda_graph(make_cuda_trainer(user_callbacks=observers))


@pytest.mark.parametrize("callback", [GradientLogger(), callbacks.BackboneFinetuning()])
def test_steps_stay_eager_with_a_callback_that_a_replay_would_ignore(callback):
    assert not cuda_graph.supports_cuda_graph(make_cuda_trainer(user_callbacks=[callback]))


def test_steps_stay_eager_in_a_subclass():
    assert not cuda_graph.supports_cuda_graph(make_cuda_trainer(PenalizedModule))


def test_steps_stay_eager_during_anomaly_detection():
    trainer = make_cuda_trainer()
    with torch.autograd.set_detect_anomaly(True):
        assert not cuda_graph.supports_cuda_graph(trainer)
