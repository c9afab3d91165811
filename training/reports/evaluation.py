"""The report of an evaluation: CSV files and one self-contained HTML page."""

from contextlib import ExitStack
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from sdp.task import Task
from sdp.utils.files import write_atomically
from sdp.utils.plotting import use_plot_style
from training.comparison.metrics import CLASS_METRICS, compute_class_metrics
from training.data.provenance import compute_fingerprint
from training.evaluation.metrics import is_covered, is_wrong_identification, select_valid_rows
from training.evaluation.results import Evaluation, Status
from training.postprocessing.verdicts import Verdict
from training.reports.confusion import plot_confusion_matrix
from training.reports.evaluation_summary import (
    format_interval,
    list_findings,
    tabulate_metrics,
    tabulate_verdicts,
)
from training.reports.evidence_case import FileDigest
from training.reports.figures import plot_residuals
from training.reports.model_summary import describe_model
from training.reports.pages import encode_figure, render_page
from training.reports.prediction_table import format_predictions
from training.reports.tables import write_table

_TABLE_NAMES = ("results.csv", "predictions.csv", "specimens.csv", "classes.csv")
FILE_NAMES = ("report.html", *_TABLE_NAMES)


def write_evaluation(
    evaluation: Evaluation, output_directory: str | Path, model_path: str | Path | None = None
) -> None:
    """Write ``report.html`` and the CSV files of an evaluation.

    No file of an earlier report is replaced until all the new ones are written.

    Args:
        evaluation: The result of ``evaluate``.
        output_directory: The directory of the files. It is created if it is missing.
        model_path: The model's file, whose name and SHA-256 the report then states.
    """
    tables = _build_tables(evaluation)
    with use_plot_style():
        page = _render_report(evaluation, Path(model_path) if model_path else None)
    directory = Path(output_directory)
    with ExitStack() as stack:
        for name, table in tables.items():
            write_table(table, stack.enter_context(write_atomically(directory / name)))
        temporary_path = stack.enter_context(write_atomically(directory / "report.html"))
        temporary_path.write_text(page, encoding="utf-8")


def _build_tables(evaluation: Evaluation) -> dict[str, pd.DataFrame]:
    """Return every table, even if it is empty, so that none of an earlier report remains."""
    task, rows = evaluation.model.task, select_valid_rows(evaluation.get_rows())
    specimens = evaluation.specimen_predictions
    classes = pd.DataFrame(columns=["label"])
    if task == Task.CLASSIFICATION and len(rows):
        classes = compute_class_metrics(rows)
    classes.insert(0, "method", evaluation.model.method)
    tables = (
        evaluation.results,
        _arrange_columns(evaluation.predictions, task),
        _arrange_columns(evaluation.predictions if specimens is None else specimens, task),
        classes,
    )
    return dict(zip(_TABLE_NAMES, tables, strict=True))


def _arrange_columns(table: pd.DataFrame, task: Task) -> pd.DataFrame:
    first = ["sample", "prediction", "confidence", "verdict", "y_true", "group", "status"]
    table = table[[*first, *table.columns.drop(first)]]
    return table.rename(columns={"y_true": "target" if task == Task.REGRESSION else "label"})


def _render_report(evaluation: Evaluation, model_path: Path | None) -> str:
    model = evaluation.model
    assert model.calibrator is not None
    is_regression = model.task == Task.REGRESSION
    describe_task = _describe_regression if is_regression else _describe_classification
    leaked_rows = evaluation.get_rows("scan", Status.TRAINING_SCAN, Status.TRAINING_SPECIMEN)
    leaked_titles = {"sample": "Scan", "group": "Specimen", "status": "Found as"}
    leaked_titles["training_scan"] = "Name in the training data"
    return render_page(
        "evaluation.html",
        model_name=model_path.name if model_path else model.method,
        model_hash=FileDigest.from_path(model_path).sha256 if model_path else None,
        model_lines=list(describe_model(model)),
        data_name=Path(evaluation.signals.source).name,
        data_fingerprint=compute_fingerprint(evaluation.signals),
        scan_count=len(evaluation.predictions),
        date=f"{datetime.now(UTC):%Y-%m-%d %H:%M} UTC",
        level=f"{100 * model.calibrator.level:g}%",
        is_regression=is_regression,
        findings=list(list_findings(evaluation)),
        notes=[*evaluation.signals.notes, *evaluation.notes],
        metrics=tabulate_metrics(evaluation),
        verdicts=tabulate_verdicts(evaluation),
        leaked_scans=leaked_rows[list(leaked_titles)].rename(columns=leaked_titles),
        **describe_task(evaluation),
    )


