from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from instruments import AXIS, SCAN, format_columns, make_asd, make_jcamp, write_file

from sdp import InputError, read
from sdp.readers.options import ReadOptions
from sdp.readers.read import read_parts

TREES = [("ash", 1), ("ash", 2), ("oak", 3), ("oak", 4)]


def write_directory(template):
    for label, tree in TREES:
        for scan in (1, 2):
            write_file(
                template.format(label=label, tree=tree, scan=scan),
                make_asd(SCAN + tree / 50 + scan / 500),
            )
    for other_name in (".DS_Store", "Thumbs.db", "__MACOSX/._a.asd", "photo.jpg", "notes.txt"):
        write_file(f"lab/{other_name}", "not a scan")


@pytest.mark.parametrize("source", ["subdirectories", "pattern", "label_table"])
def test_read_directory_finds_labels_and_specimens(source):
    if source == "subdirectories":
        write_directory("lab/{label}/{tree}/{scan}.asd")
    else:
        write_directory("lab/x_{label}_{tree}_{scan}.asd")
    if source == "label_table":
        rows = [
            (f"X_{label}_{tree}_{scan}", label, tree) for label, tree in TREES for scan in (1, 2)
        ]
        pd.DataFrame(rows[::-1], columns=["File", "Label", "Group"]).to_excel("lab/labels.xlsx")
    signals = read("lab", pattern="*_{label}_{group}_*" if source == "pattern" else None)
    assert signals.labels.tolist() == ["ash"] * 4 + ["oak"] * 4
    assert signals.groups.tolist() == [0, 0, 1, 1, 2, 2, 3, 3]
    assert (signals.x_unit, signals.y_unit) == ("nm", "reflectance")
    assert signals.skipped == ("notes.txt", "photo.jpg")


def test_convert_lists_all_invalid_files_in_one_error(run_sdp_error):
    write_directory("lab/{label}/{tree}-{scan}.asd")
    write_file("lab/ash/short.asd", make_asd()[:600])
    write_file("lab/oak/foreign.spa", "hello")
    message = run_sdp_error("convert", "lab")
    assert "short.asd" in message
    assert "foreign.spa" in message
    assert not Path("table.csv").exists()


def test_read_directory_converts_stated_units_and_raises_for_unstated_ones():
    write_file("lab/a.asd", make_asd())
    write_file("lab/b.jdx", make_jcamp(AXIS / 1000, 100 * SCAN, "MICROMETERS"))
    write_file("lab/c.csv", format_columns(1e7 / AXIS, -np.log10(SCAN), header="cm-1,Absorbance\n"))
    np.testing.assert_allclose(read("lab").values, [SCAN] * 3, rtol=1e-5)
    write_file("lab/d.csv", format_columns(AXIS, SCAN))
    with pytest.raises(InputError, match=r"(?s)d\.csv states no.*`x_unit`"):
        read("lab")
    signals = read("lab", x_unit="nm", y_unit="reflectance", to="absorbance")
    np.testing.assert_allclose(signals.values, [-np.log10(SCAN)] * 4, atol=1e-5)


def test_read_directory_raises_for_unstated_percent_and_fraction_scales():
    write_file("lab/a.csv", format_columns(AXIS, SCAN))
    write_file("lab/b.csv", format_columns(AXIS, 100 * SCAN))
    with pytest.raises(InputError, match="different units"):
        read("lab")


def test_y_unit_resolves_the_scale_of_a_dark_scan():
    for name, scale in (("a", 100), ("dark", 1.5)):
        write_file(
            f"lab/{name}.csv", format_columns(AXIS, scale * SCAN, header="nm,Transmittance\n")
        )
    with pytest.raises(InputError, match="`y_unit`"):
        read("lab")
    np.testing.assert_allclose(read("lab", y_unit="%T").values[1], 1.5 * SCAN, rtol=1e-5)


def test_read_directory_raises_for_a_shorter_axis_unless_range_is_set():
    for name, length in (("a", 40), ("b", 30), ("c", 30)):
        write_file(f"lab/{name}.txt", format_columns(AXIS[:length], SCAN[:length]))
    with pytest.raises(InputError, match=r"c\.txt has 30 channels"):
        read("lab")
    assert read("lab", range=(1000, 1100)).values.shape == (3, 26)


def test_read_directory_skips_repeated_exports_of_a_scan():
    for name in ("x", "x_a"):
        write_file(
            f"lab/{name}.csv",
            format_columns(AXIS, SCAN, header="Wavelength (nm),Absorbance (AU)\n"),
        )
    for name, scale in (("x_r", 1), ("y_r", 0.9)):
        write_file(
            f"lab/{name}.csv", format_columns(AXIS, scale * 10**-SCAN, header="nm,Reflectance\n")
        )
    assert read("lab").samples.tolist() == ["x", "y_r"]


def test_read_directory_splices_detectors_and_averages_replicates():
    line = np.linspace(0.3, 0.6, 40)
    write_file("lab/oak_1_a.asd", make_asd(line + 0.05 * (AXIS <= 1040) - 0.02 * (AXIS > 1100)))
    write_file("lab/oak_1_b.asd", make_asd(line + 0.1))
    signals = read("lab", pattern="{label}_{group}_*", splice=(), average=True)
    np.testing.assert_allclose(signals.values, [line + 0.05])


def test_convert_round_trips_and_does_not_overwrite_an_input(run_sdp, run_sdp_error):
    write_directory("lab/{label}/{tree}/{scan}.asd")
    run_sdp("convert", "lab", "--out", "t.csv", "--to", "absorbance")
    table, directory = read("t.csv"), read("lab")
    np.testing.assert_allclose(table.values, -np.log10(directory.values))
    assert (table.y_unit, table.specimens.tolist()) == ("absorbance", directory.specimens.tolist())
    assert "is an input" in run_sdp_error("convert", "lab", "--out", "lab/ash/1/1.asd")


def test_read_parts_yields_a_large_directory_in_chunks(monkeypatch):
    write_directory("lab/{label}/{tree}/{scan}.asd")
    Path("lab/notes.txt").unlink()
    monkeypatch.setattr("sdp.readers.directory._FILES_PER_CHUNK", 3)
    parts = list(read_parts(Path("lab"), ReadOptions(truth=False)))
    assert list(map(len, parts)) == [3, 3, 2]
    assert [name for part in parts for name in part.specimens] == list(read("lab").specimens)
