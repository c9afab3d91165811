"""The time and peak memory of every command and of its Python call, on simulated data.

    python benchmarks/commands.py --quick
    python benchmarks/commands.py [--sizes small,medium,large] [--timeout 900]
    python benchmarks/commands.py --sizes medium --methods lda,auto --commands inspect,compare
    python benchmarks/commands.py --sizes huge --methods auto,lda --commands none --timeout 3000

Each command runs in its own process, so its time includes its imports, and the Python time does
not. Memory is the peak of the largest process. Fine-tuning runs for one epoch. This needs Linux or
macOS.
"""

import argparse
import os
import signal
import subprocess
import sys
import tempfile
import threading
from contextlib import chdir
from pathlib import Path
from time import perf_counter
from typing import NamedTuple

import numpy as np
from timing import describe_machine

from sdp.task import Task
from training.recipes.catalog import list_methods
from training.recipes.recipe import DEFAULT_METHOD, load_recipe

# The scan count and the channel count.
SIZES = {"small": (60, 200), "medium": (300, 2151), "large": (3000, 2151), "huge": (20_000, 2151)}
COMMANDS = ("inspect", "convert", "gallery", "evidence", "adapt", "lightning", "compare")
QUICK_DEFAULTS = {"sizes": "small", "methods": "lda,auto", "commands": "inspect,convert,adapt"}
SDP = Path(sys.executable).with_name("sdp")
# Runs the command, and prints the seconds of the Python call behind it as the last line.
TIMED_SCRIPT = """
import pkgutil, sys, time
from training.cli.main import main

owner_path, name = {
    "train": ("training.fit", "train"),
    "compare": ("training.comparison.run", "compare"),
    "adapt": ("training.adaptation.calibration_transfer", "adapt"),
    "predict": ("training.model:Model", "score_scans"),
}[sys.argv[1]]
owner = pkgutil.resolve_name(owner_path)
function = getattr(owner, name)
seconds = []

def time_call(*args, **kwargs):
    start_time = time.perf_counter()
    result = function(*args, **kwargs)
    seconds.append(time.perf_counter() - start_time)
    return result

setattr(owner, name, time_call)
main()
print(seconds[-1])
"""
TIMED_SDP = (sys.executable, "-c", TIMED_SCRIPT)


class Measurement(NamedTuple):
    """One run of a command. ``error`` is empty if it succeeded."""

    seconds: float
    peak_gigabytes: float
    python_seconds: float | None = None
    error: str = ""


