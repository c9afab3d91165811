"""The table of predictions, for scans, recordings or specimens."""

from dataclasses import replace

import numpy as np
import pandas as pd
from scipy.special import softmax

from sdp.exceptions import InputError
from sdp.grouping import average_by_group, encode_groups, get_first_indices
from sdp.screening import format_invalid_scans
from sdp.utils.text import format_names
from training.postprocessing.calibrator import Calibrator
from training.postprocessing.claims import check_claim
from training.postprocessing.classification import ClassificationCalibrator
from training.postprocessing.scan_scores import ScanScores
from training.postprocessing.scores import decode_scores
from training.postprocessing.verdicts import Verdict

CANDIDATE_SEPARATOR = " | "
# A class that this fraction of a specimen's scans are identified as stays a candidate.
_MIN_MINORITY_FRACTION = 0.2


def tabulate_predictions(
    scans: ScanScores,
    classes: np.ndarray | None,
    calibrator: Calibrator | None,
    by_specimen: bool = False,
    each_impact: bool = False,
    claimed: str | None = None,
    detailed: bool = False,
) -> pd.DataFrame:
    """Return the table that ``Model.predict`` documents.

    With ``detailed``, two more columns hold the parts of ``reason``: ``unknown_reason``, which is a
    ``Reason`` or empty, and ``left_out``, which names the invalid scans of a valid row.
    """
    if by_specimen:
        scans = scans.group_by_directory(classes)
    metadata, specimen_ids = scans.metadata, scans.specimen_ids
    names = scans.specimen_names if by_specimen else metadata["sample"].to_numpy()
    by_recording = "time" in metadata and not each_impact
    if by_specimen:
        row_ids = specimen_ids
    else:
        row_ids = encode_groups(names) if by_recording else np.arange(len(metadata))
    first_indices = get_first_indices(row_ids)

    table = _predict_groups(scans, row_ids, classes, calibrator)
    table.insert(0, "sample", names[first_indices])
    counts = table.pop("count")
    if by_specimen or by_recording:
        table["impacts" if "time" in metadata else "scans"] = counts
    elif "time" in metadata:
        table["time"] = metadata["time"]
    if calibrator and (claimed or "claimed" in metadata):
        _add_claim_columns(table, _collect_claims(metadata, row_ids, claimed), calibrator)
    if "candidates" in table:
        table["candidates"] = table["candidates"].map(CANDIDATE_SEPARATOR.join, na_action="ignore")
    if "specimen" in metadata and specimen_ids.max() < row_ids.max():
        specimen_table = _predict_groups(scans, specimen_ids, classes, calibrator)
        specimen_table = specimen_table.iloc[specimen_ids[first_indices]]
        table["specimen"] = scans.specimen_names[first_indices]
        for name in specimen_table.columns.intersection(["prediction", "confidence", "verdict"]):
            table[f"specimen_{name}"] = specimen_table[name].to_numpy()
    if calibrator:
        # The reason is the last column.
        table["reason"] = table.pop("reason")
    internal_columns = ["excluded_classes"] + ([] if detailed else ["unknown_reason", "left_out"])
    return table.drop(columns=internal_columns, errors="ignore").set_index(first_indices)


def _predict_groups(
    scans: ScanScores,
    group_ids: np.ndarray,
    classes: np.ndarray | None,
    calibrator: Calibrator | None,
) -> pd.DataFrame:
    """Return one row for the mean of each group's valid scans, with their ``count``."""
    if calibrator:
        scans = discard_outliers(scans, group_ids, calibrator)
    scores = average_by_group(scans.scores, group_ids)
    counts = np.bincount(group_ids, scans.is_valid).astype(int)
    if calibrator:
        table = _assign_verdicts(scans, group_ids, scores, counts, calibrator)
        _describe_invalid_scans(table, scans.metadata, group_ids, counts)
    else:
        confidences = np.nan if classes is None else softmax(scores, axis=1).max(axis=1)
        predictions = decode_scores(scores, classes)
        table = pd.DataFrame({"prediction": predictions, "confidence": confidences})
    for name in table.columns.intersection(["prediction", "confidence", "candidates"]):
        table[name] = table[name].where(counts > 0)
    return table.assign(count=counts)


