"""Metrics and verdict rates of a table of predictions that has ``y_true`` and ``group``."""

import numpy as np
import pandas as pd
from scipy import stats

from sdp.task import Task
from training.comparison.metrics import (
    PRIMARY_METRICS,
    compute_classification_metrics,
    compute_regression_metrics,
    name_interval,
)
from training.comparison.statistics import compute_proportion_interval
from training.postprocessing.predictions import CANDIDATE_SEPARATOR
from training.postprocessing.verdicts import Verdict


def compute_metrics(rows: pd.DataFrame, task: Task) -> dict[str, float]:
    """Return the metrics of the valid rows whatever their verdict, and the rate of each verdict."""
    valid_rows = select_valid_rows(rows)
    metrics = {PRIMARY_METRICS[task]: np.nan}
    if len(valid_rows):
        if task == Task.REGRESSION:
            metrics = compute_regression_metrics(valid_rows) | _compute_bias_interval(valid_rows)
        else:
            metrics = compute_classification_metrics(valid_rows)
        metrics |= _compute_coverage(valid_rows, task)
    metrics |= _compute_verdict_rates(rows)
    if task == Task.CLASSIFICATION:
        metrics |= _compute_rate("wrong_identification_rate", rows, is_wrong_identification(rows))
    return metrics | {"valid_count": len(valid_rows), "count": len(rows)}


def compute_novel_class_rates(rows: pd.DataFrame) -> dict[str, float]:
    """Return the count and the verdict rates of rows whose class the model lacks, if any."""
    if rows.empty:
        return {}
    rates = _compute_verdict_rates(rows) | {"count": len(rows)}
    return {f"novel_{name}": value for name, value in rates.items()}


def select_valid_rows(rows: pd.DataFrame) -> pd.DataFrame:
    """Return the rows that have a prediction."""
    return rows[rows["verdict"] != Verdict.INVALID]


def is_wrong_identification(rows: pd.DataFrame) -> pd.Series:
    """Return a mask of the rows that are identified as another class than their own."""
    return (rows["verdict"] == Verdict.IDENTIFIED) & (rows["prediction"] != rows["y_true"])


def is_covered(rows: pd.DataFrame, task: Task) -> np.ndarray:
    """Return a mask of the valid ``rows`` whose candidates or interval contain the true value."""
    if task == Task.REGRESSION:
        return rows["y_true"].between(rows["low"], rows["high"]).to_numpy()
    # A class name may itself contain the separator, so the candidates are not split.
    pairs = CANDIDATE_SEPARATOR + rows[["y_true", "candidates"]] + CANDIDATE_SEPARATOR
    return np.array([label in candidates for label, candidates in pairs.to_numpy()], dtype=bool)


def _compute_coverage(rows: pd.DataFrame, task: Task) -> dict[str, float]:
    if task == Task.REGRESSION and rows["low"].isna().all():
        return {}
    return _compute_rate("coverage", rows, is_covered(rows, task))


def _compute_verdict_rates(rows: pd.DataFrame) -> dict[str, float]:
    rates: dict[str, float] = {}
    for verdict in Verdict:
        rates |= _compute_rate(f"{verdict}_rate", rows, rows["verdict"] == verdict)
    return rates


def _compute_rate(name: str, rows: pd.DataFrame, mask: pd.Series | np.ndarray) -> dict[str, float]:
    if rows.empty:
        return {}
    interval = compute_proportion_interval(np.asarray(mask), rows["group"].to_numpy())
    return name_interval(name, interval)


def _compute_bias_interval(rows: pd.DataFrame) -> dict[str, float]:
    """Return the 95% t interval of the mean error, with a variance between specimens."""
    errors = rows["prediction"] - rows["y_true"]
    totals = (errors - errors.mean()).groupby(rows["group"]).sum()
    count = len(totals)
    if count < 2:
        return {}
    standard_error = np.sqrt((totals**2).sum() * count / (count - 1)) / len(rows)
    half_width = stats.t.ppf(0.975, count - 1) * standard_error
    return {"bias_low": errors.mean() - half_width, "bias_high": errors.mean() + half_width}
