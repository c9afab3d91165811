from pathlib import Path

import numpy as np
import pytest
from instruments import AXIS, SCAN, format_columns, make_asd, write_file

from sdp import InputError, read
from sdp.readers.builder import build_signal_set, convert_to_common_quantity
from sdp.readers.options import ReadOptions

PATH = Path("oak.txt")
MISSING_VALUE_MARKS = [np.nan, np.inf, -1.23e34, np.finfo(np.float32).max, -9999]


def replace_channels(mark, channels=slice(30, 33)):
    values = SCAN.copy()
    values[channels] = mark
    return values


@pytest.mark.parametrize("mark", MISSING_VALUE_MARKS)
def test_missing_value_error_names_channels_and_range_option(mark):
    with pytest.raises(InputError, match=r"scan 'oak' has missing .* at 1120 to 1128.*`range`"):
        build_signal_set(PATH, replace_channels(mark), AXIS, ReadOptions(range=(1000, 1140)))


@pytest.mark.parametrize("mark", MISSING_VALUE_MARKS)
def test_missing_values_outside_range_are_dropped(mark):
    signals = build_signal_set(PATH, replace_channels(mark), AXIS, ReadOptions(range=(1000, 1100)))
    np.testing.assert_array_equal(signals.values, [np.delete(SCAN, [30, 31, 32])])


def test_integer_mark_among_similar_counts_is_data():
    counts = np.linspace(-9999, 12000, 40)
    assert build_signal_set(PATH, counts, AXIS, ReadOptions()).values[0, 0] == -9999


def test_quantity_conversion_keeps_marks_missing():
    values = np.array([SCAN, replace_channels(-1.23e34)])
    convert_to_common_quantity(PATH, values, np.array(["absorbance", "%T"]), None)
    assert np.isnan(values[1]).sum() == 3


def test_splice_uses_channels_outside_range():
    line = np.linspace(0.3, 0.6, 40)
    values = line + 0.05 * (AXIS <= 1040)
    values[-1] = np.nan
    signals = read(write_file("a.asd", make_asd(values)), splice=(), range=(1000, 1040))
    np.testing.assert_allclose(signals.values, [line[:11]])


def test_repeated_axis_value_is_averaged_only_on_request():
    axis, values = np.r_[AXIS, AXIS[5]], np.r_[SCAN, SCAN[5] + 0.2]
    with pytest.raises(InputError, match="two channels have the axis value 1020"):
        build_signal_set(PATH, values, axis, ReadOptions())
    signals = build_signal_set(PATH, values, axis, ReadOptions(), average_repeated_channels=True)
    np.testing.assert_allclose(signals.values, [SCAN + 0.1 * (AXIS == 1020)])
    assert "averaged" in signals.notes[0]


def test_two_concatenated_scans_are_not_averaged():
    with pytest.raises(InputError, match="two channels"):
        build_signal_set(
            PATH, np.tile(SCAN, 2), np.tile(AXIS, 2), ReadOptions(), average_repeated_channels=True
        )


def test_log_inverse_reflectance_gets_no_second_logarithm():
    path = write_file(
        "a.csv", format_columns(AXIS, SCAN, header="Wavelength (nm),log(1/Reflectance)\n")
    )
    np.testing.assert_allclose(read(path, to="absorbance").values, [SCAN])


def test_ambiguous_scale_stops_a_conversion_until_it_is_stated():
    percent = np.linspace(1.2, 1.98, 40)
    path = write_file("dark.csv", format_columns(AXIS, percent, header="nm,Reflectance\n"))
    with pytest.raises(InputError, match="`y_unit='reflectance_percent'`"):
        read(path, to="absorbance")
    signals = read(path, to="absorbance", y_unit="reflectance_percent")
    np.testing.assert_allclose(signals.values, [2 - np.log10(percent)])


def test_fractions_slightly_above_one_convert():
    fractions = np.linspace(0.95, 1.15, 40)
    path = write_file("white.csv", format_columns(AXIS, fractions, header="nm,Reflectance\n"))
    np.testing.assert_allclose(
        read(path, to="absorbance").values, [-np.log10(fractions)], atol=1e-6
    )


def test_raman_shift_is_still_recognized_in_a_converted_table(run_sdp):
    write_file(
        "raman.csv", format_columns(AXIS, 900 * SCAN, header="Raman shift (cm-1),Intensity\n")
    )
    run_sdp("convert", "raman.csv", "--out", "table.csv")
    signals = read("table.csv")
    assert (signals.x_unit, signals.y_unit) == ("cm-1", "raman_intensity")
    with pytest.raises(InputError, match="Raman shift"):
        read("table.csv", x_unit="nm")