def _assign_verdicts(
    scans: ScanScores,
    group_ids: np.ndarray,
    scores: np.ndarray,
    counts: np.ndarray,
    calibrator: Calibrator,
) -> pd.DataFrame:
    """Apply to each group the thresholds for its number of scans."""
    assert scans.diagnostics is not None
    diagnostics = scans.diagnostics.map_rows(lambda rows: average_by_group(rows, group_ids))
    is_required = _find_minority_classes(scans, group_ids, calibrator)
    parts = []
    for thresholds in calibrator.thresholds:
        matching = [n for n in np.unique(counts) if calibrator.get_thresholds(n) is thresholds]
        rows = np.flatnonzero(np.isin(counts, matching))
        if len(rows):
            part = calibrator.assign_verdicts(
                scores[rows],
                diagnostics.map_rows(lambda matrix, rows=rows: matrix[rows]),  # type: ignore[misc]
                thresholds,
                is_required[rows],
            )
            parts.append(part.set_index(rows))
    return pd.concat(parts).sort_index()


def discard_outliers(
    scans: ScanScores, group_ids: np.ndarray, calibrator: Calibrator
) -> ScanScores:
    """Treat a minority of distant scans as invalid, since one would dominate its group's mean."""
    assert scans.diagnostics is not None
    max_distance = calibrator.get_thresholds(1).max_neighbor_distance
    is_distant = scans.diagnostics.neighbor_distances > max_distance
    is_minority = np.bincount(group_ids, is_distant) < np.bincount(group_ids, scans.is_valid) / 2
    is_outlier = is_distant & is_minority[group_ids]
    if not is_outlier.any():
        return scans
    reasons = scans.metadata["invalid"].mask(is_outlier, "outlier")
    return replace(
        scans.discard_scores(is_outlier), metadata=scans.metadata.assign(invalid=reasons)
    )


def _find_minority_classes(
    scans: ScanScores, group_ids: np.ndarray, calibrator: Calibrator
) -> np.ndarray:
    """Return a mask of the classes that enough of a group's scans are singly identified as."""
    group_count = group_ids.max() + 1
    if not isinstance(calibrator, ClassificationCalibrator) or group_count == len(group_ids):
        return np.zeros((group_count, 1), dtype=bool)
    assert scans.diagnostics is not None
    table = calibrator.assign_verdicts(
        scans.scores, scans.diagnostics, calibrator.get_thresholds(1)
    )
    labels = table["prediction"].where(table["verdict"] == Verdict.IDENTIFIED, "")
    is_identified_as = labels.to_numpy(dtype=str)[:, None] == calibrator.classes
    return average_by_group(is_identified_as.astype(float), group_ids) >= _MIN_MINORITY_FRACTION


def _describe_invalid_scans(
    table: pd.DataFrame, metadata: pd.DataFrame, group_ids: np.ndarray, counts: np.ndarray
) -> None:
    """Mark the rows without valid scans, and name the scans that were left out of other rows."""
    reasons = table["reason"].tolist()
    left_out = [""] * len(table)
    is_invalid = (metadata["invalid"] != "").to_numpy()
    for row, scans in metadata[is_invalid].groupby(group_ids[is_invalid]):
        if not counts[row]:
            reasons[row] = ", ".join(scans["invalid"].unique())
            continue
        names = dict.fromkeys(format_invalid_scans(scans["sample"], scans["invalid"]))
        left_out[row] = format_names(list(names))
        reasons[row] = "; ".join(filter(None, [reasons[row], f"left out: {left_out[row]}"]))
    table["verdict"] = table["verdict"].where(counts > 0, Verdict.INVALID.value)
    table["unknown_reason"] = table["reason"].where(counts > 0, "")
    table["left_out"] = left_out
    table["reason"] = reasons


def _collect_claims(
    metadata: pd.DataFrame, group_ids: np.ndarray, default_claim: str | None
) -> np.ndarray:
    claims = metadata.get("claimed", pd.Series("", metadata.index))
    claims = claims.replace("", np.nan).groupby(group_ids)
    has_several = claims.nunique() > 1
    if has_several.any():
        name = metadata["sample"][get_first_indices(group_ids)[has_several.argmax()]]
        raise InputError(f"The specimen of scan '{name}' has several claimed classes. Give it one.")
    return claims.first().fillna(default_claim or "").to_numpy()


def _add_claim_columns(table: pd.DataFrame, claims: np.ndarray, calibrator: Calibrator) -> None:
    if not isinstance(calibrator, ClassificationCalibrator):
        raise InputError("A regression model cannot check a claimed class.")
    classes, testable_classes = calibrator.classes.tolist(), calibrator.testable_classes.tolist()
    table["claimed"] = claims
    rows = table[["claimed", "verdict", "candidates", "excluded_classes"]].itertuples(index=False)
    table["claim"] = [
        check_claim(claim, verdict, candidates, excluded_classes, classes, testable_classes)
        for claim, verdict, candidates, excluded_classes in rows
    ]
