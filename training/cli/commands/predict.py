"""``sdp predict``: predict new scans, with verdicts."""

from argparse import Namespace
from collections.abc import Iterable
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
    import pandas as pd

    from sdp.signals import SignalSet
    from training.model import Model
    from training.postprocessing.scan_scores import ScanScores

_MAX_PRINTED_ROWS = 30

_CASE_OPTIONS = {
    "--case-number": "the laboratory's reference for the case",
    "--operator": "who measured the specimens",
    "--instrument": "the instrument, such as its model and serial number",
}


def add_parser(subparsers: Subparsers) -> None:
    """Add the command and its arguments."""
    parser = add_command(subparsers, "predict", "predict the class or the target of new scans")
    add_output_argument(parser, "output table", "predictions.csv")
    parser.add_argument("model", type=Path, metavar="MODEL", help="model file or checkpoint")
    add_data_arguments(parser, column_roles=("sample", "group", "claimed"))
    rows = parser.add_mutually_exclusive_group()
    rows.add_argument("--by-specimen", action="store_true", help="write a row for each specimen")
    rows.add_argument(
        "--each-impact",
        action="store_true",
        help="write a row for each impact instead of each recording",
    )
    parser.add_argument("--claimed", metavar="CLASS", help="check the scans against this class")
    reports = parser.add_argument_group("case reports")
    reports.add_argument(
        "--evidence",
        type=Path,
        metavar="DIR",
        help="also write a printable case report for each specimen, and an index",
    )
    for option, content in _CASE_OPTIONS.items():
        reports.add_argument(option, default="", metavar="TEXT", help=content)
    add_device_argument(parser)
    parser.set_defaults(handler=run_predict)


def run_predict(arguments: Namespace) -> None:
    """Write the table of predictions and, if requested, the evidence pages."""
    from sdp.exceptions import InputError
    from training.cli.inputs import open_model, open_parts
    from training.cli.outputs import validate_outputs
    from training.reports.tables import validate_table_path

    model = open_model(arguments)
    has_evidence = arguments.evidence is not None
    if not has_evidence and (arguments.case_number or arguments.operator or arguments.instrument):
        raise InputError(f"{', '.join(_CASE_OPTIONS)} head the case reports. Add --evidence DIR.")
    first_part, parts = open_parts(arguments, truth=False, annotate_files=has_evidence)
    other_inputs = [arguments.model, arguments.labels]
    validate_outputs([arguments.out], first_part, [arguments.data], other_inputs)
    validate_table_path(arguments.out)
    if arguments.evidence:
        _predict_with_evidence(model, parts, arguments)
    else:
        _write_predictions(model, model.score_scans(parts), first_part, arguments)


def _predict_with_evidence(model: Model, parts: Iterable[SignalSet], arguments: Namespace) -> None:
    """Load all ``parts`` at once, since the pages plot the scans."""
    from sdp.alignment import concatenate_scans
    from training.reports.evidence import validate_evidence_directory, write_evidence
    from training.reports.evidence_case import CaseDetails

    case = CaseDetails(arguments.case_number, arguments.operator, arguments.instrument)
    validate_evidence_directory(arguments.evidence)
    signals = concatenate_scans([model.align_signals(part) for part in parts])
    scores = model.score_scans(signals)
    _write_predictions(model, scores, signals, arguments)
    paths = write_evidence(
        model,
        signals,
        arguments.evidence,
        arguments.claimed,
        scores,
        case=case,
        model_path=arguments.model,
        data_path=arguments.data,
    )
    print(f"Wrote {len(paths)} pages to {arguments.evidence}, and their list in index.html")


def _write_predictions(
    model: Model, scores: ScanScores, first_part: SignalSet, arguments: Namespace
) -> None:
    from training.cli.outputs import print_messages
    from training.postprocessing.predictions import tabulate_predictions
    from training.reports.prediction_notes import list_prediction_notes
    from training.reports.tables import write_table
    from training.reports.verdict_labels import format_verdict

    if arguments.by_specimen:
        scores = scores.group_by_directory(model.classes_)
    table = tabulate_predictions(
        scores,
        model.classes_,
        model.calibrator,
        by_specimen=arguments.by_specimen,
        each_impact=arguments.each_impact,
        claimed=arguments.claimed,
        detailed=True,
    )
    write_table(table.drop(columns=["unknown_reason", "left_out"]), arguments.out)
    print_messages(*model.notes, *list_prediction_notes(scores, first_part, table))
    if len(table) <= _MAX_PRINTED_ROWS:
        _print_predictions(table, model)
    verdicts = table["verdict"].map(lambda verdict: format_verdict(verdict, model.task))
    counts = ", ".join(f"{count} {name}" for name, count in verdicts.value_counts().items())
    print(f"Made {len(table)} predictions with {model.method}: {counts}. Wrote {arguments.out}")


def _print_predictions(table: pd.DataFrame, model: Model) -> None:
    from training.reports.prediction_table import format_predictions
    from training.reports.terminal import print_table

    print_table(format_predictions(table, model.task))
