"""Directories, file names and output paths in the commands."""

import os
import subprocess
import sys
import unicodedata
import zipfile
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from instruments import format_columns, write_file
from scipy.interpolate import CubicSpline
from simulated import simulate_mixtures, simulate_spectra, write_signals

from sdp import InputError, read
from sdp.utils.text import escape_formula, unescape_formula
from training import load_model, save_model, train


@pytest.fixture(scope="module")
def model_path(tmp_path_factory):
    path = tmp_path_factory.mktemp("model") / "model.sdp"
    save_model(train(simulate_spectra(specimens=8), "lda"), path)
    return path


def write_files(signals, template):
    """Write one file for each scan. ``template`` has the fields label, specimen and scan."""
    for name, scan in zip(signals.samples, signals.values, strict=True):
        label, specimen, scan_id = name.split("-")
        write_file(
            template.format(label=label, specimen=specimen, scan=scan_id),
            format_columns(signals.axis, scan),
        )


def read_predictions():
    return pd.read_csv("predictions.csv", dtype=str)


def test_other_files_in_the_directory_do_not_change_a_result(run_sdp, model_path):
    new = simulate_spectra(specimens=1, seed=1)
    write_files(new, "scans/{label}_{specimen}_{scan}.csv")
    run_sdp("predict", model_path, "scans")
    expected, coarse_axis = read_predictions(), np.linspace(1000, 1236, 16)
    for index in range(12):
        scan = CubicSpline(new.axis, new.values[index % 9])(coarse_axis)
        write_file(f"scans/{'bz'[index % 2]}{index}.csv", format_columns(coarse_axis, scan))
    run_sdp("predict", model_path, "scans")
    pd.testing.assert_frame_equal(expected[["sample"]].merge(read_predictions()), expected)
    table = load_model(model_path).predict(read("scans", truth=False)).set_index("sample")
    assert table["verdict"][expected["sample"]].tolist() == expected["verdict"].tolist()


@pytest.mark.parametrize("option", ["--by-specimen", "--average"])
@pytest.mark.parametrize(
    ("template", "pattern", "first_name"),
    [
        ("new/{label}_{specimen}_{scan}.csv", "{label}_{group}_*", "ash/0"),
        ("new/{label}/T{specimen}_{scan}.csv", "{group}_*", "ash/T0"),
        ("new/{label}-{specimen}/{scan}.csv", None, "ash-0"),
    ],
)
def test_each_specimen_gets_one_row(run_sdp, model_path, option, template, pattern, first_name):
    if option == "--average" and not pattern:
        pattern = "{group}/*"
    write_files(simulate_spectra(specimens=2, seed=1), template)
    run_sdp("predict", model_path, "new", option, *(["--pattern", pattern] if pattern else []))
    assert read_predictions()["prediction"].tolist() == ["ash", "ash", "elm", "elm", "oak", "oak"]
    assert read_predictions()["sample"][0] == first_name


def test_directory_named_as_a_class_is_not_one_specimen(run_sdp, model_path):
    write_files(simulate_spectra(specimens=2, scans=1, seed=1), "new/{label}/{specimen}.csv")
    assert "Each scan is taken" in run_sdp("predict", model_path, "new", "--by-specimen")
    assert len(read_predictions()) == 6


@pytest.mark.slow
def test_day_directories_raise_until_the_pattern_names_the_specimen(run_sdp, run_sdp_error):
    write_files(
        simulate_spectra(specimens=5, band=0), "scans/{label}/day{scan}/{label}-{specimen}.csv"
    )
    assert "--pattern" in run_sdp_error("compare", "scans", "--methods", "lda")
    assert "--pattern" in run_sdp_error("convert", "scans")
    assert "Training would stop" in run_sdp("inspect", "scans")
    output = run_sdp("compare", "scans", "--methods", "lda", "--pattern", "{label}/*/{gruop}")
    assert "Specimens: 15, taken from field 'gruop'" in output
    assert pd.read_csv("sdp-report/results.csv")["accuracy"][0] < 0.7


