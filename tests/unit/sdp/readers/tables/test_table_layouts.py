import gzip
import time

import numpy as np
import pandas as pd
import pytest
from instruments import AXIS, SCAN, write_file
from text_exports import COUNTS, DARK, PERCENT, PULSE, REFERENCE, TIMES, format_rows

from sdp import Columns, InputError, read
from sdp.readers import metadata

SCANS = np.round(SCAN * [[1], [0.9], [1.1]], 6)
NAMES = ["a", "b", "c"]


def make_table(**columns):
    channels = pd.DataFrame(SCANS, columns=[f"{x:g}" for x in AXIS])
    return pd.concat([pd.DataFrame(columns), channels], axis=1)


@pytest.mark.parametrize(
    ("header", "others"),
    [
        ("Absorbance,Std Dev", [SCAN / 90]),
        ("Absorbance (AU),Absorbance SD", [SCAN / 90]),
        ("Abs,%T", [100 * 10**-SCAN]),
        ("log(1/R),Sample,Dark,Reference", [COUNTS, DARK, REFERENCE]),
    ],
)
def test_only_the_result_column_becomes_a_scan(header, others):
    signals = read(
        write_file("a.csv", f"Wavelength (nm),{header}\n" + format_rows(AXIS, SCAN, *others))
    )
    np.testing.assert_allclose(signals.values, [SCAN])
    assert signals.y_unit == "absorbance"
    assert header.split(",")[-1] in signals.notes[0]


@pytest.mark.parametrize(
    "names", ["ABS,PET,PVC", "A,T,R", "oak,ash,elm_sd", "Sample,oak,ash", "Abs 1,Abs 2,Abs 3"]
)
def test_scan_names_are_not_parsed_as_roles(names):
    signals = read(write_file("a.csv", f"nm,{names}\n" + format_rows(AXIS, *SCANS)))
    assert signals.samples.tolist() == names.split(",")


def test_deviation_of_a_named_scan_is_omitted():
    text = "nm,oak_mean,oak_sd,ash,SD ash\n" + format_rows(AXIS, SCAN, SCAN / 9, SCAN / 2, SCAN / 8)
    assert read(write_file("a.csv", text)).samples.tolist() == ["oak_mean", "ash"]


def test_unknown_column_beside_a_result_requires_part():
    path = write_file(
        "a.csv", "nm,Reflectance (%),Temperature\n" + format_rows(AXIS, PERCENT, COUNTS)
    )
    with pytest.raises(InputError, match="`part`"):
        read(path)
    np.testing.assert_allclose(read(path, part="reflectance").values, [PERCENT])


@pytest.mark.parametrize(("comment", "default"), [("spike", ""), ("ok", "ok"), ("spike", "ok")])
def test_comment_column_is_ignored(comment, default):
    rows = [
        f"{x},{y},{comment if x == 1004 else default}\n" for x, y in zip(AXIS, SCAN, strict=True)
    ]
    np.testing.assert_allclose(
        read(write_file("a.csv", "nm,Abs,notes\n" + "".join(rows))).values, [SCAN]
    )


@pytest.mark.parametrize("number", ["1,{:03d}.5", "1.{:03d},5", "1\xa0{:03d},5"])
def test_thousands_separators_are_named_as_the_cause(number):
    rows = "".join(f"{number.format(4 * i)}\t{i % 7}\n" for i in range(40))
    with pytest.raises(InputError, match="thousands separators"):
        read(write_file("a.txt", rows))


def test_space_separated_header_gives_units():
    text = "# Wavelength (nm) Reflectance (%)\n" + format_rows(AXIS, PERCENT, separator=" ")
    signals = read(write_file("a.txt", text))
    assert (signals.x_unit, signals.y_unit) == ("nm", "reflectance_percent")


def test_points_beside_decimal_commas_are_ambiguous():
    rows = "".join(
        f"{x / 1000:.3f}\t{y}\n".replace("\t0.", "\t0,") for x, y in zip(AXIS, SCAN, strict=True)
    )
    with pytest.raises(InputError, match=r"'1\.000'.*thousands"):
        read(write_file("a.txt", "Wavelength (nm)\tAbsorbance\n" + rows))


@pytest.mark.parametrize("first_id", [1, 101])
def test_headerless_rows_with_ids_need_a_layout(first_id):
    scans = np.round(SCAN * np.linspace(0.95, 1.05, 50)[:, None], 6)
    path = write_file("a.csv", pd.DataFrame(scans, first_id + np.arange(50)).to_csv(header=False))
    with pytest.raises(InputError, match="`layout='rows'`"):
        read(path)
    signals = read(path, layout="rows")
    np.testing.assert_allclose(signals.values, scans)
    assert signals.samples[0] == str(first_id)
    assert read(path, layout="columns").values.shape[1] == 50


