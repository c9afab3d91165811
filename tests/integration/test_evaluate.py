"""``sdp evaluate``, and the maintenance of a library with several sources and ``--exclude``."""

import lzma
from dataclasses import replace
from importlib.metadata import version
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from simulated import WOODS, simulate_mixtures, simulate_spectra, write_signals

from sdp import InputError
from sdp.alignment import concatenate_scans, convert_units
from training import adapt, evaluate, load_model, save_model, train, write_evaluation
from training.cli.main import main
from training.data.training_index import TrainingIndex
from training.densenet.checkpoint_file import read_checkpoint
from training.recipes.catalog import list_methods
from training.reports.pca_figure import plot_pca_scores

FIXTURE_DIRECTORY = Path(__file__).parents[1] / "fixtures"
ALL_WOODS = replace(simulate_spectra(WOODS, specimens=10), x_unit="nm", y_unit="absorbance")
IS_HELD_OUT = np.strings.slice(ALL_WOODS.specimens, -1, None) >= "8"
LIBRARY = ALL_WOODS[~IS_HELD_OUT & (ALL_WOODS.labels != "yew")]
HELD_OUT = ALL_WOODS[IS_HELD_OUT]
MIXTURES = simulate_mixtures(40)
ONE_VIEW = {"views": ("snv+d1",)}


@pytest.fixture(scope="module")
def model():
    return train(LIBRARY, "lda", **ONE_VIEW)


@pytest.fixture(scope="module")
def regressor():
    return train(MIXTURES[:60], "pls", **ONE_VIEW)


@pytest.fixture
def model_path(model):
    save_model(model, "model.sdp")
    return "model.sdp"


def load_stored_model(name):
    path = Path(Path(name).name)
    path.write_bytes(lzma.decompress((FIXTURE_DIRECTORY / f"{name}.xz").read_bytes()))
    return load_model(path)


def test_command_scores_independent_scans_and_lists_the_errors(model_path, run_sdp):
    labels = np.where(HELD_OUT.specimens == "ash-8", "elm", HELD_OUT.labels)
    labels = np.where(labels == "yew", "<b>yew", labels)
    values = HELD_OUT.values * (HELD_OUT.samples != "oak-9-0")[:, None]
    data = write_signals(replace(HELD_OUT, labels=labels, values=values), "new.csv")
    output = run_sdp("evaluate", model_path, write_signals(LIBRARY, "old.csv"), data, "--out", "e")

    results = pd.read_csv("e/results.csv")
    assert results.columns[:2].tolist() == ["method", "accuracy"]
    expected = {
        "accuracy": 14 / 17,
        "specimen_accuracy": 5 / 6,
        "invalid_rate": 1 / 18,
        "specimen_wrong_identification_rate": 1 / 6,
        "novel_count": 6,
        "novel_unknown_rate": 1,
        "leaked_scans": len(LIBRARY),
    }
    assert results.loc[0, list(expected)].to_dict() == pytest.approx(expected)
    assert results["accuracy_low"][0] < 14 / 17 < results["accuracy_high"][0]
    assert "1 wrongly identified" in output
    page = Path("e/report.html").read_text()
    assert "<td>ash-8</td><td>elm</td><td>ash</td>" in page
    assert "&lt;b&gt;yew" in page
    assert "<b>yew" not in page

    run_sdp("predict", model_path, data)
    predicted = pd.read_csv("predictions.csv")
    evaluated = pd.read_csv("e/predictions.csv")[len(LIBRARY) :].reset_index(drop=True)
    pd.testing.assert_frame_equal(evaluated[predicted.columns], predicted, check_dtype=False)


@pytest.mark.parametrize(
    "convert",
    [
        lambda signals: signals,
        lambda signals: replace(signals, values=signals.values.round(4)),
        lambda signals: convert_units(signals, "cm-1", "reflectance"),
    ],
    ids=["renamed", "rounded", "converted"],
)
def test_training_scans_are_recognised_by_their_values(model, convert):
    signals = concatenate_scans([LIBRARY[:6], HELD_OUT])
    signals = replace(signals, samples=np.arange(len(signals)), specimens=None, independent=True)
    table = evaluate(model, convert(signals)).predictions
    assert table["training_scan"].tolist() == [*LIBRARY.samples[:6], *[""] * len(HELD_OUT)]
    assert set(table["status"][:6]) == {"training scan"}


def test_one_training_scan_excludes_its_whole_specimen(model):
    values = np.vstack([LIBRARY.values[:1], HELD_OUT.values[1:]])
    table = evaluate(model, replace(HELD_OUT, values=values), new_specimens=True).predictions
    expected = ["training scan", "training specimen", "training specimen", "evaluated"]
    assert table["status"][:4].tolist() == expected


def test_training_ids_are_excluded_unless_declared_new(model_path, run_sdp, run_sdp_error):
    rescans = simulate_spectra(WOODS, specimens=1, seed=1)[:9]
    data = write_signals(replace(rescans, labels=np.strings.upper(rescans.labels)), "rescans.csv")
    error = run_sdp_error("evaluate", model_path, data)
    assert "no valid scan that is independent" in error
    assert "--new-specimens. The ids: ash-0, elm-0, oak-0" in error
    assert "ids were not compared" in run_sdp("evaluate", model_path, data, "--new-specimens")
    assert pd.read_csv("sdp-evaluation/results.csv")["accuracy"][0] == 1


def test_file_names_of_recordings_are_not_taken_as_specimen_ids():
    names = ["01.wav", "01.wav", "02.wav"]
    impacts = replace(LIBRARY[:3], samples=names, metadata={"impact_time": np.arange(3.0)})
    assert TrainingIndex.from_signals(impacts).specimen_keys == ["ash/ash-0"]
    assert TrainingIndex.from_signals(replace(impacts, specimens=names)).specimen_keys == []


