"""Real signals during fine-tuning, and the checkpoints of a SLURM requeue."""

import os
import signal
import sys
from pathlib import Path

import numpy as np
import pytest
from simulated import TINY_NETWORK_PARAMETERS

from training import DenseNetClassifier, DenseNetModule, PatternClassifier
from training.cli.lightning import main as lightning_main

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals")

X = np.random.default_rng(0).random((8, 144))
Y = np.arange(8) % 2
SIGNAL_STATUSES = [(signal.SIGTERM, 143), (signal.SIGINT, 130)]
SMALL_NETWORK = ["--model.image_size", "32", "--model.weights", "random", "--model.stages", "1"]


@pytest.fixture(autouse=True)
def handlers():
    """Install the caller's handlers. They also keep a stray SIGTERM from ending the test run."""
    installed = {signal.SIGINT: signal.default_int_handler, signal.SIGTERM: lambda *_: None}
    original = {number: signal.signal(number, handler) for number, handler in installed.items()}
    yield installed
    for number, handler in original.items():
        signal.signal(number, handler)


@pytest.fixture
def send_signal(monkeypatch):
    """Have a hook of the module send a signal to this process."""

    def install(number, hook="on_after_backward"):
        monkeypatch.setattr(DenseNetModule, hook, lambda *_, **__: signal.raise_signal(number))

    return install


@pytest.fixture
def fit_with_lightning(monkeypatch, table):
    def fit(*arguments):
        command = ["sdp-lightning", "fit", "--data.path", str(table), *SMALL_NETWORK, *arguments]
        monkeypatch.setattr(sys, "argv", command)
        lightning_main()

    return fit


@pytest.fixture
def slurm_job(monkeypatch):
    variables = {"NTASKS": 1, "JOB_ID": 7, "PROCID": 0, "LOCALID": 0, "NODEID": 0}
    for name, value in variables.items():
        monkeypatch.setenv(f"SLURM_{name}", str(value))


@pytest.mark.slow
@pytest.mark.parametrize(("number", "status"), SIGNAL_STATUSES)
@pytest.mark.parametrize("command", [("train", "--method"), ("compare", "--methods")])
def test_signal_sets_the_exit_status_of_sdp(
    run_sdp, table, tiny_recipe, send_signal, command, number, status
):
    send_signal(number)
    with pytest.raises(SystemExit) as exit_info:
        run_sdp(command[0], table, command[1], tiny_recipe, "--out", "output")
    assert exit_info.value.code == status
    assert not Path("output").is_file()
    assert not Path("output/results.csv").exists()


@pytest.mark.slow
@pytest.mark.parametrize(("number", "status"), SIGNAL_STATUSES)
def test_signal_sets_the_exit_status_of_sdp_lightning(
    fit_with_lightning, send_signal, number, status
):
    send_signal(number)
    with pytest.raises(SystemExit) as exit_info:
        fit_with_lightning()
    assert exit_info.value.code == status


@pytest.mark.parametrize("hook", ["prepare_data", "on_after_backward"])
def test_python_caller_gets_keyboard_interrupt_and_keeps_its_handlers(send_signal, handlers, hook):
    send_signal(signal.SIGINT, hook)
    with pytest.raises(KeyboardInterrupt):
        PatternClassifier(**TINY_NETWORK_PARAMETERS, stages=1).fit(X, Y)
    assert {number: signal.getsignal(number) for number in handlers} == handlers


def test_sigterm_after_the_last_epoch_is_not_discarded(send_signal):
    send_signal(signal.SIGTERM, "on_train_end")
    with pytest.raises(SystemExit, match="143"):
        PatternClassifier(**TINY_NETWORK_PARAMETERS, stages=1).fit(X, Y)


def test_estimator_ignores_a_stray_hpc_checkpoint_in_a_job_of_many_tasks(slurm_job, monkeypatch):
    monkeypatch.setenv("SLURM_NTASKS", "4")
    Path("hpc_ckpt_1.ckpt").write_text("not a checkpoint")
    assert len(DenseNetClassifier(**TINY_NETWORK_PARAMETERS).fit(X, Y).history_["train_loss"]) == 2


@pytest.mark.slow
@pytest.mark.parametrize("is_named", [False, True])
def test_sdp_lightning_resumes_only_its_own_requeue(
    fit_with_lightning, slurm_job, monkeypatch, is_named
):
    Path("hpc_ckpt_1.ckpt").write_text("not a checkpoint")
    scontrol = Path("bin/scontrol").absolute()
    scontrol.parent.mkdir()
    scontrol.write_text("#!/bin/sh\n")
    scontrol.chmod(0o755)
    monkeypatch.setenv("PATH", f"{scontrol.parent}{os.pathsep}{os.environ['PATH']}")
    first_epochs = []

    def preempt_first_run(module):
        if len(first_epochs) == 1 and module.current_epoch == 1:
            signal.raise_signal(signal.SIGUSR1)
            signal.raise_signal(signal.SIGTERM)

    def run_job():
        name = ["--name", f"job-{os.environ['SLURM_JOB_ID']}"] if is_named else []
        fit_with_lightning("--trainer.max_epochs", "2", *name)

    monkeypatch.setattr(DenseNetModule, "on_train_epoch_start", preempt_first_run)
    monkeypatch.setattr(
        DenseNetModule,
        "on_train_start",
        wrap_with_epoch_recorder(DenseNetModule.on_train_start, first_epochs),
    )
    with pytest.raises(SystemExit, match="143"):
        run_job()
    run_job()
    monkeypatch.setenv("SLURM_JOB_ID", "8")
    run_job()
    assert first_epochs == [0, 1, 0]


def wrap_with_epoch_recorder(hook, epochs):
    def wrapper(module):
        epochs.append(module.current_epoch)
        hook(module)

    return wrapper
