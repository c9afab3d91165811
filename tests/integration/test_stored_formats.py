"""Models and checkpoints of earlier formats. See generate.py in tests/fixtures/format-*."""

import lzma
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from networks import run_lightning, run_lightning_error
from simulated import simulate_spectra, write_signals
from stored_names import list_storable_classes

import sdp
from baselines import ViewStack
from sdp.records import RECORD_CLASSES
from training import SpectraDataModule, load_model, save_model
from training.densenet.checkpoint_file import read_checkpoint
from training.serialization.codec import encode_value
from training.serialization.migrations import FORMAT_VERSION
from training.serialization.tree import map_objects

FIXTURE_DIRECTORY = Path(__file__).parents[1] / "fixtures"
AUTO_MODEL_PATH = FIXTURE_DIRECTORY / "format-1.sdp"
FORMATS = [f"format-{version}" for version in range(1, FORMAT_VERSION)]
STORED_FILES = [
    (format_name, path.stem)
    for format_name in FORMATS
    for path in sorted((FIXTURE_DIRECTORY / format_name).glob("*.xz"))
]


@pytest.fixture(scope="module")
def model_directory(tmp_path_factory):
    """Return a directory with a subdirectory of decompressed files for each format."""
    directory = tmp_path_factory.mktemp("models")
    for format_name, name in STORED_FILES:
        compressed = (FIXTURE_DIRECTORY / format_name / f"{name}.xz").read_bytes()
        (directory / format_name).mkdir(exist_ok=True)
        (directory / format_name / name).write_bytes(lzma.decompress(compressed))
    return directory


@pytest.mark.parametrize(("format_name", "name"), STORED_FILES)
def test_stored_model_predicts_as_when_it_was_written(format_name, model_directory, name):
    directory = FIXTURE_DIRECTORY / format_name
    signals = sdp.read(directory / f"{name.split('-')[0]}.csv", truth=False)
    expected = pd.read_csv(directory / f"{name}.csv")
    # Saving and loading both check that every object has exactly the current attributes.
    save_model(load_model(model_directory / format_name / name), "migrated.sdp")
    load_model("migrated.sdp").predict(signals).to_csv("actual.csv", index=False)
    actual = pd.read_csv("actual.csv")[expected.columns]
    pd.testing.assert_frame_equal(actual, expected, rtol=1e-3)


def test_stored_auto_model_predicts_as_when_it_was_written():
    expected = pd.read_csv(AUTO_MODEL_PATH.with_suffix(".csv"))
    actual = load_model(AUTO_MODEL_PATH).predict(simulate_spectra(specimens=1, channels=24, seed=1))
    actual = actual.reset_index(drop=True)[expected.columns]
    pd.testing.assert_frame_equal(actual, expected, check_dtype=False, rtol=1e-4)


def test_inspect_describes_a_stored_model(run_sdp):
    output = run_sdp("inspect", AUTO_MODEL_PATH)
    assert "3 classes: ash, elm, oak" in output
    assert load_model(AUTO_MODEL_PATH).provenance.fingerprint in output


def test_fixtures_hold_every_released_estimator(model_directory):
    class_names = set()
    for path in [*model_directory.glob("*/*.sdp"), AUTO_MODEL_PATH]:
        tree = encode_value(load_model(path))
        map_objects(tree, lambda stored: class_names.add(stored.class_name))
    estimator_names = list_storable_classes().keys() - RECORD_CLASSES.keys()
    assert estimator_names <= class_names


@pytest.mark.parametrize("format_name", ["format-1", "format-2"])
def test_migrated_model_rejects_failed_and_rescaled_scans(model_directory, format_name):
    new = simulate_spectra(channels=40, specimens=1, scans=1, seed=1)
    table = load_model(model_directory / format_name / "classes-lda.sdp").predict(
        replace(new, values=new.values * [[0], [1.5], [1]])
    )
    assert table["verdict"].tolist() == ["invalid", "unknown", "identified"]


@pytest.mark.parametrize("format_name", ["format-1", "format-2"])
def test_checkpoint_is_tested_on_the_split_that_trained_it(model_directory, format_name):
    data = write_signals(replace(simulate_spectra(channels=40), specimens=None), "train.csv")
    checkpoint = model_directory / format_name / "classes-sdp-densenet.ckpt"
    run_lightning("test", "--ckpt_path", checkpoint, "--data.path", data)
    assert pd.read_csv("lightning_logs/version_0/metrics.csv")["test_accuracy"][0] > 0.9


def make_resume_options(model_directory):
    data = write_signals(simulate_spectra(channels=40), "train.csv")
    checkpoint = model_directory / "format-3" / "classes-sdp-finetune.ckpt"
    options = ["--config", "sdp-finetune", "--data.path", data, "--data.min_epoch_steps", 2]
    return [*options, "--ckpt_path", checkpoint, "--trainer.max_epochs", 3]


def test_checkpoint_resumes_with_its_own_steps_if_they_now_fit_differently(model_directory):
    steps = "[{class_path: baselines.ViewStack, init_args: {residual: 0.4}}]"
    run_lightning("fit", *make_resume_options(model_directory), "--data.steps", steps)
    assert read_checkpoint(Path("checkpoints/last.ckpt"))["global_step"] > 2

    data = SpectraDataModule("train.csv", steps=[ViewStack(residual=0.4)])
    data.setup("fit")
    checkpoint = model_directory / "format-3" / "classes-sdp-finetune.ckpt"
    data.load_state_dict(read_checkpoint(checkpoint)["SpectraDataModule"])
    expected = load_model(checkpoint).chain.prepare(data.signals.values[data.get_split(0).train])
    np.testing.assert_allclose(data.training_dataset.rows.values, expected, atol=1e-6)


def test_checkpoint_does_not_resume_with_other_step_parameters(model_directory):
    message = run_lightning_error("fit", *make_resume_options(model_directory))
    assert "other preprocessing steps" in message
