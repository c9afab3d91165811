"""The files of named and unnamed runs of sdp-lightning, and their TensorBoard events."""

import io
import os
import shutil
import subprocess
import sys
from contextlib import chdir
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
import torch
import yaml
from networks import TINY_RUN, read_events, run_lightning, run_lightning_error
from PIL import Image
from simulated import simulate_spectra, write_signals

from training import SpectraDataModule, compare, load_model
from training.cli import lightning_metrics, lightning_tensorboard
from training.comparison.metrics import compute_results

pytestmark = pytest.mark.slow

FIT = ["fit", "--data.path", "scans.csv", *TINY_RUN, "--trainer.max_epochs", 2]
FIT += ["--model.mixup", 0.4, "--model.noise", 0.3]
RUN_DIRECTORY = Path("lightning_logs/first")
RUN_FILES = {"config.yaml", "hparams.yaml", "metrics.csv", "best.ckpt", "last.ckpt"}


def list_files(directory):
    return {path.name for path in Path(directory).iterdir() if "tfevents" not in path.name}


def read_config(path):
    return yaml.safe_load(Path(path).read_text("utf-8"))


def read_metrics(directory=RUN_DIRECTORY):
    return pd.read_csv(Path(directory, "metrics.csv"))


def read_weights(path):
    return torch.load(path, weights_only=True)["state_dict"]


@pytest.fixture(scope="module")
def named_run_source(tmp_path_factory):
    directory = tmp_path_factory.mktemp("run")
    with chdir(directory):
        write_signals(simulate_spectra(), "scans.csv")
        run_lightning(*FIT, "--name", "first")
    return directory


@pytest.fixture
def named_run(named_run_source):
    """Copy the run named first to the working directory."""
    shutil.copytree(named_run_source, ".", dirs_exist_ok=True)


def test_named_run_keeps_its_files_in_one_directory(named_run):
    assert list_files(".") == {"scans.csv", "lightning_logs"}
    assert list_files("lightning_logs") == {"first"}
    assert list_files(RUN_DIRECTORY) == RUN_FILES


def test_tensorboard_has_losses_learning_rates_and_images(named_run):
    events = read_events(RUN_DIRECTORY)
    metrics = read_metrics()
    for name in ("train_loss", "val_loss", "val_accuracy"):
        values = [event.value for event in events.Scalars(name)]
        np.testing.assert_allclose(values, metrics[name].dropna(), rtol=1e-6)
    rates = [event.value for event in events.Scalars("learning_rate")]
    assert len(rates) == metrics["step"].max() + 1
    assert rates[0] == pytest.approx(0.01)
    assert (np.diff(rates) < 0).all()
    first, second = (
        np.array(Image.open(io.BytesIO(event.encoded_image_string)))
        for event in events.Images("augmented_patterns")
    )
    assert first.shape == (32, 8 * 32, 3)
    assert first.min() < first.max() == 255
    assert (first != second).any()
    assert events.Images("val_confusion_matrix")[-1].step == len(rates)


def test_tensorboard_does_not_change_the_weights(named_run):
    run_lightning(*FIT, "--name", "second", "--trainer.logger", "false")
    assert list_files("lightning_logs/second") == {"config.yaml", "best.ckpt", "last.ckpt"}
    actual = read_weights("lightning_logs/second/last.ckpt")
    torch.testing.assert_close(actual, read_weights(RUN_DIRECTORY / "last.ckpt"), atol=0, rtol=0)


def test_saved_config_repeats_the_run_under_another_name(named_run):
    run_lightning("fit", "--config", RUN_DIRECTORY / "config.yaml", "--name", "second")
    assert list_files("lightning_logs/second") == RUN_FILES
    pd.testing.assert_frame_equal(read_metrics("lightning_logs/second"), read_metrics())


def test_resumed_run_appends_to_its_metrics():
    write_signals(simulate_spectra(), "scans.csv")
    run_lightning(*FIT, "--name", "first")
    resume = ["--ckpt_path", RUN_DIRECTORY / "last.ckpt", "--trainer.max_epochs", 3]
    run_lightning(*FIT, "--name", "first", *resume)
    assert read_metrics().dropna(subset="val_loss")["epoch"].tolist() == [0, 1, 2]
    assert list_files(RUN_DIRECTORY) == RUN_FILES
    config = read_config(RUN_DIRECTORY / "config.yaml")
    assert (config["trainer"]["max_epochs"], config["ckpt_path"]) == (3, None)


def test_fit_rejects_the_name_of_an_earlier_run(named_run):
    config = (RUN_DIRECTORY / "config.yaml").read_text()
    message = run_lightning_error(*FIT, "--name", "first", "--model.lag", 3)
    assert f"--ckpt_path {RUN_DIRECTORY / 'last.ckpt'}" in message
    assert (RUN_DIRECTORY / "config.yaml").read_text() == config


@pytest.mark.parametrize(
    ("subcommand", "name", "message"),
    [("fit", "a/b", "--name must"), ("fit", "..", "--name must"), ("test", "b", "does not exist")],
)
def test_invalid_name_is_rejected(table, subcommand, name, message):
    assert message in run_lightning_error(subcommand, "--data.path", table, "--name", name)


