"""Error messages for invalid data, recipes and options."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import yaml
from simulated import simulate_mixtures, simulate_spectra, write_signals

from sdp import InputError, read
from training import compare, train

INVALID_DATA = {
    "only one class, 'ash'": simulate_spectra(labels=["ash"]),
    "needs 2, but class 'ash' has 1": simulate_spectra().take(slice(15, None)),
    "a lag of 10 needs at least 11": simulate_spectra(channels=20),
    "no 'label' or 'target' column": replace(simulate_spectra(), labels=None),
    "does not support regression": simulate_mixtures(),
}
INVALID_RECIPES = {
    "'steps' must be a list": {"steps": None, "classifier": "baselines.ShrinkageLDA"},
    "has an entry 'estimator'": {"estimator": "baselines.ShrinkageLDA"},
    "PLSRegressor must be a classifier": {"classifier": "baselines.PLSRegressor"},
    "LinearSVM must be a transformer": {
        "steps": ["baselines.LinearSVM"],
        "classifier": "baselines.LinearSVM",
    },
    "'shrinkage' parameter of ShrinkageLDA must be": {
        "classifier": {"class_path": "baselines.ShrinkageLDA", "init_args": {"shrinkage": 2}}
    },
}


@pytest.fixture
def forbid_training(monkeypatch):
    monkeypatch.setattr("training.comparison.trials.clone", lambda *_: pytest.fail("A job started"))


@pytest.mark.parametrize("message", INVALID_DATA)
def test_compare_rejects_invalid_data_before_training(run_sdp_error, forbid_training, message):
    data = write_signals(INVALID_DATA[message], "scans.csv")
    assert message in run_sdp_error("compare", data, "--methods", "lda,sdp-paper", "--out", "out")
    assert not list(Path().glob("out/*"))


def test_compare_rejects_missing_weights_before_training(run_sdp_error, forbid_training, table):
    message = run_sdp_error("compare", table, "--methods", "lda,sdp-paper", "--weights", "absent")
    assert "model.safetensors" in message


@pytest.mark.parametrize("message", INVALID_RECIPES)
def test_compare_rejects_an_invalid_recipe(run_sdp_error, table, message):
    Path("mine.yaml").write_text(yaml.safe_dump(INVALID_RECIPES[message]))
    assert message in run_sdp_error("compare", table, "--methods", "mine.yaml")


def test_train_rejects_an_unknown_method(run_sdp_error, table):
    assert "Choose from" in run_sdp_error("train", table, "--method", "lad")


def test_train_rejects_an_unknown_parameter_in_a_recipe(run_sdp_error, table):
    step = {"class_path": "baselines.ShrinkageLDA", "init_args": {"shrink": 1}}
    Path("mine.yaml").write_text(yaml.safe_dump({"classifier": step}))
    assert "shrink" in run_sdp_error("train", table, "--method", "mine.yaml")


def test_commands_do_not_overwrite_an_input(run_sdp, run_sdp_error, table):
    expected = table.read_bytes()
    run_sdp("train", table, "--method", "lda", "--out", "model")
    assert "is an input" in run_sdp_error("train", table, "--method", "lda", "--out", table)
    assert "is an input" in run_sdp_error("predict", "model", table, "--out", "model")
    data = table.rename("predictions.csv")
    assert "is an input" in run_sdp_error("compare", data, "--methods", "lda", "--out", ".")
    assert data.read_bytes() == expected


@pytest.mark.parametrize(
    ("changes", "call", "arguments", "parameters", "flags"),
    [
        pytest.param(
            {},
            lambda signals: train(signals, "lda", level=0.3),
            ["train", "--method", "lda", "--level", 0.3],
            ["`level`"],
            ["--level"],
            id="level",
        ),
        pytest.param(
            {"specimens": None},
            lambda signals: compare(signals, ["lda"], split="column"),
            ["compare", "--methods", "lda", "--split", "column"],
            ["`split='kfold'`"],
            ["--split kfold"],
            id="split",
        ),
        pytest.param(
            {"specimens": None, "samples": np.arange(18)},
            lambda signals: compare(signals, ["lda"], by_scan=True),
            ["compare", "--methods", "lda", "--by-scan"],
            ["`columns.group`", "`by_scan`"],
            ["--group-column", "--by-scan"],
            id="by_scan",
        ),
    ],
)
def test_python_errors_name_parameters_and_commands_name_flags(
    run_sdp_error, changes, call, arguments, parameters, flags
):
    data = write_signals(replace(simulate_spectra(scans=1), **changes), "scans.csv")
    with pytest.raises(InputError) as error_info:
        call(read(data))
    python_message, command_message = str(error_info.value), run_sdp_error(*arguments, data)
    assert all(parameter in python_message for parameter in parameters), python_message
    assert "--" not in python_message
    assert all(flag in command_message for flag in flags), command_message
    assert "`" not in command_message
