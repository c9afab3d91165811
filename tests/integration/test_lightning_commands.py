"""The subcommands and the shipped configs of sdp-lightning."""

import re
import shutil
from contextlib import chdir
from dataclasses import fields, replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import torch
import yaml
from networks import SMALL_DENSENET, TINY_RUN, run_lightning, run_lightning_error
from simulated import simulate_mixtures, simulate_spectra, write_signals

from training import DenseNetModule, SpectraDataModule, load_model
from training.cli.lightning import main
from training.reports.tables import convert_to_table

pytestmark = pytest.mark.slow

LABELS = ("紫檀", "10", "20")
FIT = ["fit", "--config", "sdp-paper", "--data.path", "scans.csv", *SMALL_DENSENET]
BEST = ["--ckpt_path", "checkpoints/best.ckpt"]


def read_metrics(version):
    return pd.read_csv(f"lightning_logs/version_{version}/metrics.csv")


def read_predictions(path):
    return pd.read_csv(path, dtype={"prediction": str})


def compute_accuracy(signals):
    predictions = load_model("checkpoints/best.ckpt").predict(signals)["prediction"]
    return np.mean(predictions == signals.labels)


def forbid_pretrained_weights(monkeypatch):
    monkeypatch.setattr(
        "timm.models._builder.load_pretrained", lambda *_, **__: pytest.fail("Weights were loaded")
    )


@pytest.fixture(scope="module")
def first_epoch(tmp_path_factory):
    """Return the directory and the standard output of a fit of one epoch."""
    directory = tmp_path_factory.mktemp("fit")
    with chdir(directory):
        write_signals(simulate_spectra(LABELS), "scans.csv")
        return directory, run_lightning(*FIT, "--trainer.max_epochs", 1)


@pytest.fixture
def fit_output(first_epoch, monkeypatch):
    """Copy that fit to the working directory, and make any loading of ImageNet weights fail."""
    directory, output = first_epoch
    shutil.copytree(directory, ".", dirs_exist_ok=True)
    forbid_pretrained_weights(monkeypatch)
    return output


def test_fit_prints_each_checkpoint_path_once(fit_output):
    assert fit_output.count("checkpoints/last.ckpt") == 1
    assert fit_output.count("checkpoints/best.ckpt") == 1


def test_fit_resumes_after_the_last_epoch(monkeypatch):
    write_signals(simulate_spectra(LABELS), "scans.csv")
    run_lightning(*FIT, *TINY_RUN, "--trainer.max_epochs", 1)
    forbid_pretrained_weights(monkeypatch)
    run_lightning(*FIT, "--trainer.max_epochs", 2, "--ckpt_path", "checkpoints/last.ckpt")
    assert set(read_metrics(1)["epoch"]) == {1}
    assert torch.load("checkpoints/last.ckpt", weights_only=True)["epoch"] == 1


def test_validate_repeats_the_metrics_of_the_fit(fit_output):
    assert "val_accuracy" in run_lightning("validate", *BEST, "--data.path", "scans.csv")
    columns = ["val_loss", "val_accuracy"]
    np.testing.assert_allclose(read_metrics(1)[columns], read_metrics(0)[columns].dropna(), 1e-4)


def test_test_scores_the_held_out_fold(fit_output):
    assert "test_accuracy" in run_lightning("test", *BEST, "--data.path", "scans.csv")
    data = SpectraDataModule("scans.csv")
    signals = data.signals.take(data.get_split().test)
    metrics = read_metrics(1).iloc[0]
    assert metrics["test_scans"] == len(signals)
    assert metrics["test_accuracy"] == pytest.approx(compute_accuracy(signals))


def test_test_scores_all_of_a_new_table(fit_output):
    signals = simulate_spectra(["10"], specimens=1, seed=2)
    run_lightning("test", *BEST, "--data.path", write_signals(signals, "new.csv"))
    metrics = read_metrics(1).iloc[0]
    assert metrics["test_scans"] == 3
    assert metrics["test_accuracy"] == pytest.approx(compute_accuracy(signals))


def test_test_rejects_another_split(fit_output):
    message = run_lightning_error("test", *BEST, "--data.path", "scans.csv", "--data.fold", 1)
    assert "trained on another split" in message


def test_test_requires_a_checkpoint(table):
    assert "--ckpt_path" in run_lightning_error("test", "--data.path", table, *TINY_RUN)


def test_predict_matches_sdp_predict_without_the_training_data(fit_output, run_sdp):
    path = write_signals(replace(simulate_spectra(seed=1), labels=None), "new.csv")
    Path("scans.csv").unlink()
    run_lightning("predict", *BEST, "--data.path", path)
    run_sdp("predict", BEST[1], path, "--out", "expected.csv")
    predictions = read_predictions("predictions.csv")
    assert set(predictions["prediction"]) <= set(LABELS)
    pd.testing.assert_frame_equal(predictions, read_predictions("expected.csv"), atol=1e-4)


def test_exported_model_predicts_as_its_checkpoint(fit_output, run_sdp):
    path = write_signals(replace(simulate_spectra(seed=1), labels=None), "new.csv")
    run_sdp("export", BEST[1], "--out", "exported.sdp")
    run_sdp("predict", BEST[1], path, "--out", "expected.csv")
    run_sdp("predict", "exported.sdp", path, "--out", "actual.csv")
    assert Path("actual.csv").read_text("utf-8") == Path("expected.csv").read_text("utf-8")


def test_module_loads_from_the_checkpoint(fit_output):
    module = DenseNetModule.load_from_checkpoint(BEST[1], weights_only=True).cpu()
    assert module(torch.rand(2, 30)).shape == (2, 3)


