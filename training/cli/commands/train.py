"""``sdp train``: train one method on all scans and save the model."""

from argparse import Namespace
from itertools import count
from pathlib import Path
from typing import TYPE_CHECKING

from training.cli.arguments import (
    Subparsers,
    add_command,
    add_data_arguments,
    add_method_list,
    add_reference_argument,
    add_training_arguments,
)

if TYPE_CHECKING:
    from training.model import Model

_DEFAULT_DIRECTORY = Path("checkpoints")


def add_parser(subparsers: Subparsers) -> None:
    """Add the command and its arguments."""
    parser = add_command(subparsers, "train", "train one method on all scans and save the model")
    parser.add_argument(
        "--out", type=Path, help=f"output model (default: a new file in {_DEFAULT_DIRECTORY}/)"
    )
    add_data_arguments(parser, several=True)
    parser.add_argument("--method", help="a method listed below, or a recipe file (default: auto)")
    parser.add_argument(
        "--level",
        type=float,
        help="confidence level of candidate sets and prediction intervals (default: 0.95)",
    )
    add_training_arguments(parser)
    add_reference_argument(parser)
    add_method_list(parser)
    parser.set_defaults(handler=run_train)


def run_train(arguments: Namespace) -> None:
    """Train and save the model, and print its summary."""
    from sdp.utils.files import sanitize_file_name
    from training.cache import use_resume_directory
    from training.cli.inputs import get_step_parameters, load_data_module, omit_unset
    from training.cli.outputs import print_messages, validate_outputs
    from training.fit import train
    from training.model_file import save_model, validate_model_path
    from training.recipes.recipe import DEFAULT_METHOD, load_recipe
    from training.reports.model_summary import describe_training
    from training.reports.variables import format_variables

    parameters = get_step_parameters(arguments) | omit_unset(level=arguments.level)
    data = load_data_module(arguments, arguments.reference)
    recipe = load_recipe(arguments.method or DEFAULT_METHOD)
    stem = f"{sanitize_file_name(arguments.data[0].name.split('.')[0])}-{recipe.name}"
    # Concurrent runs without --out must not share a resume directory.
    path = arguments.out or _DEFAULT_DIRECTORY / f"{stem}-{_hash_arguments(arguments)}.sdp"
    other_inputs = [arguments.labels, arguments.method, arguments.reference, arguments.weights]
    validate_outputs([path], data.raw_signals, arguments.data, other_inputs, is_model=True)
    validate_model_path(path)
    with use_resume_directory(path) as resume_directory:
        model = train(data, recipe, seed=arguments.seed, resume=resume_directory, **parameters)
        if arguments.out:
            save_model(model, path)
        else:
            path = _save_to_unused_path(model, stem)

    signals = data.unsplit_signals
    variables = model.chain.get_selected_variables(signals.channel_names)
    if variables:
        ranges = format_variables(variables, signals.channel_names)
        print(f"Selected {len(variables)} variables: {ranges}")
    print_messages(*describe_training(model))
    print(f"Trained {recipe.name} on {len(signals)} scans. Wrote {path}")


def _hash_arguments(arguments: Namespace) -> str:
    """Return a short hash that is the same whenever the same command is repeated."""
    import hashlib

    # The handler's repr has a memory address.
    values = vars(arguments) | {"handler": None}
    return hashlib.sha256(ascii(values).encode()).hexdigest()[:8]


def _save_to_unused_path(model: Model, stem: str) -> Path:
    from training.model_file import save_model

    path = _reserve_model_path(stem)
    try:
        save_model(model, path)
    except BaseException:
        path.unlink()
        raise
    return path


def _reserve_model_path(stem: str) -> Path:
    """Create and return an empty file with an unused name. Concurrent runs get different ones."""
    for number in count(1):
        suffix = "" if number == 1 else f"-{number}"
        path = _DEFAULT_DIRECTORY / f"{stem}{suffix}.sdp"
        try:
            path.touch(exist_ok=False)
        except FileExistsError:
            continue
        break
    return path
