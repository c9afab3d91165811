"""Interrupted runs, failing methods and file system errors."""

import errno
import signal
import subprocess
import sys
from dataclasses import dataclass, field, replace
from pathlib import Path

import pandas as pd
import pytest
from simulated import TINY_NETWORK_PARAMETERS, simulate_spectra

from sdp import Chain, read
from training import DenseNetModule, compare, train
from training.comparison import scheduling
from training.comparison.metrics import collect_predictions

SELF_KILLING_SCRIPT = """
import os, signal, sys
from itertools import count
from multiprocessing import active_children
from pathlib import Path

import sdp, training
from training.cache import FitCache

save, save_counter = FitCache.save, count(1)

def save_and_kill_process(*arguments):
    save(*arguments)
    if next(save_counter) == 3:
        Path("workers").write_text(" ".join(str(child.pid) for child in active_children()))
        os.kill(os.getpid(), signal.SIGKILL)

if __name__ == "__main__":
    FitCache.save = save_and_kill_process
    training.compare(sdp.read(sys.argv[1]), ["lda", "pls"], jobs=2, resume="cache")
"""


@dataclass
class JobLog:
    """The keys of the jobs that ran. The job at ``interrupt_index`` raises KeyboardInterrupt."""

    keys: list[tuple[str, int]] = field(default_factory=list)
    interrupt_index: int | None = None


@pytest.fixture
def job_log(monkeypatch):
    log, run_job = JobLog(), scheduling.run_job

    def log_and_run_job(job):
        if len(log.keys) == log.interrupt_index:
            raise KeyboardInterrupt
        log.keys.append(job.key)
        return run_job(job)

    monkeypatch.setattr(scheduling, "run_job", log_and_run_job)
    return log


def raise_interrupt(*args, **kwargs):
    raise KeyboardInterrupt


def fail_on_fit(*args, **kwargs):
    pytest.fail("fit was called")


def read_report_files():
    paths = [*Path("sdp-report").glob("[a-z]*.*"), *Path("sdp-report").glob("figures/*")]
    return {path: path.read_bytes() for path in paths}


@pytest.mark.slow
def test_interrupted_comparison_resumes(run_sdp, table, job_log):
    command = ["compare", table, "--methods", "lda,pls", "--folds", 2, "--jobs", 1]
    job_log.interrupt_index = 3
    with pytest.raises(SystemExit, match="130"):
        run_sdp(*command)
    job_log.interrupt_index = None
    run_sdp(*command)
    assert len(job_log.keys) == len(set(job_log.keys)) == 4
    assert not list(Path("sdp-report").glob(".*"))
    run_sdp(*command, "--out", "uninterrupted")
    expected = Path("uninterrupted/predictions.csv").read_text()
    assert Path("sdp-report/predictions.csv").read_text() == expected


@pytest.mark.extended
@pytest.mark.skipif(sys.platform == "win32", reason="needs SIGKILL")
def test_killed_comparison_leaves_no_workers_and_resumes(table, job_log):
    Path("run.py").write_text(SELF_KILLING_SCRIPT)
    # The workers inherit the pipes, so this returns only after they have exited too.
    killed = subprocess.run(
        [sys.executable, "run.py", table.name], capture_output=True, timeout=120
    )
    assert killed.returncode == -signal.SIGKILL
    assert len(Path("workers").read_text().split()) == 2
    resumed = compare(read(table), ["lda", "pls"], jobs=1, resume="cache")
    assert len(job_log.keys) == 10 - 3
    expected = compare(read(table), ["lda", "pls"], jobs=1)
    pd.testing.assert_frame_equal(collect_predictions(resumed), collect_predictions(expected))


@pytest.mark.slow
def test_training_interrupted_during_calibration_reuses_the_fit(monkeypatch):
    monkeypatch.setattr("training.cache._MIN_SECONDS", 0)
    with monkeypatch.context() as patch:
        patch.setattr("training.fit.fit_calibrator", raise_interrupt)
        with pytest.raises(KeyboardInterrupt):
            train(simulate_spectra(), "linear-svm", resume="cache")
    expected = train(simulate_spectra(), "linear-svm").predict(simulate_spectra(seed=1))
    monkeypatch.setattr("baselines.svm.linear.LinearSVM._fit", fail_on_fit)
    assert (
        train(simulate_spectra(), "linear-svm", resume="cache")
        .predict(simulate_spectra(seed=1))
        .equals(expected)
    )


@pytest.mark.slow
def test_cache_is_reused_only_for_the_same_data_and_parameters(job_log):
    signals = simulate_spectra()
    runs = [
        (signals, {}),
        (signals, {}),
        (signals, {"shrinkage": 0.5}),
        (signals, {"seed": 1}),
        (replace(signals, values=signals.values + 1e-9), {}),
    ]
    job_counts = []
    for data, parameters in runs:
        compare(data, ["lda"], folds=2, jobs=1, resume="cache", **parameters)
        job_counts.append(len(job_log.keys))
    assert job_counts == [2, 2, 4, 6, 8]


@pytest.mark.slow
@pytest.mark.parametrize("max_steps", [None, 1000])
def test_interrupted_fine_tuning_resumes_after_its_last_epoch(monkeypatch, max_steps):
    started_epochs, failing_epochs = [], {1}

    def record_epoch(module):
        if module.current_epoch in failing_epochs:
            failing_epochs.clear()
            raise MemoryError
        started_epochs.append(module.current_epoch)

    monkeypatch.setattr(DenseNetModule, "on_train_epoch_start", record_epoch)
    parameters = TINY_NETWORK_PARAMETERS | {"epochs": 2, "max_steps": max_steps, "resume": "cache"}
    with pytest.raises(MemoryError):
        train(simulate_spectra(), "sdp-paper", **parameters)
    model = train(simulate_spectra(), "sdp-paper", **parameters)
    assert started_epochs == [0, 1]
    assert len(model.chain.steps_[-1].history_["val_loss"]) == 2


def test_compare_reports_a_failing_method_and_runs_the_others(run_sdp, table):
    Path("broken.yaml").write_text(
        "classifier: {class_path: baselines.ShrinkageLDA, init_args: {shrinkage: 7}}"
    )
    assert "broken failed" in run_sdp("compare", table, "--methods", "broken.yaml,lda")
    results = pd.read_csv("sdp-report/results.csv").set_index("method")
    assert results.loc["lda", "accuracy"] == 1
    assert "'shrinkage' parameter of ShrinkageLDA" in results.loc["broken", "error"]
    assert "Got 7" in results.loc["broken", "error"]


@pytest.mark.slow
def test_full_disk_leaves_the_previous_report_unchanged(run_sdp, run_sdp_error, table, monkeypatch):
    run_sdp("compare", table, "--methods", "lda")
    expected = read_report_files()

    def raise_disk_full(*args, **kwargs):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(Path, "write_bytes", raise_disk_full)
    message = run_sdp_error("compare", table, "--methods", "pls")
    assert "No space left on device: 'sdp-report" in message
    assert read_report_files() == expected


@pytest.mark.parametrize(("command", "option"), [("compare", "--methods"), ("train", "--method")])
def test_unwritable_output_directory_fails_before_any_fit(
    run_sdp_error, table, monkeypatch, command, option
):
    # Unlike a missing permission, a file at the directory's path also blocks root.
    Path("blocked").touch()
    monkeypatch.setattr(Chain, "fit", fail_on_fit)
    assert "blocked" in run_sdp_error(command, table, option, "lda", "--out", "blocked/out")