@pytest.mark.parametrize(
    ("name", "typo"),
    [
        ("1080", "1O8O"),
        ("1080", "abc"),
        ("1080", "10800"),
        ("1000", "1000x"),
        ("1156", "1156q"),
        ("1000", "#REF!"),
    ],
)
def test_malformed_channel_name_raises(name, typo):
    text = make_table(sample=NAMES).rename(columns={name: typo}).to_csv(index=False)
    with pytest.raises(InputError, match=f"column name '{typo}'"):
        read(write_file("a.csv", text))


@pytest.mark.parametrize("transposed", [False, True])
def test_line_break_inside_a_label_is_kept(transposed):
    table = make_table(sample=NAMES, label=["red\noak", "ash", "red\noak"])
    text = table.T.to_csv(header=False) if transposed else table.to_csv(index=False)
    signals = read(write_file("a.csv", text))
    np.testing.assert_allclose(signals.values, SCANS)
    assert [label.split() for label in signals.labels] == [["red", "oak"], ["ash"], ["red", "oak"]]


@pytest.mark.parametrize("transposed", [False, True])
def test_every_metadata_column_is_passed_to_read_metadata(monkeypatch, transposed):
    cell_tables = []

    def record_cell_table(cell_table, options):
        cell_tables.append(cell_table)
        return metadata.read_metadata(cell_table, options)

    for module in ("row_table", "column_table"):
        monkeypatch.setattr(f"sdp.readers.tables.{module}.read_metadata", record_cell_table)
    scans = np.round(SCAN * np.linspace(0.9, 1.1, 12)[:, None], 6)
    columns = {"ID": list("abcdefghijkl"), "tree": np.arange(12) // 3 + 1, "day": ["x", "y"] * 6}
    table = pd.concat([pd.DataFrame(columns), pd.DataFrame(scans, columns=AXIS)], axis=1)
    text = table.T.to_csv(header=False) if transposed else table.to_csv(index=False)
    np.testing.assert_allclose(read(write_file("a.csv", text)).values, scans)
    (cell_table,) = cell_tables
    for name, expected in columns.items():
        assert cell_table.get_text(cell_table.find_column(name)).tolist() == list(
            map(str, expected)
        )


@pytest.mark.parametrize("has_names", [False, True])
def test_row_of_targets_is_not_parsed_as_the_axis(has_names):
    table = make_table(sample=NAMES, target=[7.5, 9.25, 8]).iloc[:, 1 - has_names :]
    signals = read(write_file("a.csv", table.T.to_csv(header=False)))
    np.testing.assert_allclose(signals.values, SCANS)
    assert signals.targets.tolist() == [7.5, 9.25, 8]


def test_numbered_scans_above_a_consecutive_axis_are_not_read_as_channels():
    offsets = np.random.default_rng(0).normal(0, 0.03, (20, 1))
    table = pd.DataFrame(np.round(SCAN + offsets, 6), 101 + np.arange(20), 350 + np.arange(40))
    for title, ids in (("", table.index), ("Bark" + "," * 40 + "\n", ["blank", *range(1, 20)])):
        text = title + table.set_axis(ids).to_csv(index_label="sample")
        assert read(write_file("a.csv", text)).values.shape == (20, 40)
    with pytest.raises(InputError, match="`layout='rows'`"):
        read(write_file("a.csv", table.T.to_csv(index_label="sample")))


def test_names_above_paired_axes_may_repeat():
    rows = format_rows(*(column for scan in SCANS for column in (AXIS, scan)))
    signals = read(write_file("a.csv", "s1,,s1,,s2,\n" + "nm,Abs,nm,Abs,nm,Abs\n" + rows))
    assert (signals.samples.tolist(), signals.x_unit) == (["s1", "s1", "s2"], "nm")


@pytest.mark.parametrize("transposed", [False, True])
def test_range_excludes_missing_channels(transposed):
    table = make_table(sample=NAMES)
    table.iloc[:, 1:6] = table.iloc[1, -1] = np.nan
    path = write_file(
        "a.csv", table.T.to_csv(header=False) if transposed else table.to_csv(index=False)
    )
    with pytest.raises(InputError, match="`range`"):
        read(path)
    np.testing.assert_allclose(read(path, range=(1020, 1152)).values, SCANS[:, 5:-1])


def test_repeated_axis_value_is_averaged():
    text = format_rows(np.insert(AXIS, 9, AXIS[9]), np.insert(SCAN, 9, SCAN[9] + 0.2))
    assert read(write_file("a.txt", text)).values[0, 9] == pytest.approx(SCAN[9] + 0.1)


def test_stacked_scans_without_ids_raise_with_the_line():
    with pytest.raises(InputError, match="line 42"):
        read(write_file("a.csv", "nm,Abs\n" + format_rows(AXIS, SCAN) * 2))


@pytest.mark.parametrize("order", ["sample", "wavelength (nm)"])
def test_long_table_is_pivoted(order):
    table = make_table(sample=NAMES, label=["oak", "ash", "oak"])
    long = table.melt(["sample", "label"], var_name="wavelength (nm)", value_name="absorbance")
    signals = read(write_file("a.csv", long.sort_values(order, kind="stable").to_csv(index=False)))
    np.testing.assert_allclose(signals.values, SCANS)
    assert (signals.samples.tolist(), signals.labels[1]) == (NAMES, "ash")
    assert (signals.x_unit, signals.y_unit) == ("nm", "absorbance")
    with pytest.raises(InputError, match="channels"):
        read(write_file("a.csv", long.sort_values(order, kind="stable")[:-1].to_csv(index=False)))


@pytest.mark.parametrize("separator", [",", "\t"])
def test_orange_class_column_is_the_label(separator):
    table = make_table(
        **{"species": ["oak", "ash", "oak"], "7": [1, 2, 3], "piece": ["p", "q", "r"]}
    )
    header, *rows = table.to_csv(index=False, sep=separator).splitlines()
    types = separator.join(["ash oak", "continuous", "string", *["continuous"] * 40])
    flags = separator.join(["class", "meta", "meta", *[""] * 40])
    path = write_file("a.tab", "\n".join([header, types, flags, *rows, ""]))
    signals = read(path, columns=Columns(group="piece"))
    np.testing.assert_allclose(signals.values, SCANS)
    assert (signals.labels.tolist(), signals.specimens[2]) == (["oak", "ash", "oak"], "r")
    assert read(path, columns=Columns(label="piece")).labels[0] == "p"


def test_orange_continuous_class_is_the_target():
    table = (
        make_table(protein=[9.5, 11, 12])
        .add_prefix("C#")
        .rename(columns={"C#protein": "cC#protein"})
    )
    assert read(write_file("a.csv", table.to_csv(index=False))).targets.tolist() == [9.5, 11, 12]


def test_stated_sample_rate_applies_to_an_index_axis():
    text = "Sample Rate: 50 MHz\nindex,amplitude\n" + format_rows(np.arange(40), PULSE)
    assert read(write_file("a.csv", text)).sample_rate == pytest.approx(5e7)


def test_rounded_times_are_not_averaged():
    text = "x-axis,1\nsecond,Volt\n" + format_rows(TIMES + 2e-5, PULSE, number_format=".2e")
    assert read(write_file("a.csv", text)).values.shape == (1, 40)


def test_spellings_that_differ_in_spacing_or_composition_are_one_label():
    table = make_table(label=["ipê roxo", "ipe\u0302 roxo", "ipê  roxo"])
    assert len(set(read(write_file("a.csv", table.to_csv(index=False))).labels)) == 1


@pytest.mark.parametrize(
    ("start", "row"),
    [(b"1,1\n2,1\n3,1\n", b"4,1\n"), (b"label,1,2\n", b"\n"), (b"label,1,2\na,1,2\n", b" " * 8)],
)
def test_gzip_bomb_raises_before_it_is_unpacked(start, row):
    member = gzip.compress(row * (2**23 // len(row)))
    path = write_file("a.csv.gz", gzip.compress(start + row * 4096) + member * 200)
    start_time = time.process_time()
    with pytest.raises(InputError, match=r"too large|too wide|unpacks"):
        read(path)
    assert time.process_time() - start_time < 5


def test_binary_file_error_does_not_name_the_encoding_option():
    with pytest.raises(InputError, match="binary file") as error:
        read(write_file("a.dat", np.random.default_rng(0).bytes(2000)))
    assert "`encoding`" not in str(error.value)
    with pytest.raises(InputError, match="`encoding`"):
        read(write_file("a.txt", format_rows(AXIS, SCAN), "utf-16"))


def test_text_with_a_workbook_extension_is_read_as_text():
    path = write_file("a.xls", make_table(sample=NAMES).to_csv(index=False, sep="\t"))
    np.testing.assert_allclose(read(path).values, SCANS)
