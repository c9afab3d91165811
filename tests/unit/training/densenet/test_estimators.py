"""The networks as scikit-learn estimators."""

import pickle

import numpy as np
import pytest
import torch
from networks import TINY_BACKBONE, simulate_shapes
from simulated import TINY_NETWORK_PARAMETERS, simulate_spectra
from sklearn.base import clone, is_classifier, is_regressor
from sklearn.exceptions import NotFittedError

from sdp import Augmentation, InputError
from training import (
    DenseNetClassifier,
    DenseNetRegressor,
    PatternClassifier,
    PatternRegressor,
    train,
)
from training.densenet.config import NetworkConfig
from training.densenet.network import PatternNetwork

TINY = TINY_NETWORK_PARAMETERS | {"backbone": TINY_BACKBONE, "accelerator": "cpu"}
FROZEN = TINY_NETWORK_PARAMETERS | {"stages": 1, "epochs": 0, "points": 60}
ESTIMATORS = [
    (DenseNetClassifier, TINY),
    (DenseNetRegressor, TINY),
    (PatternClassifier, FROZEN),
    (PatternRegressor, FROZEN),
]


@pytest.mark.slow
@pytest.mark.network
@pytest.mark.extended
def test_fine_tuning_learns_and_updates_every_layer():
    model = DenseNetClassifier(image_size=64, epochs=6, batch_size=16).fit(*simulate_shapes(32, 0))
    assert model.score(*simulate_shapes(20, 1)) >= 0.95
    features = PatternNetwork(NetworkConfig(), "imagenet").features
    for name, initial in features.named_parameters(prefix="features"):
        assert (model.network_[name] != initial.detach().numpy()).any(), name


@pytest.mark.slow
def test_early_stopping_keeps_the_best_epoch():
    X, y = simulate_shapes(16, 0)
    X_val, y_val = simulate_shapes(8, 1)
    model = DenseNetClassifier(
        **TINY_NETWORK_PARAMETERS | {"epochs": 30}, patience=2, accelerator="cpu"
    )
    losses = model.fit(X, y, X_val, 1 - y_val).history_["val_loss"]
    assert len(losses) == model.best_epoch_ + 2 < 30
    assert model.best_epoch_ == np.argmin(losses) + 1
    loss = -np.log(model.predict_proba(X_val)[np.arange(8), 1 - y_val]).mean()
    assert loss == pytest.approx(min(losses), rel=0.1)


@pytest.mark.slow
def test_seed_determines_the_fit():
    signals = simulate_spectra()
    first, repeated, other = (
        train(signals, "sdp-paper", seed, **TINY | {"epochs": 1}).predict(signals)
        for seed in (1, np.int64(1), 2)
    )
    assert first.equals(repeated)
    assert not first.equals(other)


@pytest.mark.parametrize(("copies", "unique_count"), [(None, 16), (3, 2 * 8 + 1)])
def test_augmentation_is_fresh_unless_copies_are_fixed(monkeypatch, copies, unique_count):
    recorded = []
    apply = Augmentation.apply

    def record_parameters(augmentation, dots, parameters):
        recorded.append(parameters)
        return apply(augmentation, dots, parameters)

    monkeypatch.setattr(Augmentation, "apply", record_parameters)
    DenseNetClassifier(**TINY, copies=copies).fit(*simulate_shapes(8, 0))
    assert len(torch.cat(recorded)) == 2 * 8 * (copies or 1)
    assert len(torch.cat(recorded).unique(dim=0)) == unique_count


@pytest.mark.parametrize(("estimator_class", "parameters"), ESTIMATORS)
def test_clone_keeps_the_parameters(estimator_class, parameters):
    estimator = estimator_class(**parameters, lag=3, learning_rate=0.5)
    expected = estimator.get_params()
    assert (parameters | {"lag": 3, "learning_rate": 0.5}).items() <= expected.items()
    assert clone(estimator).get_params() == expected
    assert estimator_class().set_params(**expected).get_params() == expected
    assert is_classifier(estimator) == (estimator_class in (DenseNetClassifier, PatternClassifier))
    assert is_regressor(estimator) != is_classifier(estimator)


@pytest.mark.parametrize(("estimator_class", "parameters"), ESTIMATORS)
def test_pickle_keeps_the_fit_and_clone_discards_it(estimator_class, parameters):
    X, y = simulate_shapes(12, 0)
    estimator = estimator_class(**parameters)
    expected_parameters = estimator.get_params()
    expected = estimator.fit(X, y).predict(X)
    assert estimator.get_params() == expected_parameters
    data = pickle.dumps(estimator)
    assert b"PatternNetwork" not in data
    np.testing.assert_array_equal(pickle.loads(data).predict(X), expected)
    with pytest.raises(NotFittedError):
        clone(estimator).predict(X)


def test_fit_raises_for_values_outside_the_unit_range():
    X, y = simulate_shapes(8, 0)
    with pytest.raises(InputError, match="UnitScaler"):
        DenseNetClassifier(**TINY).fit(2 * X, y)
