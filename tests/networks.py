"""Helpers for the tests of the networks and of ``sdp-lightning``."""

import io
import sys
from contextlib import redirect_stderr, redirect_stdout
from unittest.mock import patch

import numpy as np
import pytest
from lightning import Trainer
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

from training.cli.lightning import main

SMALL_DENSENET = ["--model.image_size", 32, "--model.weights", "random", "--data.batch_size", 8]
# This timm model has a twentieth of DenseNet121's weights, for tests that suit any backbone.
TINY_BACKBONE = "test_resnet"
TINY_RUN = [*SMALL_DENSENET, "--model.backbone", TINY_BACKBONE]


def simulate_shapes(count, seed):
    """Return values in [0, 1] and class ids: ramps, which draw lines, and noise."""
    rng = np.random.default_rng(seed)
    y = np.arange(count) % 2
    ramps = np.linspace(0, 1, 60) ** rng.uniform(0.7, 1.4, (count, 1))
    return np.where(y[:, None] == 0, ramps, rng.random((count, 60))), y


def create_trainer(**settings):
    """Return a CPU trainer that writes and prints nothing."""
    return Trainer(
        accelerator="cpu",
        logger=False,
        enable_checkpointing=False,
        enable_progress_bar=False,
        enable_model_summary=False,
        **settings,
    )


def run_lightning(*arguments):
    """Run ``sdp-lightning`` in this process, and return its standard output."""
    command = ["sdp-lightning", *map(str, arguments)]
    with patch.object(sys, "argv", command), redirect_stdout(io.StringIO()) as output:
        main()
    return output.getvalue()


def run_lightning_error(*arguments):
    """Assert that ``sdp-lightning`` exits with status 2, and return its standard error."""
    with redirect_stderr(io.StringIO()) as output, pytest.raises(SystemExit, match=r"^2$"):
        run_lightning(*arguments)
    return output.getvalue()


def read_events(directory):
    """Return all TensorBoard events in ``directory``."""
    return EventAccumulator(str(directory), size_guidance={"images": 0}).Reload()