@pytest.mark.slow
def test_comparison_without_ids_scores_as_with_them(run_sdp):
    signals, accuracies = simulate_spectra(specimens=8, band=0), []
    anonymous = write_signals(
        replace(signals, specimens=None, samples=np.arange(72)), "anonymous.csv"
    )
    for arguments in (
        [write_signals(signals, "ids.csv")],
        [anonymous],
        [anonymous, "--independent"],
    ):
        run_sdp("compare", *arguments, "--methods", "lda")
        accuracies.append(pd.read_csv("sdp-report/results.csv")["accuracy"][0])
    assert accuracies[0] == accuracies[1] < 0.6 < 0.9 < accuracies[2]


def test_train_prints_the_task(run_sdp):
    signals = simulate_mixtures()
    data = write_signals(
        replace(signals, targets=np.digitize(signals.targets, [13, 16])), "codes.csv"
    )
    assert "regression on 3 distinct target values" in run_sdp("train", data, "--method", "pls")


def test_labels_that_differ_in_spaces_or_unicode_form_are_one_class():
    names = ["Ipê  roxo", "Ipê roxo", unicodedata.normalize("NFD", "Ipê roxo"), "Ipê roxo"]
    signals = replace(simulate_spectra("ab", 2, 1), labels=names)
    assert len(set(read(write_signals(signals, "scans.csv")).labels)) == 1
    for index, name in enumerate(names):
        write_file(f"scans/{name}/{index}.csv", format_columns(signals.axis, signals.values[index]))
    assert set(read("scans").labels) == {"Ipê roxo"}


def test_class_directories_that_differ_in_case_raise():
    write_files(simulate_spectra(("oak", "Oak"), 1), "scans/{label}/{scan}.csv")
    if len(list(Path("scans").iterdir())) < 2:
        pytest.skip("the file system ignores letter case")
    with pytest.raises(InputError, match="differ only in letter case"):
        read("scans")


@given(st.text("'=+-@aC1. ", max_size=6))
def test_formula_escaping_is_reversible(text):
    assert unescape_formula(escape_formula(text)) == text


@pytest.mark.parametrize("name", ["out.csv", "out.tsv", "out.csv.gz", "out.parquet"])
def test_converted_table_reads_back_unchanged(run_sdp, name):
    signals = simulate_spectra(("-20C", "=A1", "'tis"))
    run_sdp("convert", write_signals(signals, "scans.csv"), "--out", name)
    table = read(name)
    for field in ("samples", "labels", "specimens"):
        assert getattr(table, field).tolist() == getattr(signals, field).tolist()


@pytest.mark.slow
def test_concurrent_runs_write_two_models():
    command = [sys.executable, "-c", "from training.cli.main import main; main()", "train"]
    files = [
        write_signals(simulate_spectra("ab"), "t.csv"),
        write_signals(simulate_spectra("xy"), "t.v2.csv"),
    ]
    runs = [subprocess.Popen([*command, file, "--method", "lda"]) for file in files]
    assert [run.wait() for run in runs] == [0, 0]
    classes = {"".join(load_model(path).classes_) for path in Path("checkpoints").iterdir()}
    assert classes == {"ab", "xy"}


def test_output_in_another_format_is_rejected(run_sdp_error, table, model_path):
    Path("notes").write_text("keep")
    assert "extension .csv" in run_sdp_error(
        "train", table, "--method", "lda", "--out", write_signals(simulate_spectra(), "other.csv")
    )
    assert "would be overwritten" in run_sdp_error(
        "train", table, "--method", "lda", "--out", "notes"
    )
    assert "extension .onnx" in run_sdp_error("export", model_path, "--out", "net.onnx")
    assert "extension .xlsx" in run_sdp_error("convert", table, "--out", "z.xlsx")
    assert "extension .sdp" in run_sdp_error("predict", model_path, table, "--out", "z.sdp")
    assert "extension .csv" in run_sdp_error("inspect", table, "--out", "z.csv")
    assert sorted(path.name for path in Path().iterdir()) == ["notes", "other.csv", "scans.csv"]


