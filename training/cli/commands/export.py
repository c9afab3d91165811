"""``sdp export``: convert a Lightning checkpoint to a model file."""

from argparse import Namespace
from pathlib import Path

from training.cli.arguments import Subparsers, add_command, add_output_argument


def add_parser(subparsers: Subparsers) -> None:
    """Add the command and its arguments."""
    parser = add_command(subparsers, "export", "convert a checkpoint to a model file")
    add_output_argument(parser, "output model", "exported.sdp")
    parser.add_argument(
        "model", type=Path, metavar="CHECKPOINT", help="checkpoint of sdp-lightning"
    )
    parser.set_defaults(handler=run_export)


def run_export(arguments: Namespace) -> None:
    """Load the checkpoint, and save it as a model."""
    from sdp.utils.files import validate_output_path
    from training.model_file import load_model, save_model

    validate_output_path(arguments.out, arguments.model)
    save_model(load_model(arguments.model), arguments.out)
    print(f"Wrote {arguments.out}")
