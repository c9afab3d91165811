from contextlib import suppress
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from binary_files import save_to_bytes
from hypothesis import given, settings
from hypothesis import strategies as st
from instruments import AXIS, SCAN, SCANS, format_columns, make_asd, make_jcamp, write_file
from scipy.io import savemat

from sdp import InputError, read
from sdp.readers.options import ReadOptions
from sdp.readers.read import read_as_stored, read_parts

NIRSCAN = "Start Wavelength (nm):,1000\nDigital Resolution:,40\n\n"
NIRSCAN += "Wavelength (nm),Absorbance (AU),Reference Signal (unitless),Sample Signal (unitless)\n"


ONE_SCAN = {
    "new.asd": make_asd(),
    "old.001": make_asd(version=b"ASD"),
    "a.JDX": make_jcamp(),
    "descending.dx": make_jcamp(AXIS[::-1], SCAN[::-1]),
    "bare.csv": format_columns(AXIS, SCAN),
    "spaces.prn": format_columns(AXIS[::-1], SCAN[::-1], separator="   ") + "# the end\n",
    "commas.txt": format_columns(AXIS, SCAN, separator=";", header="Oak, 2026\n\n").replace(
        ".", ","
    ),
    "nirscan.csv": format_columns(AXIS, SCAN, 9 * SCAN, 8 * SCAN, header=NIRSCAN),
    "titled.txt": format_columns(AXIS, SCAN, separator="\t", header="1\t50\n"),
    "twice.csv": format_columns(AXIS, SCAN, 100 * 10**-SCAN, header="nm,Abs,%T\n"),
    "pairs.npy": save_to_bytes(np.save, np.c_[AXIS, SCAN]),
}
WIDE = pd.DataFrame(SCANS, ["a", "b", "c"], AXIS)
MANY_SCANS = {
    "rows.csv": WIDE.to_csv(),
    "columns.tsv": WIDE.T.to_csv(sep="\t"),
    "indexed.csv": WIDE.T.reset_index(names="Wavelength (nm)").to_csv(),
    "year.csv": WIDE.reset_index(names="sample").assign(**{"2019": 7.5}).to_csv(index=False),
    "years.csv": WIDE.assign(**dict.fromkeys(["2019", "2020", "2021", "2022"], 3)).to_csv(),
    "prefixed.csv": WIDE.add_prefix("spc.").to_csv(),
    "title.csv": "Sample,3,Range,1000,1156\n"
    + WIDE.to_csv().replace("\n", ",\n").replace(",\n", "\n", 1),
    "paired.csv": format_columns(
        AXIS, SCANS[0], AXIS, SCANS[1], 1e7 / AXIS, SCANS[2], header="nm,a,nm,b,cm-1,c\n"
    ),
    "rows.xlsx": save_to_bytes(WIDE.to_excel, startrow=2),
    "columns.xlsx": save_to_bytes(WIDE.T.to_excel),
    "a.mat": save_to_bytes(savemat, {"X": SCANS.T, "wavelength": AXIS, "sample": ["a", "b", "c"]}),
    "a.npz": save_to_bytes(np.savez, spectra=SCANS, axis=AXIS, samples=["a", "b", "c"]),
}


@pytest.mark.parametrize("name", ONE_SCAN)
def test_file_with_one_scan_is_read(name):
    signals = read(write_file(name, ONE_SCAN[name]))
    np.testing.assert_allclose(signals.values, [SCAN])
    np.testing.assert_allclose(signals.axis, AXIS)


@pytest.mark.parametrize("name", MANY_SCANS)
def test_file_with_several_scans_is_read(name):
    signals = read(write_file(name, MANY_SCANS[name]))
    np.testing.assert_allclose(signals.values, SCANS)
    np.testing.assert_allclose(signals.axis, AXIS)
    assert signals.samples.tolist() == ["a", "b", "c"]


def test_transposed_table_keeps_its_labels():
    table = WIDE.reset_index(names="sample")
    table.insert(1, "label", ["oak", "ash", "oak"])
    signals = read(write_file("transposed.csv", table.T.to_csv(header=False)))
    np.testing.assert_allclose(signals.values, SCANS)
    assert (signals.samples[1], signals.labels[1]) == ("b", "ash")


