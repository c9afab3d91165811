"""The demos, and predictions with the models that they write."""

import shutil
from contextlib import chdir, redirect_stdout
from io import StringIO
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
import pytest
from scipy.io import wavfile

from sdp import simulate
from training.cli.main import main

pytestmark = pytest.mark.slow

KERNEL_CLASSES = ["sprouted", "sound", "sprouted"]


class Demo(NamedTuple):
    """The files and the standard output of a demo."""

    directory: Path
    output: str

    @property
    def model_path(self):
        return self.directory / "model.sdp"


def run_demo(name, tmp_path_factory):
    working_directory = tmp_path_factory.mktemp(name)
    with chdir(working_directory), redirect_stdout(StringIO()) as output:
        main(["demo", name])
    return Demo(working_directory / "sdp-demo" / name, output.getvalue())


@pytest.fixture(scope="module")
def ultrasonic(tmp_path_factory):
    return run_demo("ultrasonic", tmp_path_factory)


@pytest.fixture(scope="module")
def impact(tmp_path_factory):
    return run_demo("impact", tmp_path_factory)


@pytest.fixture
def recording():
    """Return 0.3 s of audio with one impact of each of ``KERNEL_CLASSES``."""
    return np.concatenate(
        [simulate.simulate_impact_recording(name, [0.05]) for name in KERNEL_CLASSES]
    )


@pytest.mark.extended
def test_ultrasonic_demo_prints_the_data_source_and_the_variables(ultrasonic):
    assert "The data are simulated" in ultrasonic.output
    assert "variables: velocity" in ultrasonic.output


@pytest.mark.extended
def test_ultrasonic_demo_ranks_tuned_methods_above_the_untuned_svm(ultrasonic):
    tuned, network, untuned = pd.read_csv(ultrasonic.directory / "report/results.csv")["accuracy"]
    assert min(tuned, network) > 0.9 > untuned > 0.4


@pytest.mark.extended
def test_ultrasonic_report_shows_the_selection_and_the_search(ultrasonic):
    variables = pd.read_csv(ultrasonic.directory / "report/variables.csv")["variable"]
    assert {"velocity", "attenuation"} <= set(variables)
    page = (ultrasonic.directory / "report/report.html").read_text()
    for text in ("ReliefF weights", "on random features", "Hyperparameter search"):
        assert text in page


@pytest.mark.extended
def test_ultrasonic_model_predicts_without_the_reference_file(run_sdp, ultrasonic):
    directory = ultrasonic.directory
    (directory / "simulated-reference.txt").unlink()
    run_sdp("predict", ultrasonic.model_path, directory / "simulated-new-scans.csv")
    assert Path("predictions.csv").read_text() == (directory / "predictions.csv").read_text()


@pytest.mark.extended
def test_ultrasonic_model_requires_the_thickness_column(run_sdp_error, ultrasonic):
    table = pd.read_csv(ultrasonic.directory / "simulated-new-scans.csv")
    table.drop(columns="thickness").to_csv("new.csv", index=False)
    assert "'thickness' column" in run_sdp_error("predict", ultrasonic.model_path, "new.csv")


@pytest.mark.extended
def test_train_without_a_reference_notes_the_remaining_features(run_sdp, ultrasonic):
    output = run_sdp("train", ultrasonic.directory / "simulated-ultrasonic.csv", "--method", "bp")
    assert "the other 23 features" in output


@pytest.mark.extended
def test_impact_demo_scores_recordings_instead_of_impacts(impact):
    assert "180 impacts of 60 specimens" in impact.output
    results = pd.read_csv(impact.directory / "report/results.csv")
    assert (results["test_scans"] == 60).all()
    assert (results["accuracy"] > 0.9).all()
    assert "class tree" in (impact.directory / "report/report.html").read_text()


def test_impact_demo_predicts_each_new_recording(impact):
    predictions = pd.read_csv(impact.directory / "predictions.csv")
    assert predictions["prediction"].tolist() == sorted(simulate.KERNELS)
    assert (predictions["impacts"] == 3).all()
    assert pd.read_csv(impact.directory / "evaluation/results.csv")["accuracy"].tolist() == [1]


def test_each_impact_gives_the_class_and_the_time_of_each_impact(run_sdp, impact, recording):
    wavfile.write("belt.wav", 48000, recording)
    run_sdp("predict", impact.model_path, "belt.wav", "--each-impact")
    predictions = pd.read_csv("predictions.csv")
    assert predictions["prediction"].tolist() == KERNEL_CLASSES
    np.testing.assert_allclose(predictions["time"], [0.05, 0.15, 0.25], atol=1e-3)


def test_quiet_recording_is_invalid(run_sdp, impact, recording):
    wavfile.write("room.wav", 48000, recording / 200)
    assert "1 invalid" in run_sdp("predict", impact.model_path, "room.wav")
    row = Path("predictions.csv").read_text().splitlines()[1]
    assert row == "room.wav,,,invalid,,0,blank: the peak is below the training minimum"


def test_predict_rejects_another_sample_rate(run_sdp_error, impact, recording):
    wavfile.write("slow.wav", 44100, recording)
    assert "sample rate" in run_sdp_error("predict", impact.model_path, "slow.wav")


def test_predict_does_not_overwrite_a_recording_or_the_label_table(run_sdp_error, impact):
    shutil.copytree(impact.directory / "simulated-new-kernels", "new")
    assert "is an input" in run_sdp_error(
        "predict", impact.model_path, "new", "--out", "new/01.wav"
    )
    label_table = Path("new/labels.csv").rename("new/Labels.csv")
    assert "is an input" in run_sdp_error("predict", impact.model_path, "new", "--out", label_table)


@pytest.mark.extended
@pytest.mark.network
def test_coffee_demo_compares_every_method_and_predicts(tmp_path_factory):
    directory = run_demo("coffee", tmp_path_factory).directory
    accuracies = pd.read_csv(directory / "report/results.csv", index_col="method")["accuracy"]
    assert accuracies.count() == 7
    assert accuracies["sdp-paper"] > 0.6
    assert len(list(directory.glob("gallery/*.png"))) == 9
    predictions = pd.read_csv(directory / "predictions.csv")["prediction"]
    assert predictions.value_counts().tolist() == [2, 2, 2]
