import numpy as np
import pytest
from scipy import stats

from sdp import ImpactFeatures
from sdp.readers.onsets import find_impacts
from sdp.simulate import simulate_impact_recording

SAMPLE_RATE = 48000


@pytest.mark.parametrize("index", [0, 4999])
def test_impact_features_measure_a_peak_at_either_end(index):
    recording = np.random.default_rng(0).normal(0, 1e-3, 5000)
    recording[index] = 0.9
    _, windows = find_impacts(recording, SAMPLE_RATE)
    for X in (windows, recording[None]):
        assert ImpactFeatures(window=250).fit_transform(X)[0, 0] == pytest.approx(0.9, abs=0.002)


def test_impact_time_features_match_scipy():
    recording = simulate_impact_recording("mouldy", [0.01])
    recording -= np.median(recording)
    peak_index = np.abs(recording).argmax()
    window = recording[peak_index - 50 : peak_index + 200]
    expected = [
        window.max(),
        window.sum(),
        stats.kurtosis(window, fisher=False),
        stats.skew(window, bias=False),
        stats.tvar(window),
    ]
    features = ImpactFeatures(250, 50, absolute=False).fit_transform(recording[None])
    np.testing.assert_allclose(features[0, :5], expected)


def test_impact_frequency_features_match_a_gaussian_tone():
    t = np.arange(2048) / SAMPLE_RATE
    tone = np.exp(-(((t - 0.02) / 0.002) ** 2)) * np.sin(2 * np.pi * 6000 * t)
    step = ImpactFeatures(before=512).fit(tone[None], sample_rate=[SAMPLE_RATE])
    values = step.transform(tone[None], [SAMPLE_RATE])[0]
    features = dict(zip(step.feature_names_, values, strict=True))
    assert features["peak frequency"] == pytest.approx(6000, abs=47)
    assert features["spectral centroid"] == pytest.approx(6000, abs=1)
    assert features["spectral spread"] == pytest.approx(1 / (2 * np.pi * 0.002), rel=0.01)
