"""The text that ``sdp predict`` prints about specimens and rejected scans."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from sdp.screening import describe_excluded_scans, format_invalid_scans
from sdp.signals import SignalSet
from sdp.utils.text import format_names
from training.postprocessing.scan_scores import ScanScores
from training.postprocessing.verdicts import Reason


def list_prediction_notes(
    scores: ScanScores, first_part: SignalSet, table: pd.DataFrame
) -> Iterator[str]:
    """Yield lines on the specimens, the invalid scans and the scans on another scale.

    Args:
        scores: The scores of all scans.
        first_part: The first scans that were read, which tell the source of the specimen ids.
        table: The result of ``tabulate_predictions`` with ``detailed=True``.
    """
    yield _describe_specimen_source(scores, first_part)
    if first_part.excluded:
        yield describe_excluded_scans(first_part.excluded)
    metadata = scores.metadata
    names = list(dict.fromkeys(format_invalid_scans(metadata["sample"], metadata["invalid"])))
    if names:
        yield f"Invalid scans, which have no result ({len(names)}): {format_names(names)}."
    mismatch_count = (table["unknown_reason"] == Reason.SCALE_MISMATCH).sum()
    if mismatch_count:
        yield (
            f"{mismatch_count} of {len(table)} results are unknown because their "
            f"{Reason.SCALE_MISMATCH}. If that is most of them, check the units (`y_unit`) and "
            "the instrument."
        )


def _describe_specimen_source(scores: ScanScores, first_part: SignalSet) -> str:
    specimen_count = scores.specimen_ids.max() + 1
    if specimen_count == scores.metadata["sample"].nunique():
        unit = "recording" if "time" in scores.metadata else "scan"
        return f"Each {unit} is taken as its own specimen."
    if first_part.specimens is None or np.array_equal(first_part.specimens, first_part.samples):
        return f"Specimens: {specimen_count}, taken from the subdirectories."
    return f"Specimens: {specimen_count}, taken from {first_part.specimen_source}."