def test_test_logs_and_prints_the_metrics_of_compare(named_run, monkeypatch):
    matrices = []
    log_confusion_matrix = lightning_tensorboard.log_confusion_matrix

    def record_matrix(trainer, tag, counts, classes):
        matrices.append(counts)
        log_confusion_matrix(trainer, tag, counts, classes)

    monkeypatch.setattr(lightning_metrics, "log_confusion_matrix", record_matrix)
    fit_metrics = read_metrics()
    config = (RUN_DIRECTORY / "config.yaml").read_text()
    output = run_lightning("test", "--name", "first", "--data.path", "scans.csv")
    metrics = read_metrics()
    pd.testing.assert_frame_equal(metrics[fit_metrics.columns][:-1], fit_metrics)
    assert (RUN_DIRECTORY / "config.yaml").read_text() == config

    data = SpectraDataModule("scans.csv")
    signals = data.signals.take(data.get_split().test)
    predictions = load_model(RUN_DIRECTORY / "best.ckpt").predict(signals)["prediction"]
    counts = pd.crosstab(signals.labels, predictions.to_numpy())
    counts = counts.reindex(columns=signals.classes, fill_value=0).to_numpy()
    np.testing.assert_array_equal(matrices, [counts])
    result = metrics.iloc[-1]
    assert result["test_accuracy"] == pytest.approx(counts.trace() / counts.sum())
    recalls = counts.diagonal() / counts.sum(axis=1)
    assert result["test_balanced_accuracy"] == pytest.approx(recalls.mean())

    columns = compute_results(compare(data, ["lda"], folds=2)).filter(like="accuracy").columns
    events = read_events(RUN_DIRECTORY)
    for name in "test_" + columns.drop(["train_accuracy", "validation_accuracy"]):
        assert name in output
        assert events.Scalars(name)[0].value == pytest.approx(result[name])
    assert len(events.Images("test_confusion_matrix")) == 1


def test_test_metrics_equal_those_of_compare_with_the_checkpoint(named_run):
    run_lightning("test", "--config", RUN_DIRECTORY / "config.yaml")
    actual = read_metrics().iloc[-1]
    comparison = compare(SpectraDataModule("scans.csv"), [RUN_DIRECTORY / "best.ckpt"])
    expected = compute_results(comparison).iloc[0]
    for name in ("accuracy", "accuracy_low", "balanced_accuracy_high", "specimen_accuracy"):
        assert actual[f"test_{name}"] == pytest.approx(expected[name])
    assert actual["test_scans"] == expected["test_scans"]


def test_unnamed_runs_keep_a_config_beside_each_best_checkpoint(table):
    for lag in (3, 4):
        run_lightning(*FIT, "--model.lag", lag)
    for version, (suffix, lag) in enumerate([("", 3), ("-v1", 4)]):
        directory = Path(f"lightning_logs/version_{version}")
        assert list_files(directory) == {"config.yaml", "hparams.yaml", "metrics.csv"}
        assert len(read_events(directory).Scalars("val_loss")) == 2
        config = read_config(f"checkpoints/config{suffix}.yaml")
        assert config == read_config(directory / "config.yaml")
        checkpoint = torch.load(f"checkpoints/best{suffix}.ckpt", weights_only=True)
        assert config["model"]["lag"] == checkpoint["hyper_parameters"]["lag"] == lag
    assert len(list_files("checkpoints")) == 6


def test_save_dir_and_dirpath_relocate_a_named_run(table):
    paths = ["--trainer.logger.save_dir", "scratch", "--checkpoint.dirpath", "weights"]
    run_lightning(*FIT, "--name", "first", *paths)
    assert list_files("scratch" / RUN_DIRECTORY) == RUN_FILES - {"best.ckpt", "last.ckpt"}
    assert list_files("weights") == {"config.yaml", "best.ckpt", "last.ckpt"}


@pytest.mark.extended
def test_named_run_under_ddp_has_one_set_of_files_and_exact_metrics():
    # Five scans are validated and five tested, which two ranks cannot divide evenly.
    write_signals(simulate_spectra(tuple("abcde"), specimens=5, scans=1), "scans.csv")
    Path("run.py").write_text("from training.cli.lightning import main\nmain()")
    test = ["test", "--config", RUN_DIRECTORY / "config.yaml"]
    for arguments in ([*FIT, "--name", "first", "--trainer.accelerator", "cpu"], test):
        process = subprocess.run(
            [sys.executable, "run.py", *map(str, arguments), "--trainer.devices", "2"],
            env=os.environ | {"OMP_NUM_THREADS": "1", "MASTER_ADDR": "127.0.0.1"},
            capture_output=True,
            text=True,
            timeout=400,
        )
        assert process.returncode == 0, process.stderr
    assert list_files("lightning_logs") == {"first"}
    assert list_files(RUN_DIRECTORY) == RUN_FILES
    assert len(list(RUN_DIRECTORY.glob("*tfevents*"))) == 2
    assert read_events(RUN_DIRECTORY).Images("val_confusion_matrix")

    run_lightning(*test, "--trainer.devices", 1)
    actual, expected = read_metrics().filter(like="test_").dropna().to_numpy()
    np.testing.assert_allclose(actual, expected, rtol=1e-4)


def test_metrics_of_ranks_are_gathered_in_dataset_order():
    rank_outputs = torch.tensor([[[0], [2], [4]], [[1], [3], [0]]])
    strategy = SimpleNamespace(all_gather=lambda outputs: rank_outputs)
    trainer = SimpleNamespace(world_size=2, strategy=strategy)
    outputs = lightning_metrics.gather_rows(trainer, rank_outputs[0], row_count=5)
    assert outputs[:, 0].tolist() == [0, 1, 2, 3, 4]
