"""The tables and the sentences that summarise an evaluation."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from sdp.task import Task
from sdp.utils.text import format_names
from training.evaluation.metrics import is_wrong_identification
from training.evaluation.results import Evaluation, Status
from training.postprocessing.verdicts import Verdict
from training.reports.verdict_labels import format_verdict

_MIN_SPECIMEN_COUNT = 10
_METRIC_TITLES = {
    Task.CLASSIFICATION: {
        "accuracy": "Accuracy",
        "balanced_accuracy": "Balanced accuracy",
        "precision": "Precision",
        "recall": "Recall",
        "specificity": "Specificity",
        "f1": "F1",
        "kappa": "Kappa",
        "coverage": "Coverage",
    },
    Task.REGRESSION: {
        "rmse": "RMSEP",
        "bias": "Bias",
        "sep": "SEP",
        "rpd": "RPD",
        "r2": "R²",
        "mae": "MAE",
        "coverage": "Coverage",
    },
}
_METRICS_WITH_UNITS = ("rmse", "bias", "sep", "mae")
_NUMBER_FORMATS = {"kappa": ".3f", "r2": ".3f", "rpd": ".2f"}


def tabulate_metrics(evaluation: Evaluation) -> pd.DataFrame:
    """Return the metrics as text, with a column for each unit."""
    titles = _METRIC_TITLES[evaluation.model.task]
    return _tabulate_by_unit(evaluation, "Metric", titles, "valid_count")


def tabulate_verdicts(evaluation: Evaluation, is_novel: bool = False) -> pd.DataFrame:
    """Return the verdict rates as text, for the model's classes or for those that it lacks."""
    task = evaluation.model.task
    titles = {f"{name}_rate": format_verdict(name, task).capitalize() for name in Verdict}
    if is_novel:
        titles["identified_rate"] = "Wrongly identified"
        titles = {f"novel_{name}": title for name, title in titles.items()}
        return _tabulate_by_unit(evaluation, "Verdict", titles, "novel_count")
    if task == Task.REGRESSION and not evaluation.metrics["scan"]["ambiguous_rate"]:
        del titles["ambiguous_rate"]
    titles["wrong_identification_rate"] = "Wrongly identified"
    return _tabulate_by_unit(evaluation, "Verdict", titles, "count")


def format_interval(metrics: dict[str, float], name: str) -> str:
    """Return a metric with any interval, or an empty string if it is missing or undefined."""
    value, low, high = (metrics.get(name + suffix, np.nan) for suffix in ("", "_low", "_high"))
    if np.isnan(value):
        return ""
    if not low < high:
        return _format_value(value, name)
    return "{} ({} to {})".format(*(_format_value(item, name) for item in (value, low, high)))


def list_findings(evaluation: Evaluation) -> Iterator[str]:
    """Yield sentences on the errors, and on the limits of the evaluated set."""
    unit, model = evaluation.units[-1], evaluation.model
    rows = evaluation.get_rows(unit)
    if model.classes_ is None:
        yield from _describe_regression(evaluation.metrics[unit], unit)
    else:
        yield from _describe_classes(evaluation, unit, model.classes_)
    specimen_count = rows["group"].nunique()
    if 0 < specimen_count < _MIN_SPECIMEN_COUNT:
        yield f"The scores are imprecise, since few specimens were scored ({specimen_count})."
    yield from evaluation.warnings
    has_simulated_scans = np.any(evaluation.signals.metadata.get("simulated", 0))
    if has_simulated_scans or (model.provenance and model.provenance.is_simulated):
        yield "These are simulated data, which do not indicate the accuracy on real material."


def _format_value(value: float, name: str) -> str:
    if name in _METRICS_WITH_UNITS:
        return np.format_float_positional(value, 3, fractional=False, trim="-")
    return format(value, _NUMBER_FORMATS.get(name, ".1%"))


def _describe_regression(metrics: dict[str, float], unit: str) -> Iterator[str]:
    yield f"The RMSEP of {metrics['valid_count']} {unit}s is {format_interval(metrics, 'rmse')}."
    if metrics.get("bias_low", 0) > 0 or metrics.get("bias_high", 0) < 0:
        direction = "high" if metrics["bias"] > 0 else "low"
        size = _format_value(abs(metrics["bias"]), "bias")
        yield f"The predictions are significantly too {direction}, by {size} on average."


def _describe_classes(evaluation: Evaluation, unit: str, classes: np.ndarray) -> Iterator[str]:
    rows, novel_rows = evaluation.get_rows(unit), evaluation.get_rows(unit, Status.NOVEL_CLASS)
    if len(rows):
        yield f"{unit.capitalize()}s of the model's classes ({len(rows)}): {_count_outcomes(rows)}."
    if len(novel_rows):
        names = format_names(sorted(set(novel_rows["y_true"])))
        yield (
            f"{unit.capitalize()}s of classes that the model lacks ({len(novel_rows)}): "
            f"{_count_outcomes(novel_rows)}. The accuracy omits these classes: {names}"
        )
    untested = np.setdiff1d(classes, rows["y_true"].to_numpy(str)).tolist()
    if untested:
        yield f"Classes without a scored specimen ({len(untested)}): {format_names(untested)}"


def _count_outcomes(rows: pd.DataFrame) -> str:
    is_wrong = is_wrong_identification(rows)
    verdicts = rows["verdict"][~is_wrong].replace(Verdict.IDENTIFIED.value, "correctly identified")
    counts = [f"{count} {name}" for name, count in verdicts.value_counts().items()]
    return ", ".join([*counts, f"{is_wrong.sum()} wrongly identified"])


def _tabulate_by_unit(
    evaluation: Evaluation, heading: str, titles: dict[str, str], count_name: str
) -> pd.DataFrame:
    """Return a row for each of ``titles`` that has a value."""
    columns = {
        f"By {unit} (n = {metrics.get(count_name, 0)})": [
            format_interval(metrics, name) for name in titles
        ]
        for unit, metrics in evaluation.metrics.items()
    }
    table = pd.DataFrame(columns, index=list(titles.values()))
    return table[(table != "").any(axis=1)].reset_index(names=heading)