def test_reading_options_apply_to_every_subcommand(run_sdp):
    table = convert_to_table(simulate_spectra(("紫檀", "黄檀"))).rename(columns={"label": "树种"})
    table.to_csv("gbk.csv", index=False, encoding="gbk")
    data = ["--data.path", "gbk.csv", "--data.encoding", "gbk", "--data.columns.label", "树种"]
    data += ["--data.range", "[1020,1220]"]
    run_lightning("fit", *data, *TINY_RUN, "--trainer.max_epochs", 1)
    model = load_model("checkpoints/best.ckpt")
    assert model.classes_.tolist() == ["紫檀", "黄檀"]
    assert model.input_spec.axis.tolist() == list(range(1020, 1221, 4))
    run_lightning("test", *BEST, *data)
    assert 0 < read_metrics(1)["test_scans"].item() < len(table) / 2
    run_lightning("predict", *BEST, *data)
    options = ["--encoding", "gbk", "--out", "expected.csv"]
    run_sdp("predict", BEST[1], "gbk.csv", *options)
    expected = read_predictions("expected.csv")
    pd.testing.assert_frame_equal(read_predictions("predictions.csv"), expected, atol=1e-4)


def test_regression_runs_through_every_subcommand(run_sdp):
    path = write_signals(simulate_mixtures(), "mixtures.csv")
    fit = ["fit", "--config", "sdp-densenet", "--data.path", path, *SMALL_DENSENET]
    run_lightning(*fit, "--model.stages", 1, "--trainer.max_epochs", 1)
    signals = simulate_mixtures(seed=1)
    data = ["--data.path", write_signals(signals, "new.csv")]
    run_lightning("test", *BEST, *data)
    run_lightning("predict", *BEST, *data)
    run_sdp("predict", BEST[1], "new.csv", "--out", "expected.csv")
    predictions = pd.read_csv("predictions.csv")
    pd.testing.assert_frame_equal(predictions, pd.read_csv("expected.csv"), atol=1e-3)

    errors = predictions["prediction"] - signals.targets
    metrics = read_metrics(1).iloc[0]
    assert metrics["test_rmse"] == pytest.approx(np.sqrt(np.mean(errors**2)), abs=1e-3)
    assert metrics["test_bias"] == pytest.approx(errors.mean(), abs=1e-3)
    assert metrics["test_r2"] > 0.8


def test_resnet_backbone_is_saved_and_loaded(table, run_sdp):
    options = [*SMALL_DENSENET, "--model.backbone", "resnet18", "--trainer.max_epochs", 1]
    run_lightning("fit", "--data.path", table, *options)
    module = DenseNetModule.load_from_checkpoint(BEST[1], weights_only=True)
    assert module.network.features.pretrained_cfg["architecture"] == "resnet18"
    assert module.network.classifier.weight.shape == (3, 512)
    run_lightning("predict", *BEST, "--data.path", table)
    run_sdp("export", BEST[1], "--out", "resnet.sdp")
    run_sdp("predict", "resnet.sdp", table, "--out", "expected.csv")
    expected = read_predictions("expected.csv")
    pd.testing.assert_frame_equal(read_predictions("predictions.csv"), expected, atol=1e-4)


@pytest.mark.extended
def test_sdp_densenet_config_starts_from_the_closed_form_head(run_sdp, table):
    fit = ["fit", "--config", "sdp-densenet", "--data.path", table, *SMALL_DENSENET]
    run_lightning(*fit, "--trainer.max_epochs", 2)
    assert read_metrics(0)["val_accuracy"].dropna().iloc[0] == 1
    run_sdp("predict", "checkpoints/best.ckpt", write_signals(simulate_spectra(seed=1), "new.csv"))
    assert (pd.read_csv("predictions.csv")["prediction"] == simulate_spectra().labels).all()


def test_paper_config_trains_on_fixed_copies(monkeypatch):
    augmented_counts = []
    compute_losses = DenseNetModule._compute_losses

    def record_count(module, batch, *arguments, **keywords):
        augmented_counts.append(len(batch.augmentation_parameters))
        return compute_losses(module, batch, *arguments, **keywords)

    monkeypatch.setattr(DenseNetModule, "_compute_losses", record_count)
    signals = simulate_spectra(specimens=4, scans=1, channels=400)
    spikes = np.resize([1, -1, 3, -3], len(signals))[:, None] * (signals.axis == 1000) / 2
    path = write_signals(replace(signals, values=signals.values + spikes), "scans.csv")
    fit = ["fit", "--config", "paper", "--data.path", path, *TINY_RUN]
    run_lightning(*fit, "--trainer.max_epochs", 1)
    # The last training batch, of two images, is dropped.
    assert sum(augmented_counts) == 15 * (6 + 3) - 2
    config = yaml.safe_load(Path("lightning_logs/version_0/config.yaml").read_text())
    assert config["data"]["steps"][1]["init_args"]["thresholds"] == [0.2, 0.1]
    assert config["trainer"]["callbacks"] is None


def test_help_describes_every_argument_of_the_module_and_the_data_module(monkeypatch, capsys):
    monkeypatch.setattr("sys.argv", ["sdp-lightning", "fit", "--help"])
    with pytest.raises(SystemExit, match=r"^0$"):
        main()
    entries = [
        " ".join(entry.split()) for entry in re.split(r"\n  (?=--)", capsys.readouterr().out)
    ]
    flags = [f"--model.{field.name}" for field in fields(DenseNetModule)]
    flags += [f"--data.{field.name}" for field in fields(SpectraDataModule)]
    flags.remove("--data.columns")
    for flag in [*flags, "--data.columns.label", "--name"]:
        # An entry is the flag, its metavariable, a sentence, and the type in parentheses.
        pattern = rf"{flag}\+? \S+ \S.*\. \((required, )?type: "
        assert any(re.search(pattern, entry) for entry in entries[1:]), flag
