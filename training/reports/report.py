"""The report of a comparison: CSV files, figure files and one self-contained HTML page."""

from contextlib import ExitStack
from pathlib import Path
from typing import Any

import pandas as pd

from sdp.task import Task
from sdp.utils.files import write_atomically
from sdp.utils.plotting import DEFAULT_DPI, FigureFormat, use_plot_style, validate_figure_options
from training.comparison.metrics import collect_predictions
from training.comparison.results import Comparison
from training.recipes.recipe import Recipe
from training.reports.figures import CaptionedFigure, plot_scores
from training.reports.flags import format_flags
from training.reports.hyperparameters import tabulate_candidate_losses, tabulate_hyperparameters
from training.reports.importance import Importance, compute_importance, tabulate_importances
from training.reports.pages import render_page
from training.reports.report_figures import FigureFiles, plot_method, plot_predictions
from training.reports.report_tables import (
    build_pair_matrix,
    collect_class_metrics,
    tabulate_class_metrics,
    tabulate_diagnostics,
    tabulate_ranking,
    tabulate_recalls,
)
from training.reports.summary import Summary
from training.reports.sweeps import tabulate_selected_candidates, tabulate_sweeps
from training.reports.tables import write_table
from training.reports.variables import (
    find_stable_variables,
    format_variables,
    tabulate_selected_variables,
)

FILE_NAMES = (
    "report.html",
    "results.csv",
    "predictions.csv",
    "pairs.csv",
    "recall.csv",
    "variables.csv",
    "importance.csv",
    "suspects.csv",
    "sweep.csv",
)


def write_report(
    comparison: Comparison,
    output_directory: str | Path,
    file_format: FigureFormat = "svg",
    dpi: int = DEFAULT_DPI,
) -> Summary:
    """Write ``report.html``, the CSV files and the ``figures`` directory of a comparison.

    No file of an earlier report is replaced until all the new ones are written.

    Args:
        comparison: The result of ``compare``.
        output_directory: The directory of the files. It is created if it is missing.
        file_format: The format of the figure files: ``png``, ``svg`` or ``pdf``.
        dpi: Pixels per inch of a PNG.

    Returns:
        The summary that the files were made from, with ``results``, ``table`` and ``findings``.
    """
    validate_figure_options(file_format, dpi)
    summary = Summary(comparison)
    importances = {
        method: importance
        for method, trials in comparison.trials.items()
        if (importance := compute_importance(trials[0]))
    }
    tables = _build_tables(summary, importances)
    figure_files = FigureFiles(file_format, dpi)
    with use_plot_style():
        page = _render_report(summary, tables, importances, figure_files)
    directory = Path(output_directory)
    with ExitStack() as stack:
        for name, table in tables.items():
            write_table(table, stack.enter_context(write_atomically(directory / name)))
        for name, content in {**figure_files.contents, "report.html": page.encode()}.items():
            stack.enter_context(write_atomically(directory / name)).write_bytes(content)
    return summary


def _build_tables(summary: Summary, importances: dict[str, Importance]) -> dict[str, pd.DataFrame]:
    """Return the table of each CSV file, by its name."""
    comparison = summary.comparison
    variables = [tabulate_selected_variables(comparison, name) for name in comparison.trials]
    tables = {
        "results.csv": _append_failures(summary.results, comparison.failures),
        "predictions.csv": collect_predictions(comparison),
        "pairs.csv": summary.pairs,
        "variables.csv": pd.concat(variables),
        "importance.csv": tabulate_importances(importances, comparison.signals.axis),
        "suspects.csv": summary.label_issues,
    }
    if comparison.sweeps:
        tables["sweep.csv"] = tabulate_sweeps(comparison.sweeps)
    if comparison.signals.task == Task.CLASSIFICATION:
        tables["recall.csv"] = collect_class_metrics(comparison)
    return tables


def _append_failures(results: pd.DataFrame, failures: dict[str, str]) -> pd.DataFrame:
    if not failures:
        return results
    rows = [{"method": name, "error": format_flags(error)} for name, error in failures.items()]
    return pd.concat([results, pd.DataFrame(rows)])


def _render_report(
    summary: Summary,
    tables: dict[str, pd.DataFrame],
    importances: dict[str, Importance],
    figure_files: FigureFiles,
) -> str:
    comparison = summary.comparison
    names = summary.table["Method"].tolist()
    recipes = {recipe.name: recipe for recipe in comparison.recipes}
    scores = plot_scores(summary.results, summary.metric, summary.metric_title)
    class_metrics = tables.get("recall.csv")
    return render_page(
        "report.html",
        title=Path(comparison.signals.source).name,
        summary=summary,
        names=names,
        ranking=tabulate_ranking(summary),
        diagnostics=tabulate_diagnostics(summary),
        pair_matrix=build_pair_matrix(summary),
        overview=figure_files.add(
            CaptionedFigure("ranking", "Test scores with 95% confidence intervals", scores)
        ),
        recall=None if class_metrics is None else tabulate_recalls(class_metrics, names),
        methods=[
            _build_section(comparison, recipes[name], tables, importances.get(name), figure_files)
            for name in names
        ],
    )


def _build_section(
    comparison: Comparison,
    recipe: Recipe,
    tables: dict[str, pd.DataFrame],
    importance: Importance | None,
    figure_files: FigureFiles,
) -> dict[str, Any]:
    """Return the template's context for one method."""
    name, trials = recipe.name, comparison.trials[recipe.name]
    variables = tables["variables.csv"][tables["variables.csv"]["method"] == name]
    stable_variables = None
    if len(variables):
        channel_names = comparison.signals.channel_names
        stable_variables = format_variables(find_stable_variables(variables), channel_names)
    class_metrics = tables.get("recall.csv")
    sweep = comparison.sweeps.get(name)
    # A checkpoint does not record what its run selected.
    is_checkpoint = name in comparison.checkpoint_names
    return {
        "recipe": recipe,
        "predictions": figure_files.add(plot_predictions(comparison, name), name),
        "classes": None if class_metrics is None else tabulate_class_metrics(class_metrics, name),
        "variables": stable_variables,
        "hyperparameters": tabulate_hyperparameters([] if is_checkpoint else trials),
        "selected_candidates": tabulate_selected_candidates(sweep) if sweep else None,
        "candidate_losses": tabulate_candidate_losses(trials),
        "figures": [
            figure_files.add(item, name) for item in plot_method(comparison, name, importance)
        ],
    }