def test_specimens_of_a_calibration_transfer_are_excluded(model):
    shifted = replace(HELD_OUT, values=HELD_OUT.values + 0.01)
    adapted = adapt(model, HELD_OUT[:15], shifted[:15])
    statuses = evaluate(adapted, shifted[:18]).predictions["status"]
    assert statuses.tolist() == ["training scan"] * 15 + ["evaluated"] * 3


def test_set_of_one_novel_class_has_verdict_rates_and_no_accuracy(model):
    evaluation = evaluate(model, HELD_OUT[HELD_OUT.labels == "yew"])
    assert np.isnan(evaluation.results["accuracy"][0])
    assert evaluation.results["specimen_novel_unknown_rate"][0] == 1
    write_evaluation(evaluation, "e")
    assert "Classes that the model lacks" in Path("e/report.html").read_text()


def test_regression_reports_rmsep_and_a_significant_bias(regressor, run_sdp):
    signals = replace(MIXTURES[60:], targets=MIXTURES.targets[60:] - 1)
    save_model(regressor, "model.sdp")
    output = run_sdp("evaluate", "model.sdp", write_signals(signals, "new.csv"), "--out", "e")
    results = pd.read_csv("e/results.csv").loc[0]
    errors = regressor.predict(signals)["prediction"] - signals.targets
    assert results.index[:2].tolist() == ["method", "rmse"]
    assert results["rmse"] == pytest.approx(np.sqrt(np.mean(errors**2)))
    assert results["bias_low"] < errors.mean() < results["bias_high"]
    assert results["coverage"] == 0
    assert "significantly too high" in output
    assert "Within calibration" in output
    assert "dentified" not in output + Path("e/report.html").read_text().partition("</style>")[2]


def test_data_of_the_other_task_raises(model, regressor):
    with pytest.raises(InputError, match=r"has no labels.*`columns.label`"):
        evaluate(model, MIXTURES)
    with pytest.raises(InputError, match=r"has no targets.*`columns.target`"):
        evaluate(regressor, HELD_OUT)


def evaluate_on_renamed_training_scans(model):
    signals = simulate_spectra(channels=40)
    signals = replace(signals, specimens="renamed " + signals.specimens)
    new = replace(simulate_spectra(("ash",), 1, channels=40, seed=1), specimens=["new"] * 3)
    return evaluate(model, concatenate_scans([signals, new]))


def test_older_model_recognises_training_specimens_by_its_references():
    evaluation = evaluate_on_renamed_training_scans(load_stored_model("format-2/classes-lda.sdp"))
    assert set(evaluation.get_rows()["group"]) == {"new"}
    assert any("stores 18 of its training scans" in note for note in evaluation.warnings)


@pytest.mark.slow
def test_older_checkpoint_is_scored_only_on_scans_that_it_has_not_seen():
    model = load_stored_model("format-3/classes-sdp-finetune.ckpt")
    evaluation = evaluate_on_renamed_training_scans(model)
    state = read_checkpoint(Path("classes-sdp-finetune.ckpt"))["SpectraDataModule"]
    seen_count = len(state["trained_on"]) + len(state["validated_on"])
    assert evaluation.results["leaked_scans"][0] == seen_count


def test_train_combines_sources_and_records_the_exclusions(run_sdp, run_sdp_error):
    sources = write_signals(LIBRARY, "a.csv"), write_signals(HELD_OUT, "b.csv")
    options = ["--method", "lda", "--out", "m.sdp", "--exclude"]
    assert "Did you mean 'oak'?" in run_sdp_error("train", *sources, *options, "oaks")
    run_sdp("train", *sources, *options, "oak, ash-0", "--exclude", "elm-1-2")
    output = run_sdp("inspect", "m.sdp")
    assert "3 classes: ash, elm, yew" in output
    assert "Trained on 62 scans of 21 specimens from a.csv + b.csv" in output
    assert "Excluded by name: oak, ash-0, elm-1-2" in output
    assert "is an input" in run_sdp_error("convert", *sources, "--out", "b.csv")


def test_predict_prints_only_a_short_table(model_path, run_sdp):
    lines = run_sdp("predict", model_path, write_signals(HELD_OUT, "new.csv")).splitlines()
    rows = {line.split()[0]: line.split()[1:] for line in lines if line}
    assert rows["elm-8-0"][:2] == ["identified", "elm"]
    assert rows["yew-8-0"][:2] == ["unknown", "(nearest:"]
    assert "elm-0-0" not in run_sdp("predict", model_path, write_signals(LIBRARY, "many.csv"))


def test_pca_plot_names_the_outliers_and_the_classes():
    values = LIBRARY.values + 0.3 * (LIBRARY.samples == "elm-2-1")[:, None]
    figure = plot_pca_scores(replace(LIBRARY, values=values))
    assert figure.get_supxlabel().split() == ["Outliers:", "1:", "elm-2-1"]
    assert [text.get_text() for text in figure.legends[0].get_texts()] == ["ash", "elm", "oak"]
    assert plot_pca_scores(LIBRARY[:2]) is None


@pytest.mark.parametrize(
    ("arguments", "expected_words"),
    [
        (["--version"], [version("sdp-spectra")]),
        (["--help"], list_methods()),
        (["train", "--help"], list_methods()),
    ],
)
def test_version_and_help(arguments, expected_words, capsys):
    with pytest.raises(SystemExit, match=r"^0$"):
        main(arguments)
    assert set(expected_words) <= set(capsys.readouterr().out.replace(",", "").split())
