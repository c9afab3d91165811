"""PatternClassifier keeps fine-tuning only if it lowers the validation loss."""

from types import SimpleNamespace

import numpy as np
import pytest
from simulated import simulate_spectra

from baselines import BandFilling
from training import PatternClassifier
from training.densenet.callbacks import History

pytestmark = pytest.mark.slow


def fit_classifier(**parameters):
    signals = simulate_spectra(specimens=8, scans=2, band=0.05)
    X = BandFilling(["raw"]).fit_transform(signals.values, signals.labels, signals.groups)
    classifier = PatternClassifier(image_size=32, weights="random", **parameters)
    return classifier.fit(X, signals.labels, signals.groups)


def has_equal_weights(first, second):
    return all(
        np.array_equal(array, second.network_[name]) for name, array in first.network_.items()
    )


def replace_validation_losses(monkeypatch, losses):
    """Make History record ``losses`` instead of the measured ones, which depend on the seed."""
    record_epoch = History.on_train_epoch_end

    def record_replaced_loss(history, trainer, module):
        metrics, epoch = dict(trainer.callback_metrics), trainer.current_epoch
        if "val_loss" in metrics:
            metrics["val_loss"] = losses[epoch]
        record_epoch(
            history, SimpleNamespace(callback_metrics=metrics, current_epoch=epoch), module
        )

    monkeypatch.setattr(History, "on_train_epoch_end", record_replaced_loss)


@pytest.fixture(scope="module")
def frozen():
    return fit_classifier(epochs=0)


def test_diverging_fine_tuning_is_discarded(frozen):
    tuned = fit_classifier(epochs=2, learning_rate=30.0)
    losses = tuned.history_["val_loss"]
    assert min(losses) == losses[0]
    assert tuned.best_epoch_ == 0
    assert has_equal_weights(frozen, tuned)


# The first loss is that of the frozen network.
@pytest.mark.parametrize(
    ("losses", "expected_epoch"), [([2, 2, 3], 0), ([2, 1, 3], 1), ([3, 2, 1], 2)]
)
@pytest.mark.extended
def test_fine_tuning_is_kept_up_to_the_lowest_validation_loss(
    frozen, monkeypatch, losses, expected_epoch
):
    replace_validation_losses(monkeypatch, losses)
    tuned = fit_classifier(epochs=2, learning_rate=1e-5)
    assert tuned.history_["val_loss"] == losses
    assert tuned.best_epoch_ == expected_epoch
    assert has_equal_weights(frozen, tuned) == (expected_epoch == 0)
