from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from simulated import simulate_mixtures, simulate_spectra

from sdp import Columns, InputError, read
from sdp.specimens.columns import get_specimen_rank
from sdp.specimens.ids import qualify_specimen_ids
from sdp.specimens.resolve import describe_specimens, resolve_specimens
from training.reports.tables import convert_to_table


def remove_ids(signals):
    return replace(signals, specimens=None, samples=np.arange(len(signals)))


def read_table(table, **options):
    table.to_csv("scans.csv", index=False)
    return resolve_specimens(read("scans.csv", **options))


@pytest.mark.parametrize(
    "name", ["Specimen ID", "tree", "Tree no.", "block", "sample_id", "gruop", "树号", "Baum"]
)
def test_other_specimen_column_is_used(name):
    signals = simulate_spectra().take(np.random.default_rng(0).permutation(54))
    table = convert_to_table(replace(signals, samples=np.arange(54))).rename(
        columns={"group": name}
    )
    resolved = read_table(table)
    np.testing.assert_array_equal(resolved.groups, signals.groups)
    assert f"Specimens: 18, taken from column '{name}'" in describe_specimens(resolved)


@pytest.mark.parametrize("name", ["species", "sample", "Sample name", "genus", "operator", "gross"])
def test_other_column_names_do_not_denote_specimens(name):
    assert get_specimen_rank(name) is None


def test_contradicting_specimen_columns_raise_until_one_is_named():
    signals = simulate_spectra()
    table = convert_to_table(signals).rename(columns={"group": "specimen"})
    table.insert(2, "group", signals.labels + np.tile(["-day1", "-day2", "-day3"], 18))
    with pytest.raises(InputError, match=r"column 'group' and column 'specimen'.*`columns\.group`"):
        read_table(table)
    assert len(set(read_table(table, columns=Columns(group="specimen")).groups)) == 18


def test_specimen_column_that_nests_in_group_is_accepted():
    table = convert_to_table(simulate_spectra())
    table.insert(2, "specimen", table["sample"])
    assert len(set(read_table(table).groups)) == 18


def test_guessed_column_with_one_value_a_class_raises():
    table = convert_to_table(simulate_spectra(scans=1)).drop(columns="group")
    table.insert(2, "tree", table["label"].map({"ash": "T1", "elm": "T2", "oak": "T3"}))
    with pytest.raises(InputError, match="`independent=True`"):
        read_table(table)
    assert read_table(table, independent=True).specimens is None


def test_name_part_groups_shuffled_rows():
    signals = simulate_spectra().take(np.random.default_rng(0).permutation(54))
    resolved = resolve_specimens(replace(signals, specimens=None))
    np.testing.assert_array_equal(resolved.groups, signals.groups)
    assert "a part of the scan names" in resolved.specimen_source


@given(st.integers(2, 6), st.integers(4, 9), st.integers(0, 100))
def test_consecutive_repeats_are_never_separated(scan_count, specimen_count, seed):
    signals = simulate_spectra(specimens=specimen_count, scans=scan_count, seed=seed)
    resolved = resolve_specimens(remove_ids(signals))
    assert pd.Series(resolved.groups).groupby(signals.groups).nunique().max() == 1
    assert len(set(resolved.groups)) >= len(set(signals.groups)) / 2


def test_noisy_repeats_are_found_from_their_order():
    signals = simulate_spectra(specimens=15, scans=4)
    noise = np.random.default_rng(1).normal(0, 0.025, signals.values.shape)
    resolved = resolve_specimens(remove_ids(replace(signals, values=signals.values + noise)))
    is_whole = pd.Series(resolved.groups).groupby(signals.groups).nunique() == 1
    assert is_whole.mean() > 0.9
    assert len(set(resolved.groups)) > 30


def test_close_repeats_are_found_in_shuffled_rows():
    signals = simulate_spectra(specimens=10).take(np.random.default_rng(0).permutation(90))
    np.testing.assert_array_equal(resolve_specimens(remove_ids(signals)).groups, signals.groups)


@given(st.integers(3, 40), st.integers(0, 100))
def test_independent_scans_are_not_grouped(specimen_count, seed):
    signals = replace(
        simulate_spectra(specimens=specimen_count, scans=1, seed=seed), specimens=None
    )
    assert resolve_specimens(signals).specimens is None


def test_equal_targets_group_similar_scans():
    signals = simulate_mixtures()
    specimen_effects = np.random.default_rng(0).normal(0, 0.002, (30, 60))[signals.groups]
    resolved = resolve_specimens(
        remove_ids(replace(signals, values=signals.values + specimen_effects))
    )
    np.testing.assert_array_equal(resolved.groups, signals.groups)


def test_test_rows_do_not_affect_the_grouping_of_training_rows():
    signals = simulate_spectra(specimens=10)
    signals = replace(remove_ids(signals), folds=np.where(signals.groups % 2, 0, -1))
    noise = np.random.default_rng(0).normal(0, 0.05, signals.values.shape)
    changed = replace(signals, values=signals.values + noise * (signals.folds == 0)[:, None])
    first, second = (
        resolve_specimens(case, within_folds=True).take(signals.folds < 0).groups
        for case in (signals, changed)
    )
    np.testing.assert_array_equal(first, second)
    assert len(set(first)) < len(first)


def test_independent_disables_inference_and_is_kept_in_the_table():
    signals = replace(remove_ids(simulate_spectra()), independent=True)
    assert "as stated" in describe_specimens(read_table(convert_to_table(signals)))


@pytest.mark.parametrize(
    ("ids", "expected"),
    [(["1", "1"], ["oak/1", "teak/1"]), (["1", "2"], ["1", "2"]), (["mixed"] * 2, ["mixed"] * 2)],
)
def test_ids_are_qualified_only_where_numbering_restarts(ids, expected):
    assert qualify_specimen_ids(np.array(ids), np.array(["oak", "teak"])).tolist() == expected


@pytest.mark.parametrize(
    ("name", "cells"),
    [
        ("Sample No", np.tile([1, 2, 3], 18)),
        ("Sample ID", [0, *range(53)]),
        ("group", np.tile(["day1", "day2", "day3"], 18)),
        ("plant", "Mill A"),
        ("Tree name", np.repeat(["Esche", "Ulme", "Eiche"], 18)),
    ],
)
def test_column_that_does_not_hold_the_specimens_is_overridden_by_scan_names(name, cells):
    signals = simulate_spectra()
    table = convert_to_table(replace(signals, specimens=None))
    table.insert(2, name, cells)
    np.testing.assert_array_equal(read_table(table).groups, signals.groups)


def test_noisy_repeats_in_rounds_are_found():
    signals = simulate_spectra(specimens=10, scans=4)
    noise = np.random.default_rng(1).normal(0, 0.025, signals.values.shape)
    rounds = np.argsort(np.tile(np.arange(4), 30), kind="stable")
    signals = replace(signals, values=signals.values + noise).take(rounds)
    np.testing.assert_array_equal(resolve_specimens(remove_ids(signals)).groups, signals.groups)
