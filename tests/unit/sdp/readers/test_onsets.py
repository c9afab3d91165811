import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from sdp.readers.onsets import PRE_PEAK_LENGTH, find_impacts
from sdp.simulate import KERNELS, simulate_impact_recording

SAMPLE_RATE = 48000


@given(st.sampled_from(list(KERNELS)), st.lists(st.floats(0.025, 0.3), min_size=1, max_size=9))
def test_find_impacts_detects_each_impact_once_at_up_to_forty_a_second(kind, intervals):
    times = np.cumsum(intervals)
    peaks, windows = find_impacts(simulate_impact_recording(kind, times), SAMPLE_RATE)
    np.testing.assert_allclose(peaks / SAMPLE_RATE, times, atol=3e-4)
    assert (np.abs(windows).argmax(axis=1) == PRE_PEAK_LENGTH).all()


def test_find_impacts_counts_a_slow_decay_with_beats_once():
    t = np.arange(SAMPLE_RATE) / SAMPLE_RATE
    modes = np.sin(2 * np.pi * 180 * t) + 0.5 * np.sin(2 * np.pi * 230 * t)
    peaks, _ = find_impacts(np.r_[np.zeros(5000), np.exp(-t / 0.15) * modes], SAMPLE_RATE)
    assert len(peaks) == 1


@pytest.mark.parametrize("index", [0, 4999])
def test_find_impacts_detects_a_peak_at_either_end(index):
    recording = np.random.default_rng(0).normal(0, 1e-3, 5000)
    recording[index] = 0.9
    peaks, _ = find_impacts(recording, SAMPLE_RATE)
    assert peaks.tolist() == [index]
