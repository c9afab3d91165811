import gzip
import re
import subprocess
import sys

import numpy as np
import pytest
from instruments import AXIS, SCAN, write_file
from text_exports import (
    COUNTS,
    DARK,
    EXPORTS,
    PERCENT,
    PULSE,
    TIMES,
    format_rows,
    make_sig,
    make_tds,
    make_tektronix,
)

from sdp import InputError, read


def assert_matches(signals, export):
    np.testing.assert_allclose(signals.values, np.atleast_2d(export.values), atol=1e-6)
    np.testing.assert_allclose(signals.axis, export.axis, rtol=1e-9, atol=1e-15)
    assert (signals.x_unit, signals.y_unit) == (export.x_unit, export.y_unit)


@pytest.mark.parametrize("name", EXPORTS)
@pytest.mark.parametrize("encoding", ["utf-8-sig", "cp1252"])
def test_export_gives_its_result_and_units(name, encoding):
    text = EXPORTS[name].text.replace("\n", "\r\n")
    assert_matches(read(write_file(name, text, encoding)), EXPORTS[name])


@pytest.mark.parametrize("name", EXPORTS)
def test_directory_of_exports_loads(name):
    for label in ("ash", "oak"):
        write_file(f"lab/{label}/{name}", EXPORTS[name].text)
    signals = read("lab")
    assert len(signals) == 2 * len(np.atleast_2d(EXPORTS[name].values))
    assert set(signals.labels) == {"ash", "oak"}
    assert signals.is_waveform == (EXPORTS[name].x_unit == "s")


@pytest.mark.parametrize("name", ["percent.sed", "svc.sig", "avantes.ttt", "tektronix-tds.csv"])
def test_format_is_selected_by_content(name):
    export = EXPORTS[name]
    assert_matches(read(write_file("renamed.001", export.text)), export)
    assert_matches(read(write_file("packed.txt.gz", gzip.compress(export.text.encode()))), export)
    assert_matches(
        read(write_file("wide.txt", export.text.replace("\0", ""), "utf-16"), encoding="utf-16"),
        export,
    )


def test_omitted_columns_are_noted_and_selectable():
    path = write_file("a.ttt", EXPORTS["avantes.ttt"].text)
    assert re.search("'Dark'.*'Ref'.*'Sample'", " ".join(read(path).notes))
    signals = read(path, part="sample")
    np.testing.assert_allclose(signals.values, [COUNTS])
    assert signals.y_unit == "counts"


@pytest.mark.parametrize(
    "name",
    [
        *("percent.sed", "oceanview.txt", "jasco-raman.csv", "ecostress.spectrum.txt"),
        *("microlab.asp", "nirscan.csv", "renishaw.txt", "tektronix-tds.csv", "tektronix-mso.csv"),
    ],
)
def test_export_with_fewer_points_than_stated_raises(name):
    lines = EXPORTS[name].text.splitlines(keepends=True)
    with pytest.raises(InputError, match="truncated"):
        read(write_file(name, "".join(lines[:-5])))


def test_jasco_export_without_a_stated_column_raises():
    with pytest.raises(InputError, match="fewer columns"):
        read(write_file("a.txt", EXPORTS["jasco.txt"].text.replace("\t500.000000", "")))


def test_svc_overlap_keeps_the_channels_of_both_detectors():
    axis = np.r_[AXIS[:20], AXIS[20:] - 10]
    signals = read(write_file("a.sig", make_sig(axis)))
    np.testing.assert_allclose(signals.values, [PERCENT[np.argsort(axis)]])
    assert "overlap" in signals.notes[0]
    assert read(write_file("b.sig", make_sig(overlap="Remove @ 1040,1100"))).joins == (1040, 1100)


def test_cary_scans_of_different_ranges_need_a_common_range():
    rows = format_rows(AXIS[:30], SCAN[:30], AXIS[:30], SCAN[:30] / 2, end=",")
    rows += "".join(f",,{x},{y / 2},\n" for x, y in zip(AXIS[30:], SCAN[30:], strict=True))
    path = write_file("a.csv", "oak,,ash,,\n" + "Wavelength (nm),Abs," * 2 + "\n" + rows)
    with pytest.raises(InputError, match=r"different axes.*`range=\(1000, 1116\)`"):
        read(path)
    signals = read(path, range=(1000, 1116))
    np.testing.assert_allclose(signals.values, [SCAN[:30], SCAN[:30] / 2], atol=1e-6)
    assert signals.samples.tolist() == ["oak", "ash"]


def test_undecodable_scan_name_names_the_encoding_option():
    with pytest.raises(InputError, match="`encoding`"):
        read(write_file("a.csv", EXPORTS["cary.csv"].text.replace("oak", "chêne"), "cp1252"))


@pytest.mark.parametrize(
    "text",
    [
        make_tds(np.sign(PULSE), PULSE),
        make_tektronix("CH1,CH2", np.sign(PULSE), PULSE),
        "Time(s),CH1V,CH2V\n" + format_rows(TIMES, np.sign(PULSE), PULSE, number_format=".6e"),
    ],
    ids=["tds", "mso", "rigol"],
)
def test_several_oscilloscope_channels_require_part(text):
    with pytest.raises(InputError, match=r"`part`: 'CH1'.*'CH2'"):
        read(write_file("a.csv", text))
    signals = read("a.csv", part="ch2")
    np.testing.assert_allclose(signals.values, [PULSE])
    assert signals.sample_rate == 5e7


def test_stated_sample_interval_overrides_rounded_times():
    signals = read(write_file("a.csv", make_tektronix(times=np.round(TIMES + 1e-5, 7))))
    np.testing.assert_allclose(signals.values, [PULSE])
    assert signals.sample_rate == pytest.approx(5e7)


def test_trigger_jitter_does_not_resample_a_directory():
    for index, jitter in enumerate([2e-9, 9e-9, 17e-9]):
        write_file(f"lab/{index}.csv", make_tektronix(times=TIMES + jitter))
    np.testing.assert_allclose(read("lab").values, [PULSE] * 3)


def test_usgs_values_without_wavelengths_raise():
    with pytest.raises(InputError, match="separate files"):
        read(write_file("a.txt", " splib07a Record=90: Oak ASDFRa AREF\n" + format_rows(DARK)))


def test_format_modules_are_imported_on_first_use():
    code = "import sys, sdp.readers.read; print(*sys.modules)"
    modules = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert "sdp.readers.registry" in modules
    assert not {"sdp.readers.formats.oscilloscope", "openreadout", "python_calamine"} & set(modules)
