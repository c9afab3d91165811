"""The linear discriminant that is averaged with the network's logits."""

import numpy as np
import pytest
import torch
from networks import TINY_BACKBONE
from scipy.special import expit

from sdp import InputError
from training import DenseNetClassifier
from training.densenet.skip_path import SkipPath

# With a learning rate of 0, the head stays at zero, so only the skip path can classify.
UNTRAINED = {
    "backbone": TINY_BACKBONE,
    "weights": "random",
    "image_size": 32,
    "banded": True,
    "stack_views": True,
    "points": 12,
    "lag": 2,
    "epochs": 1,
    "learning_rate": 0.0,
}


def simulate_classes(row_count, seed=0):
    y = np.arange(row_count) % 3
    return np.random.default_rng(seed).normal(size=(row_count, 36)) / 2 + 2 * np.eye(36)[y], y


def test_estimator_averages_the_discriminant_with_the_network():
    (X, y), (X_test, y_test) = simulate_classes(60), simulate_classes(60, seed=1)
    with_skip, without_skip = (
        DenseNetClassifier(**UNTRAINED, skip_weight=weight).fit(expit(X), y) for weight in (0.5, 0)
    )
    assert with_skip.score(expit(X_test), y_test) > 0.85
    np.testing.assert_allclose(without_skip.predict_proba(expit(X_test)), 1 / 3)
    assert with_skip.history_ == without_skip.history_


@pytest.mark.parametrize(("row_count", "expected"), [(60, 0.5), (1000, 0.5), (4000, 0.25)])
def test_fraction_falls_on_large_data_sets(row_count, expected):
    skip_path = SkipPath(36, 3)
    skip_path.fit(*simulate_classes(row_count), max_fraction=0.5)
    assert skip_path.fraction == expected


def test_class_without_training_rows_keeps_the_other_indices():
    X, y = simulate_classes(90)
    skip_path = SkipPath(36, 4)
    skip_path.fit(X, y + 1, max_fraction=1.0)
    logits = skip_path(torch.tensor(X).float(), torch.zeros(90, 4))
    assert (logits.argmax(dim=1).numpy() == y + 1).mean() > 0.95


def test_skip_weight_requires_stacked_views():
    X, y = simulate_classes(12)
    with pytest.raises(InputError, match="skip_weight requires stack_views"):
        DenseNetClassifier(weights="random", skip_weight=0.5).fit(expit(X), y)
