"""``sdp explain``: Grad-CAM, attribution to the axis, and the embedding of a model's network."""

from argparse import Namespace
from pathlib import Path

from training.cli.arguments import (
    Subparsers,
    add_command,
    add_data_arguments,
    add_device_argument,
    add_output_argument,
)


def add_parser(subparsers: Subparsers) -> None:
    """Add the command and its arguments."""
    parser = add_command(
        subparsers, "explain", "plot Grad-CAM, band attribution and the embedding of a network"
    )
    add_output_argument(parser, "output directory", "explanations")
    parser.add_argument("model", type=Path, metavar="MODEL", help="model file or checkpoint")
    add_data_arguments(parser, column_roles=("sample", "label", "target", "group"))
    parser.add_argument(
        "--labelled",
        action="store_true",
        help="colour the embedding by the labels or targets of DATA instead of the predictions",
    )
    add_device_argument(parser)
    parser.set_defaults(handler=run_explain)


def run_explain(arguments: Namespace) -> None:
    """Write the page, the figures and the tables."""
    from training.cli.inputs import open_model, open_parts
    from training.cli.outputs import print_messages, validate_outputs
    from training.densenet.explanations import extract_network_chain
    from training.reports.explanations import OUTPUT_NAMES, PAGE_NAME, write_explanations

    model = open_model(arguments)
    # This raises for a model without a network before any scan is read.
    extract_network_chain(model)
    is_labelled = bool(arguments.labelled or arguments.label_column or arguments.target_column)
    first_part, parts = open_parts(arguments, truth=is_labelled)
    output_paths = [arguments.out / name for name in OUTPUT_NAMES]
    other_inputs = [arguments.model, arguments.labels]
    validate_outputs(output_paths, first_part, [arguments.data], other_inputs)
    explanations = write_explanations(model, parts, arguments.out)
    print_messages(*explanations.notes)
    print(
        f"Explained {len(explanations.embedding)} scans with {model.method}. "
        f"Wrote {arguments.out / PAGE_NAME}"
    )
