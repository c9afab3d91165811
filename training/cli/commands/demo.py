"""``sdp demo``: run the main commands in turn on example data."""

import shlex
import shutil
from argparse import Namespace
from pathlib import Path
from typing import NamedTuple

from training.cli.arguments import (
    Subparsers,
    add_command,
    add_output_argument,
    add_training_arguments,
)


class _System(NamedTuple):
    """The method to train, and the options of ``compare``. None selects the network preset."""

    method: str
    compare_options: list[str] | None


_SYSTEMS = {
    "coffee": _System("auto", None),
    "ftir": _System("auto", None),
    "ultrasonic": _System("ultrasonic", ["--methods", "ultrasonic,bp,untuned-svm"]),
    "modulus": _System("abc-svm", ["--preset", "modulus", "--split", "holdout"]),
    "impact": _System("impact", ["--methods", "impact,impact-paper"]),
    "pulpwood": _System("scars-svm", ["--preset", "pulpwood"]),
}
# With its default of 30 epochs, sdp-paper would take most of the demo's time. Small batches give
# it enough optimizer steps on a few dozen scans.
_PAPER_EPOCHS = 3
_PAPER_BATCH_SIZE = 8


def add_parser(subparsers: Subparsers) -> None:
    """Add the command and its arguments."""
    parser = add_command(subparsers, "demo", "run the main commands on example data")
    add_output_argument(parser, "output directory", "sdp-demo")
    parser.add_argument(
        "system",
        nargs="?",
        default="coffee",
        choices=list(_SYSTEMS),
        help="coffee (real spectra; the default), or one paper's system on simulated data",
    )
    add_training_arguments(parser)
    parser.set_defaults(handler=run_demo)


def run_demo(arguments: Namespace) -> None:
    """Write the data, compare methods, train one, then predict and score the held-out scans."""
    from training.cli.demo_data import write_demo_data

    system = _SYSTEMS[arguments.system]
    directory = arguments.out / arguments.system
    data = write_demo_data(arguments.system, directory, arguments.seed)
    is_real = arguments.system == "coffee"
    print("Real FT-IR spectra of coffee, from chemotools." if is_real else "Simulated data.")

    device_options = ["--device", arguments.device] if arguments.device else []
    options = ["--seed", arguments.seed, *device_options]
    if data.reference_path:
        options += ["--reference", data.reference_path]
    compare_options = system.compare_options
    if compare_options is None:
        if arguments.weights:
            options += ["--weights", arguments.weights]
        compare_options = _prepare_network_comparison(directory, arguments.epochs)
        _run_command("gallery", data.training_path, "--out", directory / "gallery")
    report_directory = directory / "report"
    _run_command(
        "compare", data.training_path, *compare_options, *options, "--out", report_directory
    )
    model_path = directory / "model.sdp"
    _run_command(
        "train", data.training_path, "--method", system.method, *options, "--out", model_path
    )

    shutil.rmtree(directory / "evidence", ignore_errors=True)
    predict_options = ["--out", directory / "predictions.csv"]
    if is_real:
        predict_options += ["--evidence", directory / "evidence"]
    _run_command("predict", model_path, data.test_path, *predict_options, *device_options)
    evaluate_options = ["--out", directory / "evaluation", *device_options]
    _run_command("evaluate", model_path, data.test_path, *evaluate_options)
    print(f"\nOpen {report_directory / 'report.html'} in a browser.")


def _prepare_network_comparison(directory: Path, epochs: int | None) -> list[str]:
    """Write the network preset, and return the options of ``compare`` that use it."""
    path = directory / "comparison.yaml"
    paper_epochs = epochs or _PAPER_EPOCHS
    _write_network_preset(path, paper_epochs)
    print(
        f"To save time, {path} limits sdp-paper to {paper_epochs} epochs in batches of "
        f"{_PAPER_BATCH_SIZE}. --epochs overrides the limit."
    )
    options = ["--preset", str(path)]
    if epochs:
        options += ["--epochs", str(epochs)]
    return options


def _write_network_preset(path: Path, epochs: int) -> None:
    """Write a comparison of the networks and the baselines, with a short run of sdp-paper."""
    import yaml

    from training.recipes.recipe import load_recipe

    recipe = load_recipe("sdp-paper")
    short_recipe = {
        "name": recipe.name,
        "description": f"{recipe.description} Limited here to {epochs} epochs.",
        "steps": recipe.steps,
        "classifier": {
            "class_path": recipe.classifier,
            "init_args": {"epochs": epochs, "batch_size": _PAPER_BATCH_SIZE},
        },
    }
    methods = ["auto", "sdp-densenet", short_recipe, "forest", "svm", "pls", "lda"]
    preset = {"split": "holdout", "methods": methods}
    path.write_text(yaml.safe_dump(preset, sort_keys=False), encoding="utf-8")


def _run_command(*arguments: object) -> None:
    from training.cli.main import main

    words = [str(argument) for argument in arguments]
    print(f"\n$ sdp {shlex.join(words)}", flush=True)
    main(words)
