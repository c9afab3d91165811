"""``sdp adapt``: calibration transfer to another instrument."""

from argparse import Namespace
from pathlib import Path

from training.cli.arguments import Subparsers, add_command, add_data_arguments, add_output_argument


def add_parser(subparsers: Subparsers) -> None:
    """Add the command and its arguments."""
    parser = add_command(
        subparsers, "adapt", "adapt a model to another instrument by calibration transfer"
    )
    add_output_argument(parser, "output model", "adapted.sdp")
    parser.add_argument("model", type=Path, metavar="MODEL", help="model of the old instrument")
    parser.add_argument(
        "old", type=Path, metavar="OLD", help="the specimens of DATA, scanned on the old instrument"
    )
    add_data_arguments(parser)
    parser.set_defaults(handler=run_adapt)


def run_adapt(arguments: Namespace) -> None:
    """Save the adapted model, and print its summary."""
    from sdp.readers.read import read
    from training.adaptation.calibration_transfer import adapt
    from training.cli.inputs import get_reading_options
    from training.cli.outputs import print_messages, print_reading_notes, validate_outputs
    from training.model_file import load_model, save_model, validate_model_path
    from training.reports.model_summary import describe_training

    model = load_model(arguments.model)
    options = get_reading_options(arguments)
    old_signals = read(arguments.old, **options)
    print_reading_notes(old_signals)
    new_signals = read(arguments.data, **options)
    print_reading_notes(new_signals)
    validate_outputs(
        [arguments.out],
        new_signals,
        [arguments.data, arguments.old],
        [arguments.model, arguments.labels],
        is_model=True,
    )
    validate_model_path(arguments.out)
    adapted_model = adapt(model, old_signals, new_signals)
    save_model(adapted_model, arguments.out)
    print_messages(*describe_training(adapted_model))
    print(f"Wrote {arguments.out}")
