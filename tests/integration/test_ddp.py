"""sdp-lightning with distributed data parallelism on two CPU processes."""

import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import torch
from simulated import simulate_spectra, write_signals

pytestmark = pytest.mark.extended

CALLBACK_MODULE = """
import torch
from lightning import Callback

class RecordAugmentation(Callback):
    def on_train_start(self, trainer, module):
        augment_batch = module.augment_batch

        def save_parameters(batch):
            batch, targets = augment_batch(batch)
            torch.save(batch.augmentation_parameters, f"augmentation-{trainer.global_rank}.pt")
            return batch, targets

        module.augment_batch = save_parameters
"""


def run_lightning(directory, *arguments, device_count):
    """Run sdp-lightning in ``directory``, and return its standard output."""
    command = [sys.executable, "run.py", *arguments, "--data.path", "scans.csv"]
    command += ["--trainer.accelerator", "cpu", "--trainer.devices", str(device_count)]
    command += ["--trainer.precision", "32-true"]
    environment = os.environ | {"OMP_NUM_THREADS": "1", "MASTER_ADDR": "127.0.0.1"}
    process = subprocess.run(
        command, cwd=directory, env=environment, capture_output=True, text=True, timeout=300
    )
    assert process.returncode == 0, process.stderr
    return process.stdout


@pytest.fixture(scope="module")
def directory(tmp_path_factory):
    """Return a directory with the files of one epoch on two ranks, and its output in fit.txt."""
    directory = tmp_path_factory.mktemp("ddp")
    Path(directory, "recorder.py").write_text(CALLBACK_MODULE)
    Path(directory, "run.py").write_text("from training.cli.lightning import main\nmain()")
    # Five scans are validated and five tested, which two ranks cannot divide evenly.
    write_signals(simulate_spectra(tuple("abcde"), specimens=5, scans=1), directory / "scans.csv")
    options = ["--model.image_size", "32", "--model.weights", "random", "--trainer.max_epochs", "1"]
    options += ["--model.backbone", "test_resnet"]
    options += ["--trainer.callbacks", "recorder.RecordAugmentation"]
    Path(directory, "fit.txt").write_text(run_lightning(directory, "fit", *options, device_count=2))
    return directory


def test_only_one_rank_writes_and_reports_checkpoints(directory):
    assert Path(directory, "fit.txt").read_text().count("Best checkpoint") == 1
    names = sorted(path.name for path in Path(directory, "checkpoints").iterdir())
    assert names == ["best.ckpt", "config.yaml", "last.ckpt"]


def test_ranks_draw_different_augmentations(directory):
    first, second = (torch.load(directory / f"augmentation-{rank}.pt") for rank in (0, 1))
    assert not torch.equal(first, second)


def test_metrics_on_two_ranks_equal_those_on_one(directory):
    for device_count in (2, 1):
        run_lightning(
            directory, "test", "--ckpt_path", "checkpoints/best.ckpt", device_count=device_count
        )
    actual, expected = (
        pd.read_csv(directory / f"lightning_logs/version_{version}/metrics.csv")
        for version in (1, 2)
    )
    columns = ["test_loss", "test_accuracy"]
    np.testing.assert_allclose(actual[columns], expected[columns], rtol=1e-4)
