"""Pulse features against simulated physics and closed forms."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy.io import wavfile
from simulated import write_signals

from sdp import InputError, PulseFeatures, SignalSet, read, simulate

SAMPLE_RATE = 1e7


def compute_features(X, step=None, **metadata):
    step = step or PulseFeatures()
    return pd.DataFrame(step.fit_transform(X, **metadata), columns=step.get_feature_names_out())


def compute_features_with_reference(pulses, reference="reference.txt", **overrides):
    signals = pulses.signals
    metadata = {name: signals.metadata[name] for name in ("sample_rate", "thickness")} | overrides
    return compute_features(signals.values + 3, PulseFeatures(reference), **metadata)


@pytest.fixture
def pulses():
    pulses = simulate.pulses()
    np.savetxt("reference.txt", pulses.reference)
    return pulses


@pytest.mark.parametrize("reference", ["reference.txt", "reference.wav", "reference.csv"])
def test_velocity_and_attenuation_match_the_simulation(pulses, reference):
    wavfile.write("reference.wav", int(SAMPLE_RATE), pulses.reference.astype(np.float32))
    write_signals(SignalSet(pulses.reference[None], np.arange(2048), ["contact"]), "reference.csv")
    features = compute_features_with_reference(pulses, reference)
    assert features.shape[1] == 25
    np.testing.assert_allclose(features["velocity"], pulses.velocity, rtol=0.005)
    np.testing.assert_allclose(features["attenuation"], pulses.attenuation, rtol=0.02)


def test_missing_thickness_omits_two_features_with_a_note(pulses):
    step = PulseFeatures("reference.txt")
    assert compute_features(pulses.signals.values, step).shape[1] == 23
    assert "'thickness' column there is no velocity" in step.notes_[0]


def test_shape_features_match_closed_forms_of_a_gaussian_burst():
    width = 30e-6
    frequency = 2e5
    height = 2.0
    t = np.arange(4096) / SAMPLE_RATE
    envelope = height * np.exp(-(((t - 2e-4) / width) ** 2) / 2)
    burst = envelope * np.cos(2 * np.pi * frequency * (t - 2e-4))
    features = compute_features(burst[None], sample_rate=[SAMPLE_RATE]).iloc[0]
    base_half_width, crest_half_width = width * np.sqrt(-2 * np.log([0.1, 0.9]))
    rise_time = base_half_width - crest_half_width
    energy = height**2 * width * np.sqrt(np.pi) / 2
    expected = {
        "peak": height,
        "rms": np.sqrt(energy / t[-1]),
        "time centroid": 2e-4,
        "pulse length": width / np.sqrt(2),
        "envelope duration": 2 * base_half_width,
        "rise time": rise_time,
        "fall time": rise_time,
        "rise slope": 0.8 * height / rise_time,
        "fall slope": 0.8 * height / rise_time,
        "ring-down count": 2 * int(base_half_width * frequency) + 1,
        "kurtosis": 3 / 8 * height**4 * width * np.sqrt(np.pi / 2) * t[-1] / energy**2,
        "centre frequency": frequency,
        "spectral centroid": frequency,
        "bandwidth": 1 / (2 * np.pi * width * np.sqrt(2)),
        "band energy": energy,
        "spectral entropy": np.log2(np.sqrt(np.pi * np.e) * t[-1] / (2 * np.pi * width)),
    }
    assert features[list(expected)].to_dict() == pytest.approx(expected, rel=0.01)
    assert features["skewness"] == pytest.approx(0, abs=0.01)


def test_packet_bands_are_in_frequency_order():
    tones = np.sin(2 * np.pi * (np.arange(5)[:, None] + 0.5) / 128 * np.arange(4096))
    fractions = compute_features(tones).filter(like="share").to_numpy()
    assert fractions.argmax(axis=1).tolist() == [0, 1, 2, 3, 4]


def test_packet_entropy_of_white_noise_is_six_bits():
    noise = np.random.default_rng(0).normal(size=(1, 2**15))
    assert compute_features(noise)["packet entropy"][0] == pytest.approx(6, abs=0.01)


def test_features_skip_a_clipped_transmit_burst():
    rng = np.random.default_rng(0)
    t = np.arange(1500)
    delays = rng.integers(600, 1200, 20)
    burst = 50 * np.exp(-t / 25) * np.sin(2 * t)
    echoes = 0.2 * np.exp(-(((t - delays[:, None]) / 20) ** 2)) * np.sin(2 * t)
    features = compute_features(np.clip(burst + echoes + rng.normal(0, 1e-3, echoes.shape), -1, 1))
    np.testing.assert_allclose(features["time centroid"], delays, atol=3)


def test_fit_raises_for_zero_thickness(pulses):
    with pytest.raises(InputError, match="above zero"):
        compute_features_with_reference(pulses, thickness=np.zeros(80))


def test_fit_raises_for_different_sample_rates(pulses):
    rates = np.resize([SAMPLE_RATE, SAMPLE_RATE / 2], 80)
    with pytest.raises(InputError, match="one sample rate"):
        compute_features_with_reference(pulses, sample_rate=rates)


def test_fit_raises_if_pulses_have_more_energy_than_the_reference(pulses):
    np.savetxt("reference.txt", pulses.reference / 32768)
    with pytest.raises(InputError, match="same unit"):
        compute_features_with_reference(pulses)


def test_fit_raises_if_pulses_arrive_before_the_reference(pulses):
    np.savetxt("reference.txt", np.roll(pulses.reference, 900))
    with pytest.raises(InputError, match="no later than the reference"):
        compute_features_with_reference(pulses)


def test_read_names_the_line_of_a_zero_thickness(pulses):
    write_signals(
        replace(pulses.signals[:3], metadata={"thickness": np.array([5, 0, 5])}), "pulses.csv"
    )
    with pytest.raises(InputError, match="line 3, column 'thickness' holds '0'"):
        read("pulses.csv")
