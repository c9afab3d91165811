"""``sdp evaluate``: score a saved model on independent labelled scans."""

from argparse import Namespace
from pathlib import Path
from typing import TYPE_CHECKING

from training.cli.arguments import (
    Subparsers,
    add_command,
    add_data_arguments,
    add_device_argument,
    add_output_argument,
)

if TYPE_CHECKING:
    from training.evaluation.results import Evaluation


def add_parser(subparsers: Subparsers) -> None:
    """Add the command and its arguments."""
    parser = add_command(subparsers, "evaluate", "score a model on independent labelled scans")
    add_output_argument(parser, "output directory", "sdp-evaluation")
    parser.add_argument("model", type=Path, metavar="MODEL", help="model file or checkpoint")
    add_data_arguments(parser, column_roles=("sample", "label", "target", "group"), several=True)
    parser.add_argument(
        "--new-specimens",
        action="store_true",
        help="declare that ids which also occur in the training data denote other specimens",
    )
    add_device_argument(parser)
    parser.set_defaults(handler=run_evaluate)


def run_evaluate(arguments: Namespace) -> None:
    """Evaluate the model, write the report and print its summary."""
    from training.cli.inputs import load_data_module, open_model
    from training.cli.outputs import validate_outputs
    from training.evaluation.run import evaluate
    from training.reports.evaluation import FILE_NAMES, write_evaluation

    model = open_model(arguments)
    data = load_data_module(arguments)
    output_paths = [arguments.out / name for name in FILE_NAMES]
    other_inputs = [arguments.model, arguments.labels]
    validate_outputs(output_paths, data.raw_signals, arguments.data, other_inputs)
    evaluation = evaluate(model, data, arguments.new_specimens)
    write_evaluation(evaluation, arguments.out, arguments.model)
    _print_summary(evaluation)
    print(f"Wrote {arguments.out / 'report.html'}")


def _print_summary(evaluation: Evaluation) -> None:
    from training.cli.outputs import print_messages
    from training.reports.evaluation_summary import (
        list_findings,
        tabulate_metrics,
        tabulate_verdicts,
    )
    from training.reports.terminal import print_table

    print_messages(*evaluation.notes)
    for table in (tabulate_metrics(evaluation), tabulate_verdicts(evaluation)):
        if len(table):
            print_table(table)
    print_messages(*list_findings(evaluation))