def _describe_regression(evaluation: Evaluation) -> dict[str, Any]:
    errors = {}
    for unit in reversed(evaluation.units):
        rows = evaluation.get_rows(unit)
        rows = rows[rows["verdict"] == Verdict.IDENTIFIED]
        errors[unit] = _format_rows(rows[~is_covered(rows, Task.REGRESSION)], Task.REGRESSION)
    figure = plot_residuals(select_valid_rows(evaluation.get_rows()))
    return {"errors": errors, "residuals": encode_figure(figure)}


def _describe_classification(evaluation: Evaluation) -> dict[str, Any]:
    errors, matrices = {}, {}
    for unit in reversed(evaluation.units):
        rows = evaluation.get_rows(unit, Status.EVALUATED, Status.NOVEL_CLASS)
        errors[unit] = _format_rows(rows[is_wrong_identification(rows)], Task.CLASSIFICATION)
        rows = select_valid_rows(evaluation.get_rows(unit))
        if len(rows):
            figure = plot_confusion_matrix(_count_confusions(rows), f"By {unit}")
            matrices[unit] = encode_figure(figure)
    unit = evaluation.units[-1]
    return {
        "errors": errors,
        "matrices": matrices,
        "classes": _tabulate_classes(select_valid_rows(evaluation.get_rows())),
        "novel_verdicts": tabulate_verdicts(evaluation, is_novel=True),
        "novel_classes": _tabulate_novel(evaluation.get_rows(unit, Status.NOVEL_CLASS), unit),
    }


def _format_rows(rows: pd.DataFrame, task: Task) -> pd.DataFrame:
    if rows.empty:
        return rows
    cells = format_predictions(rows, task).drop(columns="Verdict")
    if task == Task.REGRESSION:
        cells.insert(1, "Measured", rows["y_true"].map("{:.5g}".format))
    else:
        suffixes = np.where(rows["status"] == Status.NOVEL_CLASS, " (not in the model)", "")
        cells.insert(1, "True class", rows["y_true"] + suffixes)
    return cells


def _count_confusions(rows: pd.DataFrame) -> pd.DataFrame:
    counts = pd.crosstab(rows["y_true"], rows["prediction"])
    other_classes = counts.columns.difference(counts.index)
    return counts.reindex(columns=[*counts.index, *other_classes], fill_value=0)


def _tabulate_classes(rows: pd.DataFrame) -> pd.DataFrame:
    if rows.empty:
        return rows
    specimen_counts = rows.groupby("y_true")["group"].nunique()
    return pd.DataFrame(
        {
            "Class": metrics["label"],
            "Specimens": specimen_counts[metrics["label"]],
            "Scans": metrics["test_scans"],
            **{name.capitalize(): format_interval(metrics, name) for name in CLASS_METRICS},
        }
        for metrics in compute_class_metrics(rows).to_dict("records")
    )


def _tabulate_novel(rows: pd.DataFrame, unit: str) -> pd.DataFrame:
    """Return the count of each verdict for each class that the model lacks."""
    records = []
    for label, class_rows in rows.groupby("y_true"):
        record = {"Class": label, f"{unit.capitalize()}s": len(class_rows)}
        record |= {name.capitalize(): (class_rows["verdict"] == name).sum() for name in Verdict}
        counts = class_rows["prediction"][is_wrong_identification(class_rows)].value_counts()
        record["Identified as"] = ", ".join(f"{name} ({count})" for name, count in counts.items())
        records.append(record)
    return pd.DataFrame(records)
