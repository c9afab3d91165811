"""Data quality checks of a set of scans."""

import numpy as np
import pandas as pd

from sdp.screening import find_invalid_scans, format_invalid_scans
from sdp.signals import SignalSet
from sdp.utils.text import format_names

_OUTLIER_DISTANCE_RATIO = 5.0
_MIN_CLASS_SCANS = 5


def findings(signals: SignalSet) -> list[str]:
    """Check the scans for duplicates, failed measurements, outliers and untestable classes.

    Args:
        signals: The scans, with or without labels.

    Returns:
        A line for each kind of problem that occurs, with the affected scans or classes.
    """
    reasons = find_invalid_scans(signals)
    duplicates = pd.Series(signals.samples).groupby(signals.duplicate_ids, sort=False)
    duplicate_names = duplicates.agg(" = ".join)
    is_outlier = np.zeros(len(signals), dtype=bool)
    if not signals.is_waveform:
        is_outlier = find_outliers(signals) & (reasons == "")
    problems = {
        "Duplicates, which splits keep together": duplicate_names[duplicates.size() > 1],
        "Invalid scans, which training leaves out": format_invalid_scans(signals.samples, reasons),
        "Outliers": signals.samples[is_outlier],
        "Skipped files": signals.skipped,
    }
    if signals.has_y:
        y = pd.Series(signals.targets if signals.labels is None else signals.labels)
        has_conflict = y.groupby(signals.duplicate_ids, sort=False).nunique() > 1
        problems["Duplicates with different labels or targets"] = duplicate_names[has_conflict]
    if signals.labels is not None:
        counts = pd.Series(signals.groups).groupby(signals.labels).nunique()
        problems["Classes with one specimen, which cannot be tested"] = counts.index[counts < 2]
    return [
        f"{title} ({len(names)}): {format_names(list(names))}"
        for title, names in problems.items()
        if len(names)
    ]


def find_outliers(signals: SignalSet) -> np.ndarray:
    """Return a mask of the scans that lie unusually far from the median of their class."""
    is_outlier = np.zeros(len(signals), dtype=bool)
    for rows in signals.class_rows.values():
        if len(rows) < _MIN_CLASS_SCANS:
            continue
        residuals = signals.values[rows] - np.median(signals.values[rows], axis=0)
        # Spikes and noise are more prominent in the first difference than in the residuals.
        for deviations in (residuals, np.diff(residuals)):
            distances = np.linalg.norm(deviations, axis=1)
            limit = _OUTLIER_DISTANCE_RATIO * (np.median(distances) or np.inf)
            is_outlier[rows] |= distances > limit
    return is_outlier
