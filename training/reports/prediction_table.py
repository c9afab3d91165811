"""The table of predictions as text for people to read."""

import pandas as pd

from sdp.task import Task
from training.postprocessing.verdicts import Verdict
from training.reports.verdict_labels import format_verdict


def format_predictions(table: pd.DataFrame, task: Task) -> pd.DataFrame:
    """Return the main columns of the table of ``Model.predict``, except those that are empty."""
    verdicts = table["verdict"]
    is_unknown = verdicts == Verdict.UNKNOWN
    cells = pd.DataFrame({"Sample": table["sample"]})
    if "time" in table:
        cells["Time (s)"] = _format_numbers(table["time"], "{:.3f}")
    cells["Verdict"] = verdicts.map(lambda verdict: format_verdict(verdict, task))
    if task == Task.REGRESSION:
        predictions = _format_numbers(table["prediction"], "{:.5g}")
        cells["Prediction"] = predictions.mask(is_unknown, "(" + predictions + ")")
        low, high = (_format_numbers(table[name], "{:.5g}") for name in ("low", "high"))
        cells["Interval"] = (low + " to " + high).mask(is_unknown | (low == ""), "")
    else:
        predictions, candidates = table["prediction"].fillna(""), table["candidates"].fillna("")
        cells["Prediction"] = predictions.mask(is_unknown, "(nearest: " + predictions + ")")
        cells["Confidence"] = _format_numbers(table["confidence"].mask(is_unknown), "{:.1%}")
        cells["Candidates"] = candidates.where(verdicts == Verdict.AMBIGUOUS, "")
    for name in table.columns.intersection(["claimed", "claim", "reason"]):
        cells[name.capitalize()] = table[name].fillna("")
    return cells.loc[:, (cells != "").any()].astype(str)


def _format_numbers(values: pd.Series, template: str) -> pd.Series:
    return (
        values.astype(object)
        .map(lambda value: "" if pd.isna(value) else template.format(value))
        .astype(str)
    )
