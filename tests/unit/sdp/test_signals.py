from dataclasses import replace

import numpy as np
import pytest
from simulated import simulate_mixtures, simulate_spectra

from sdp import InputError, simulate
from sdp.task import Task


@pytest.mark.parametrize(
    ("key", "expected_rows"),
    [
        (np.arange(54) % 20 == 1, [1, 21, 41]),
        ([index < 2 for index in range(54)], [0, 1]),
        ([40, 3], [40, 3]),
        (slice(17, 20), [17, 18, 19]),
        (7, [7]),
        (-1, [53]),
    ],
    ids=["mask", "list mask", "indices", "slice", "index", "negative index"],
)
def test_indexing_selects_the_same_rows_of_every_per_scan_array(key, expected_rows):
    signals = replace(
        simulate_spectra(),
        metadata={"thickness": np.arange(54.0)},
        annotations={"operator": np.arange(54).astype(str)},
    )
    subset = signals[key]
    np.testing.assert_array_equal(subset.values, signals.values[expected_rows])
    np.testing.assert_array_equal(subset.samples, signals.samples[expected_rows])
    np.testing.assert_array_equal(subset.labels, signals.labels[expected_rows])
    np.testing.assert_array_equal(subset.specimens, signals.specimens[expected_rows])
    np.testing.assert_array_equal(subset.axis, signals.axis)
    assert subset.metadata["thickness"].tolist() == expected_rows
    assert subset.annotations["operator"].astype(int).tolist() == expected_rows


def test_indexing_recomputes_cached_groups():
    signals = simulate_spectra()
    assert signals.groups.max() == 17
    assert signals[signals.labels == "oak"].groups.tolist() == np.repeat(range(6), 3).tolist()


def test_indexing_raises_for_a_mask_of_another_length():
    with pytest.raises(IndexError):
        simulate_spectra()[np.ones(5, dtype=bool)]


def test_repr_summarizes_the_set_in_one_line():
    signals = simulate_spectra()
    assert repr(signals) == "SignalSet(54 scans, 60 channels, 18 specimens, 3 classes)"
    assert repr(simulate_mixtures()) == "SignalSet(60 scans, 60 channels, 30 specimens, regression)"
    assert repr(replace(signals, labels=None, specimens=None)) == "SignalSet(54 scans, 60 channels)"


def test_task_depends_on_the_field_and_not_on_its_dtype():
    signals = simulate_spectra()
    assert replace(signals, labels=np.resize([0.5, 1.5], 54)).task == Task.CLASSIFICATION
    assert replace(signals, labels=None, targets=np.resize([1, 2], 54)).task == Task.REGRESSION


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"labels": ["oak"]}, "54 samples"),
        ({"axis": np.arange(59)}, "59 axis values"),
        ({"axis": -np.arange(60)}, "must ascend"),
        ({"values": np.full((54, 60), np.nan)}, r"'ash-0-0' \(and 53 more\) has missing"),
        ({"metadata": {"sample_rate": np.r_[np.ones(53), 2]}}, "'oak-5-2' has another sample rate"),
    ],
)
def test_constructor_raises_for_inconsistent_fields(fields, message):
    with pytest.raises(InputError, match=message):
        replace(simulate_spectra(), **fields)


def test_is_waveform_is_inferred_from_values_without_units():
    assert replace(simulate.pulses().signals, metadata={}).is_waveform
    assert not replace(simulate_spectra(), axis=np.arange(60)).is_waveform


def test_time_axis_implies_a_waveform_and_its_sample_rate():
    signals = replace(simulate_spectra(), axis=np.arange(60) / 2, x_unit="ms")
    assert signals.is_waveform
    assert signals.metadata["sample_rate"] == pytest.approx(2000)
