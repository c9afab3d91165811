"""``sdp compare``: cross-validate methods on the same splits."""

from argparse import Namespace
from typing import Any

from training.cli.arguments import (
    Subparsers,
    add_command,
    add_data_arguments,
    add_figure_arguments,
    add_method_list,
    add_output_argument,
    add_reference_argument,
    add_training_arguments,
    make_integer_parser,
)


def add_parser(subparsers: Subparsers) -> None:
    """Add the command and its arguments."""
    parser = add_command(subparsers, "compare", "evaluate methods on the same splits")
    add_output_argument(parser, "output directory", "sdp-report")
    add_data_arguments(parser, several=True)
    methods = parser.add_mutually_exclusive_group()
    methods.add_argument(
        "--methods",
        help="comma-separated names, recipe files, Lightning configs or checkpoints, whose split "
        "all methods then use (default: auto, lda, pls, svm and forest)",
    )
    methods.add_argument("--preset", help="a shipped comparison, such as paper-table, or a file")
    parser.add_argument(
        "--split",
        choices=["auto", "column", "kfold", "holdout"],
        help="fold column, k-fold or 10:3:3 (default: column if there is one, or else kfold)",
    )
    parser.add_argument(
        "--folds", type=make_integer_parser(2), help="use kfold with this many folds (default: 5)"
    )
    parser.add_argument(
        "--by-scan",
        action="store_true",
        help="also split by scan, to measure the optimistic bias from specimen leakage",
    )
    workers = parser.add_mutually_exclusive_group()
    workers.add_argument(
        "--jobs",
        type=make_integer_parser(1),
        help="number of processes (default: one for each core, unless the run is short)",
    )
    workers.add_argument("--cluster", metavar="ADDRESS", help="Dask scheduler that runs the fits")
    add_figure_arguments(parser, "svg, or png with --dpi")
    add_training_arguments(parser)
    add_reference_argument(parser)
    add_method_list(parser)
    parser.set_defaults(handler=run_compare)


def run_compare(arguments: Namespace) -> None:
    """Run the comparison, write its report and print its summary."""
    from training.cache import use_resume_directory
    from training.cli.inputs import get_step_parameters, load_data_module, omit_unset
    from training.cli.outputs import validate_outputs
    from training.comparison.run import compare
    from training.reports.report import FILE_NAMES, write_report

    data = load_data_module(arguments, arguments.reference)
    parameters = _get_comparison_parameters(arguments) | get_step_parameters(arguments)
    other_inputs = [arguments.labels, arguments.preset, arguments.reference, arguments.weights]
    validate_outputs(
        [arguments.out / name for name in FILE_NAMES],
        data.raw_signals,
        arguments.data,
        [*other_inputs, *_parse_methods(arguments.methods or "")],
    )
    file_format = arguments.format or ("png" if arguments.dpi else None)
    figure_options = omit_unset(file_format=file_format, dpi=arguments.dpi)
    with use_resume_directory(arguments.out / "report") as resume_directory:
        comparison = compare(data, resume=resume_directory, **parameters)
        summary = write_report(comparison, arguments.out, **figure_options)
    summary.print()
    print(f"Wrote {arguments.out / 'report.html'}")


def _get_comparison_parameters(arguments: Namespace) -> dict[str, Any]:
    """Return the preset's keywords for ``compare``, overridden by the options."""
    from training.cli.inputs import omit_unset
    from training.comparison.preset import load_preset

    parameters = load_preset(arguments.preset) if arguments.preset else {}
    if arguments.methods:
        parameters["methods"] = _parse_methods(arguments.methods)
    if arguments.folds:
        parameters.pop("split", None)
    return parameters | omit_unset(
        split=arguments.split,
        folds=arguments.folds,
        seed=arguments.seed,
        by_scan=arguments.by_scan,
        jobs=arguments.jobs,
        cluster=arguments.cluster,
    )


def _parse_methods(text: str) -> list[str]:
    return [name.strip() for name in text.split(",") if name.strip()]
