from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from simulated import simulate_failed_scan, simulate_spectra

from sdp import InputError
from sdp.screening import drop_invalid_scans, find_invalid_scans


@pytest.mark.parametrize("failure", ["blank", "saturated", "dropout", "noise"])
@given(row=st.integers(0, 53), seed=st.integers(0, 100))
def test_failed_scan_is_the_only_invalid_one(failure, row, seed):
    signals = simulate_spectra(seed=seed)
    signals.values[row] = simulate_failed_scan(signals.values[row], failure, seed)
    expected = [failure if index == row else "" for index in range(54)]
    assert find_invalid_scans(signals).tolist() == expected


@given(st.integers(2, 6), st.sampled_from([60, 400, 2000]), st.integers(0, 100))
def test_rounding_is_not_saturation_or_dropout(decimals, channel_count, seed):
    signals = simulate_spectra(specimens=3, channels=channel_count, seed=seed)
    assert (find_invalid_scans(replace(signals, values=signals.values.round(decimals))) == "").all()


def test_property_of_a_whole_class_is_valid():
    signals = simulate_spectra()
    signals.values[signals.labels == "ash"] = signals.values[signals.labels == "ash"].clip(max=1.9)
    signals.values[:, 20:26] = 0
    assert (find_invalid_scans(signals) == "").all()


def test_weak_scan_with_the_class_shape_and_spiked_scan_are_valid():
    signals = simulate_spectra()
    signals.values[0] *= 0.01
    signals.values[1, 30] += 10
    assert (find_invalid_scans(signals) == "").all()


def test_drop_invalid_scans_names_them_and_raises_if_none_is_left():
    signals = simulate_spectra()
    signals.values[4] = 0
    assert drop_invalid_scans(signals).excluded == ("ash-1-1 (blank)",)
    with pytest.raises(InputError, match="only invalid scans"):
        drop_invalid_scans(signals.take([4]))


def test_failed_specimen_of_a_rare_class_does_not_relax_the_limits():
    signals = simulate_spectra().take(slice(15, None))
    for row in (0, 1, 20):
        signals.values[row] = simulate_failed_scan(signals.values[row], "blank", row)
    assert np.flatnonzero(find_invalid_scans(signals) == "blank").tolist() == [0, 1, 20]
