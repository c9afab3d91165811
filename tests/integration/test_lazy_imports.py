"""Commands import only the libraries that they need."""

import subprocess
import sys

import pytest


def list_imported_modules(code):
    """Run ``code`` in a new interpreter, and return the names of the loaded modules."""
    script = f"{code}\nimport sys; print(*sys.modules)"
    output = subprocess.check_output([sys.executable, "-c", script], text=True)
    return output.splitlines()[-1].split()


def list_command_imports(commands):
    return list_imported_modules(
        f"from training.cli.main import main\nfor command in {commands}: main(command)"
    )


def test_importing_the_packages_does_not_import_numpy():
    assert "numpy" not in list_imported_modules(
        "import sdp, baselines, training, training.cli.main"
    )


@pytest.mark.slow
@pytest.mark.extended
def test_raised_gc_threshold_causes_no_library_output_at_exit():
    script = "from training.runtime import raise_gc_threshold; raise_gc_threshold(); import timm"
    assert not subprocess.check_output([sys.executable, "-c", script], stderr=subprocess.STDOUT)


@pytest.mark.slow
def test_auto_and_baselines_run_without_torch(table):
    modules = list_command_imports(
        [
            ["train", table.name, "--out", "m"],
            ["predict", "m", table.name],
            ["inspect", table.name],
            ["inspect", "m"],
            ["convert", table.name],
            ["compare", table.name, "--methods", "lda"],
        ]
    )
    assert "sklearn" in modules
    assert "torch" not in modules


@pytest.mark.extended
@pytest.mark.network
def test_frozen_network_runs_without_lightning(table):
    train = ["train", table.name, "--method", "sdp-densenet", "--epochs", "0", "--out", "m"]
    modules = list_command_imports([train, ["predict", "m", table.name]])
    assert "timm" in modules
    assert "lightning" not in modules