def write_scans(path, scan_count, channel_count, task=Task.CLASSIFICATION):
    """Write a table with three scans per specimen, of six overlapping classes or a band height."""
    rng = np.random.default_rng(1)
    centers = rng.random((40, 1))
    widths = rng.uniform(0.005, 0.08, (40, 1))
    bands = np.exp(-(((np.linspace(0, 1, channel_count) - centers) / widths) ** 2))
    class_heights = 1 + 0.1 * rng.normal(size=(6, 40))
    y_column = "target" if task == Task.REGRESSION else "label"
    row_format = ",".join(["%.5f"] * channel_count)
    with path.open("w") as file:
        print("sample", y_column, "group", *(400 + np.arange(channel_count)), sep=",", file=file)
        for specimen in range(scan_count // 3):
            heights = class_heights[specimen % 6] + 0.12 * rng.normal(size=40)
            scans = rng.uniform(0.1, 0.12, (3, 1)) * (heights @ bands + 1)
            y = heights[0] if task == Task.REGRESSION else f"c{specimen % 6}"
            for index, values in enumerate(scans + rng.normal(0, 1e-3, scans.shape)):
                print(f"{specimen}-{index},{y},{specimen},{row_format % tuple(values)}", file=file)


def measure_command(command, timeout):
    """Run ``command``, and kill its process group after ``timeout`` seconds."""
    with tempfile.TemporaryFile("w+") as stderr:
        start_time = perf_counter()
        process = subprocess.Popen(
            command, stdout=subprocess.PIPE, stderr=stderr, text=True, process_group=0
        )
        timer = threading.Timer(timeout, os.killpg, (process.pid, signal.SIGKILL))
        timer.start()
        output_lines = process.stdout.read().splitlines()
        _, status, usage = os.wait4(process.pid, 0)
        timer.cancel()
        seconds = perf_counter() - start_time
        stderr.seek(0)
        last_error_line = stderr.read().strip().rpartition("\n")[2]
    # ru_maxrss is in bytes on macOS, and in KiB on Linux.
    peak_gigabytes = usage.ru_maxrss / (2**30 if sys.platform == "darwin" else 2**20)
    if status:
        error = f"over {timeout:g} s" if seconds >= timeout else f"failed: {last_error_line}"
        return Measurement(seconds, peak_gigabytes, error=error)
    python_seconds = float(output_lines[-1]) if TIMED_SCRIPT in command else None
    return Measurement(seconds, peak_gigabytes, python_seconds)


def format_measurement(measurement):
    """Return the columns of the printed table, or the error."""
    values = (measurement.seconds, measurement.peak_gigabytes, measurement.python_seconds)
    return measurement.error or "".join(f"{value:8.2f}" for value in values if value is not None)


def iterate_method_jobs(method, size):
    """Yield the titles and the commands that train ``method`` and predict with it."""
    recipe = load_recipe(method)
    tasks = [task for task in Task if recipe.supports_task(task)]
    options = ["--epochs", "1"] if recipe.name == "sdp-paper" else []
    # Only the default method is measured on both tasks.
    for task in tasks if method == DEFAULT_METHOD else tasks[:1]:
        title = f"{recipe.name}, regression" if task == Task.REGRESSION else recipe.name
        data_path = f"{task}.csv"
        model_path = f"{recipe.name}-{task}.sdp"
        train_arguments = (data_path, "--method", method, *options, "--out", model_path)
        yield f"train {title}", (*TIMED_SDP, "train", *train_arguments)
        yield f"predict {title}", (*TIMED_SDP, "predict", model_path, data_path)
        if size == "huge" and task == Task.CLASSIFICATION:
            yield f"predict {title}, 100,000", (*TIMED_SDP, "predict", model_path, "many.csv")


def iterate_command_jobs(name):
    """Yield the titles and the commands of one of ``COMMANDS``."""
    data_path = "classification.csv"
    model_path = "lda-classification.sdp"
    match name:
        case "inspect" | "convert" | "gallery":
            yield name, (SDP, name, data_path)
        case "evidence":
            command = (SDP, "predict", model_path, "few.csv", "--evidence", "pages")
            yield "predict lda, 10 evidence pages", command
        case "adapt":
            yield "adapt lda, 10 specimens", (*TIMED_SDP, "adapt", model_path, "few.csv", "few.csv")
        case "lightning":
            checkpoint_path = "checkpoints/best.ckpt"
            for stage in ("fit", "validate", "test", "predict"):
                command = (f"{SDP}-lightning", stage, "--data.path", data_path)
                if stage == "fit":
                    command += ("--trainer.max_epochs", "1")
                else:
                    command += ("--ckpt_path", checkpoint_path)
                yield f"sdp-lightning {stage}", command
            yield "export", (SDP, "export", checkpoint_path)
        case "compare":
            yield name, (*TIMED_SDP, "compare", data_path)


def measure_size(size, methods, commands, timeout):
    """Print the measurements of ``methods`` and ``commands`` on data of one of ``SIZES``."""
    scan_count, channel_count = SIZES[size]
    heading = f"{size}: {scan_count} x {channel_count}"
    print(f"\n{heading:34} seconds      GB  in Python")
    jobs = [job for method in methods for job in iterate_method_jobs(method, size)]
    jobs += [job for name in commands for job in iterate_command_jobs(name)]
    with tempfile.TemporaryDirectory() as directory, chdir(directory):
        for task in Task:
            write_scans(Path(f"{task}.csv"), scan_count, channel_count, task)
        write_scans(Path("few.csv"), 30, channel_count)
        if size == "huge":
            write_scans(Path("many.csv"), 100_000, channel_count)
        for title, command in jobs:
            print(f"{title:34}{format_measurement(measure_command(command, timeout))}", flush=True)


def parse_options():
    """Return the options, with the lists split and validated."""
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.ArgumentDefaultsHelpFormatter
    )
    parser.add_argument("--quick", action="store_true", help=f"default to {QUICK_DEFAULTS}")
    parser.add_argument("--sizes", default="small,medium,large", help=", ".join(SIZES))
    parser.add_argument("--methods", default=",".join(list_methods()), help="methods, or none")
    parser.add_argument("--commands", default=",".join(COMMANDS), help="other commands, or none")
    parser.add_argument("--timeout", type=float, default=900, help="seconds for each command")
    if parser.parse_args().quick:
        parser.set_defaults(**QUICK_DEFAULTS)
    options = parser.parse_args()
    options.sizes = options.sizes.split(",")
    options.methods = [] if options.methods == "none" else options.methods.split(",")
    options.commands = [] if options.commands == "none" else options.commands.split(",")
    unknown_names = (set(options.sizes) - set(SIZES)) | (set(options.commands) - set(COMMANDS))
    if unknown_names:
        parser.error(f"unknown size or command: {min(unknown_names)}")
    needs_lda_model = {"evidence", "adapt"} & set(options.commands)
    if needs_lda_model and "lda" not in options.methods:
        options.methods.append("lda")
    return options


def main():
    """Print the start-up times, and a table for each size."""
    options = parse_options()
    print(describe_machine())
    startup_commands = {
        "import numpy": (sys.executable, "-c", "import numpy"),
        "sdp --help": (SDP, "--help"),
    }
    for title, command in startup_commands.items():
        seconds = [measure_command(command, options.timeout).seconds for _ in range(9)]
        print(f"{title}: {np.median(seconds):.3f} s")
    for size in options.sizes:
        measure_size(size, options.methods, options.commands, options.timeout)


if __name__ == "__main__":
    main()
