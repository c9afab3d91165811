"""Fixtures and configuration for all tests."""

import os

import pytest
import yaml
from hypothesis import settings
from joblib import cpu_count
from simulated import TINY_NETWORK_PARAMETERS, simulate_spectra, write_signals

from training.cli.main import main

settings.register_profile("seeded", derandomize=True, max_examples=30, deadline=None, database=None)
settings.load_profile("seeded")


def pytest_xdist_setupnodes(specs):
    """Divide the cores among the thread pools of the xdist workers."""
    # numba, which a test oracle uses, would otherwise raise torch's OpenMP thread count too.
    for name in ("OMP_NUM_THREADS", "NUMBA_NUM_THREADS"):
        os.environ.setdefault(name, str(max(1, cpu_count() // len(specs))))
    os.environ.setdefault("OMP_WAIT_POLICY", "PASSIVE")


@pytest.fixture(autouse=True)
def _change_to_temporary_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def table(tmp_path):
    """Return the path of a table of 54 labelled spectra."""
    return write_signals(simulate_spectra(), tmp_path / "scans.csv")


@pytest.fixture
def tiny_recipe(tmp_path):
    """Return the path of a recipe like sdp-paper, whose network trains in a second."""
    recipe = {
        "steps": ["sdp.ClassOutliers", "sdp.ClusterFilter", "sdp.UnitScaler"],
        "classifier": {
            "class_path": "training.DenseNetClassifier",
            "init_args": TINY_NETWORK_PARAMETERS,
        },
    }
    path = tmp_path / "tiny.yaml"
    path.write_text(yaml.safe_dump(recipe))
    return path


@pytest.fixture
def run_sdp(capsys):
    """Return a function that runs a command and returns its standard output."""

    def run(*arguments):
        main([str(argument) for argument in arguments])
        return capsys.readouterr().out

    return run


@pytest.fixture
def run_sdp_error(run_sdp, capsys):
    """Return a function that asserts a command's exit status 2 and returns its standard error."""

    def run(*arguments):
        with pytest.raises(SystemExit) as exit_info:
            run_sdp(*arguments)
        assert exit_info.value.code == 2
        return capsys.readouterr().err

    return run