def test_ambiguous_layout_error_names_the_layout_option():
    path = write_file(
        "a.csv", pd.DataFrame(np.eye(12, 10) + 1, 500 + np.arange(12), 900 + np.arange(10)).to_csv()
    )
    with pytest.raises(InputError, match="`layout='rows'`"):
        read(path, truth=False)
    assert read_as_stored(path, ReadOptions(layout="rows")).axis[0] == 900
    assert read_as_stored(path, ReadOptions(layout="columns")).axis[0] == 500


@pytest.mark.parametrize("row", range(5))
@pytest.mark.parametrize("cell", ["", "NaN"])
def test_early_row_with_a_missing_value_is_not_parsed_as_a_title(row, cell):
    text = WIDE.T.to_csv().replace(f",{SCANS[1, row]},", f",{cell},", 1)
    with pytest.raises(InputError, match=f"line {row + 2}|scan 'b' has missing"):
        read(write_file("a.csv", text))


def test_truncated_last_number_raises():
    for text in (format_columns(AXIS, SCAN), WIDE.to_csv(float_format="%.6f")):
        read(write_file("a.csv", text[:-1]))
        with pytest.raises(InputError, match="truncated"):
            read(write_file("a.csv", text[:-3]))


def test_gbk_text_needs_the_encoding_option():
    path = write_file("a.csv", "label,1,2\n紫檀,1,2\n", "gbk")
    with pytest.raises(InputError, match="`encoding`"):
        read(path)
    assert read(path, encoding="gbk").labels[0] == "紫檀"


@pytest.mark.parametrize(
    "name", ["new.asd", "old.001", "a.JDX", "nirscan.csv", "pairs.npy", "a.mat", "rows.xlsx"]
)
@pytest.mark.parametrize("fraction", [0, 0.3, 0.6, 0.75, 0.95])
def test_truncation_error_names_the_file(name, fraction):
    content = (ONE_SCAN | MANY_SCANS)[name]
    with pytest.raises(InputError, match=name):
        read(write_file(name, content[: int(fraction * len(content))]))


@settings(max_examples=200)
@given(
    st.sampled_from(["commas.txt", "nirscan.csv", "rows.csv", "indexed.csv"]),
    st.lists(
        st.tuples(
            st.floats(0, 1),
            st.integers(0, 9),
            st.binary(max_size=4) | st.text(',;\n"e-. 09', max_size=4).map(str.encode),
        ),
        max_size=4,
    ),
)
def test_corrupted_table_is_read_or_raises_input_error(tmp_path_factory, name, edits):
    path = write_file(tmp_path_factory.mktemp("fuzz") / name, (ONE_SCAN | MANY_SCANS)[name])
    content = bytearray(path.read_bytes())
    for position, length, new in edits:
        start = int(position**2 * len(content))
        content[start : start + length] = new
    with suppress(InputError):
        assert np.isfinite(read(write_file(path, bytes(content))).values).all()


def test_row_count_above_limit_raises_before_parsing(monkeypatch):
    monkeypatch.setattr("pandas.read_csv", lambda *_, **__: pytest.fail("parsed"))
    with pytest.raises(InputError, match=r"too large.*1,000,000 scans"):
        read(write_file("a.csv", "label,1,2\n" + "a,1,2\n" * 1_000_001))


def test_chunks_of_a_long_table_concatenate_to_the_whole(monkeypatch):
    monkeypatch.setattr("sdp.readers.delimited._CHUNK_SIZE", 50)
    path = write_file("a.csv", WIDE.to_csv(index=False))
    parts = list(read_parts(path, ReadOptions()))
    assert [part.samples.tolist() for part in parts] == [["1"], ["2"], ["3"]]
    np.testing.assert_array_equal(np.vstack([part.values for part in parts]), read(path).values)


def write_column_table(*header_lines):
    rows = [f"{1100 + 2 * i},{40 + i % 7}.5,{50 + i % 3}.5" for i in range(20)]
    Path("columns.csv").write_text("\n".join([*header_lines, *rows, ""]))
    return "columns.csv"


def test_unit_row_below_the_names_gives_the_units():
    signals = read(write_column_table("Wavelength,oak,ash", "nm,%T,%T"))
    assert signals.samples.tolist() == ["oak", "ash"]
    assert (signals.x_unit, signals.y_unit) == ("nm", "transmittance_percent")


@pytest.mark.parametrize("cell", ["", "NaN", "#DIV/0!", "about 1098"])
def test_invalid_first_axis_value_is_not_parsed_as_a_header(cell):
    with pytest.raises(InputError, match="first axis value"):
        read(write_column_table("Wavelength (nm),oak,ash", f"{cell},41.5,52.5"))
