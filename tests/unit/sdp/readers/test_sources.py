"""Reading several sources, and excluding scans by name."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from simulated import simulate_mixtures, simulate_spectra, write_signals

from sdp import Columns, InputError, read
from sdp.alignment import convert_units, resample

LIBRARY = simulate_spectra(("ash", "elm"), specimens=3, scans=2)
NEW = simulate_spectra(("oak",), specimens=2, scans=2, seed=1)
PATTERN = "{label}_{group}_*"


def write_scan_files(signals, directory):
    """Write a file for each scan, with a name that matches ``PATTERN``."""
    Path(directory).mkdir()
    for index, values in enumerate(signals.values):
        name = f"{signals.labels[index]}_{signals.specimens[index]}_{index}.txt"
        np.savetxt(Path(directory, name), np.c_[signals.axis, values])
    return directory


def read_tables(first, second, **options):
    return read([write_signals(first, "a.csv"), write_signals(second, "b.csv")], **options)


def number_specimens(signals):
    return replace(signals, specimens=[name[-1] for name in signals.specimens])


def test_pattern_applies_only_to_sources_without_labels_of_their_own():
    table = write_signals(LIBRARY, "wood_library_2026.csv")
    signals = read([table, write_scan_files(NEW, "new")], pattern=PATTERN)
    assert signals.labels.tolist() == [*LIBRARY.labels, *NEW.labels]
    assert signals.specimens.tolist() == [*LIBRARY.specimens, *NEW.specimens]
    assert signals.source == "wood_library_2026.csv + new"
    np.testing.assert_allclose(signals.values, np.vstack([LIBRARY.values, NEW.values]))


def test_single_files_combine_like_their_directory():
    directory = write_scan_files(LIBRARY, "scans")
    expected = read(directory, pattern=PATTERN)
    actual = read(sorted(Path(directory).iterdir()), pattern=PATTERN)
    for name, column in expected.get_per_scan_fields().items():
        np.testing.assert_array_equal(getattr(actual, name), column)


def test_one_label_table_serves_several_directories():
    directories = [write_scan_files(LIBRARY, "old"), write_scan_files(NEW, "new")]
    names = [path.name for path in Path().glob("*/*.txt")]
    pd.DataFrame({"file": names, "label": [name[:3] for name in names]}).to_csv("t.csv")
    assert read(directories, labels="t.csv").labels.tolist() == [*LIBRARY.labels, *NEW.labels]


def test_named_column_may_have_its_default_name_in_another_source():
    paths = [write_signals(LIBRARY, "a.csv"), write_signals(NEW, "b.csv")]
    pd.read_csv("b.csv").rename(columns={"label": "wood"}).to_csv("b.csv", index=False)
    assert read(paths, columns=Columns(label="wood")).classes.tolist() == ["ash", "elm", "oak"]
    with pytest.raises(InputError, match=r"b\.csv has no column 'wod'"):
        read(paths, columns=Columns(label="wod"))
    with pytest.raises(InputError, match=r"b\.csv has no labels"):
        read(paths)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"pattern": PATTERN}, "`pattern` applies to no source"),
        ({"columns": Columns(group="tree")}, "No source has a column 'tree'"),
    ],
)
def test_option_that_applies_to_no_source_raises(options, message):
    with pytest.raises(InputError, match=message):
        read_tables(LIBRARY, NEW, **options)


def test_smaller_source_is_converted_to_the_axis_and_the_units_of_the_larger():
    library, new = (replace(item, x_unit="nm", y_unit="absorbance") for item in (LIBRARY, NEW))
    finer = resample(new, np.arange(new.axis[0], new.axis[-1] + 1), "the test")
    signals = read_tables(convert_units(finer, "cm-1", "reflectance"), library)
    assert (signals.x_unit, signals.y_unit) == ("nm", "absorbance")
    np.testing.assert_allclose(signals.values[: len(new)], new.values, atol=1e-5)
    assert "Converted to absorbance: a.csv." in signals.notes
    assert any("different instruments" in note for note in signals.notes)


@pytest.mark.parametrize(
    ("other", "message"),
    [
        (replace(NEW, axis=NEW.axis + 100), "keep a shared part with `range`"),
        (replace(NEW, x_unit="nm"), "a.csv states no x_unit"),
        (simulate_mixtures(4), "b.csv has no labels"),
        (replace(NEW, labels=["Ash"] * len(NEW)), "differ only in letter case"),
        (replace(LIBRARY[:1], labels=["oak"]), r"a.csv/ash-0-0 \(ash\) is also b.csv/ash-0-0"),
    ],
)
def test_incompatible_sources_raise(other, message):
    with pytest.raises(InputError, match=message):
        read_tables(LIBRARY, other)


def test_fractions_and_percentages_without_a_stated_quantity_raise():
    with pytest.raises(InputError, match=r"[ab]\.csv"):
        read_tables(
            replace(LIBRARY, values=LIBRARY.values / 3), replace(NEW, values=30 * NEW.values)
        )


def test_id_is_one_specimen_within_a_class_and_distinct_between_classes():
    rescans = simulate_spectra(("ash",), specimens=1, scans=2, seed=2)
    paths = [
        write_signals(number_specimens(signals), f"{index}.csv")
        for index, signals in enumerate([LIBRARY[:6], NEW, rescans])
    ]
    signals = read(paths)
    assert set(signals.specimens) == {"ash/0", "ash/1", "2", "oak/0", "oak/1"}
    assert signals.samples[signals.specimens == "ash/0"].tolist() == [
        *("0.csv/ash-0-0", "0.csv/ash-0-1"),
        *("2.csv/ash-0-0", "2.csv/ash-0-1"),
    ]


def test_scan_in_two_sources_counts_once_and_joins_its_specimens():
    copy = replace(
        LIBRARY[:2],
        values=np.vstack([LIBRARY.values[0].round(5), NEW.values[0]]),
        samples=["copy", "rescan"],
        specimens=["renamed", "renamed"],
    )
    signals = read_tables(LIBRARY, copy)
    assert signals.samples.tolist() == [*LIBRARY.samples, "rescan"]
    assert signals.specimens[-1] == "ash-0"


def test_columns_that_only_one_source_has_are_completed_or_reported():
    library = replace(LIBRARY, folds=np.repeat([0, 1, 2] * 2, 2), genera=LIBRARY.labels + "us")
    more = simulate_spectra(("ash",), specimens=1, scans=1, seed=2)
    more = replace(more, samples=["x"], specimens=None, metadata={"simulated": np.ones(1)})
    signals = read_tables(library, more)
    assert (signals.folds, signals.genera[-1], signals.specimens[-1]) == (None, "ashus", "x")
    assert signals.metadata["simulated"].tolist() == [0] * len(library) + [1]
    assert "The folds are ignored, since there are none in b.csv." in signals.notes
    assert any(note.startswith("There are no specimen ids in b.csv") for note in signals.notes)


@pytest.mark.parametrize(
    ("names", "dropped"),
    [
        ("oak", NEW.samples.tolist()),
        (["elm-1", "ash-0-1"], ["ash-0-1", "elm-1-0", "elm-1-1"]),
        (["b.csv/oak-0-0", "ash/ash-2"], ["ash-2-0", "ash-2-1", "oak-0-0"]),
        (["scan:ash-1-0.asd"], ["ash-1-0"]),
    ],
)
def test_exclude_drops_classes_specimens_and_scans(names, dropped):
    signals = read_tables(LIBRARY, NEW, exclude=names)
    assert sorted({*LIBRARY.samples, *NEW.samples} - set(signals.samples)) == dropped
    assert signals.notes[0].startswith(f"Excluded {len(dropped)} of 16 scans")


@pytest.mark.parametrize(
    ("names", "message"),
    [
        (["ELM"], "named 'ELM'. Did you mean 'elm'"),
        (["class:ash-0-0"], "No class, specimen or scan"),
        (["0"], "Write specimen:0 or scan:0"),
        (["specimen:0"], "Choose from ash/0, elm/0"),
        (["ash", "elm"], "leaves no scan"),
    ],
)
def test_exclude_raises_for_unknown_and_ambiguous_names(names, message):
    signals = replace(number_specimens(LIBRARY), samples=np.arange(len(LIBRARY)))
    with pytest.raises(InputError, match=message):
        read(write_signals(signals, "a.csv"), exclude=names)


def test_excluded_scan_is_not_part_of_its_specimens_mean():
    signals = read(write_signals(LIBRARY, "a.csv"), exclude="ash-0-0", average=True)
    np.testing.assert_allclose(signals.values[0], LIBRARY.values[1])
