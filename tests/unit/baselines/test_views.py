import numpy as np
import pytest
from simulated import simulate_spectra

from baselines import BestView, ForestClassifier, ViewBlend


@pytest.fixture
def data_with_random_gain():
    signals = simulate_spectra(band=0.1)
    gains = np.random.default_rng(0).lognormal(0, 1, (len(signals), 1))
    return signals.values * gains, signals.labels, signals.groups


def test_best_view_selects_the_gain_invariant_view(data_with_random_gain):
    step = BestView(ForestClassifier(50), ("raw", "snv")).fit(*data_with_random_gain)
    assert step.view_.name == "snv"


def test_view_blend_weights_the_gain_invariant_view_highest(data_with_random_gain):
    blend = ViewBlend(ForestClassifier(50), ("raw", "snv")).fit(*data_with_random_gain)
    assert next(iter(blend.weights_)) == "snv"
    assert blend.weights_["snv"] > 0.8