def test_plot_has_the_format_of_its_extension(run_sdp, table):
    run_sdp("inspect", table, "--out", "plot.pdf")
    assert Path("plot.pdf").read_bytes().startswith(b"%PDF")


@pytest.mark.parametrize(
    "options", [[], ["--range", "1040,1200"], ["--average", "--pattern", "{group}.*"]]
)
def test_own_outputs_are_not_read_as_scans(run_sdp, model_path, options):
    write_files(simulate_spectra(specimens=1, seed=1), "{label}_{specimen}.{scan}.csv")
    run_sdp("convert", ".", *options)
    for _ in range(2):
        run_sdp("predict", model_path, ".")
        assert len(read_predictions()) == 9


def test_inspect_lists_the_fields_of_file_names(run_sdp):
    Path("scans").mkdir()
    signals = simulate_spectra()
    for row, values in enumerate(signals.values[:6]):
        np.savetxt(f"scans/site_{'ab'[row % 2]}_{row}.txt", np.c_[signals.axis, values])
    assert "site (1), a (2), 0 (6)" in run_sdp("inspect", "scans")


def test_repeated_range_keeps_both_intervals(run_sdp, table):
    ranges = ["--range", "1000,1060", "--range", "1160,1236"]
    run_sdp("convert", table, *ranges)
    assert read("table.csv").axis.tolist() == [*range(1000, 1061, 4), *range(1160, 1237, 4)]
    run_sdp("train", table, *ranges, "--method", "lda", "--out", "model.sdp")
    run_sdp("predict", "model.sdp", table)
    assert read_predictions()["prediction"].tolist() == simulate_spectra().labels.tolist()


@pytest.mark.skipif(sys.platform != "linux", reason="other systems have only Unicode file names")
def test_directory_name_in_gbk_needs_the_encoding(run_sdp, run_sdp_error):
    name = os.fsdecode("紫檀".encode("gbk"))
    write_files(simulate_spectra((name, "oak"), 1), "scans/{label}/{scan}.csv")
    assert "--encoding" in run_sdp_error("convert", "scans")
    run_sdp("convert", "scans", "--encoding", "gbk")
    assert set(read("table.csv").labels) == {"紫檀", "oak"}


def test_decomposed_file_names_match_the_label_table():
    write_files(
        simulate_spectra((unicodedata.normalize("NFD", "ipê"),), 1), "scans/{label}{scan}.csv"
    )
    write_file("scans/labels.csv", "file,label\n" + "".join(f"ipê{i}.csv,c{i}\n" for i in range(3)))
    assert read("scans").labels.tolist() == ["c0", "c1", "c2"]


def test_model_that_unpacks_to_a_huge_size_is_rejected(run_sdp_error, table):
    with (
        zipfile.ZipFile("bomb.sdp", "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive,
        archive.open("model.json", "w") as member,
    ):
        for _ in range(70):
            member.write(bytes(2**22))
    assert "would unpack to" in run_sdp_error("predict", "bomb.sdp", table)


@pytest.mark.extended
def test_device_option_reaches_the_networks(
    run_sdp, run_sdp_error, table, tiny_recipe, monkeypatch
):
    monkeypatch.setattr("torch.cuda.is_available", lambda: False)
    assert "'cuda' is unavailable" in run_sdp_error("train", table, "--device", "cuda")
    run_sdp(
        "train", table, "--method", tiny_recipe, "--epochs", 1, "--device", "cpu", "--out", "m.sdp"
    )
    model = load_model("m.sdp")
    assert model.provenance.parameters["accelerator"] == "cpu"
    model.set_device("cuda")
    save_model(model, "m.sdp")
    assert "Made 54 predictions" in run_sdp("predict", "m.sdp", table)
    assert load_model("m.sdp", device="cpu").chain.steps_[-1].accelerator == "cpu"
