import numpy as np
import pytest

from baselines.metrics import fit_temperature


def test_fit_temperature_recovers_the_true_inverse_temperature():
    rng = np.random.default_rng(0)
    scores = rng.normal(size=(5000, 4))
    y = np.argmax(2.5 * scores + rng.gumbel(size=scores.shape), axis=1)
    assert fit_temperature(scores, y).inverse_temperature == pytest.approx(2.5, rel=0.05)
