"""Selection of the specimen ids that splits and calibration use."""

from dataclasses import replace

import numpy as np

from sdp.grouping import encode_groups, get_first_indices
from sdp.signals import SignalSet, SpecimenOrigin
from sdp.specimens.checks import check_specimen_ids, has_only_recording_ids
from sdp.specimens.inference import infer_specimens


def resolve_specimens(signals: SignalSet, within_folds: bool = False) -> SignalSet:
    """Return labeled scans with the best available specimen ids.

    Stated ids come first, then a column or name part that groups similar scans, and last the
    repeats that the values and their order show.

    Args:
        signals: Scans with labels or targets.
        within_folds: Infer ids in each of ``signals.folds`` separately, so that no test row
            affects the grouping of the training rows, and no inferred specimen spans folds.

    Raises:
        InputError: If the sources of specimen ids contradict each other.
    """
    signals = check_specimen_ids(signals)
    if signals.specimens is not None or signals.independent or not signals.has_y:
        return signals
    partitions = np.zeros(len(signals), dtype=int)
    if within_folds and signals.folds is not None:
        partitions = signals.folds
    ids = np.empty(len(signals), dtype=int)
    sources = []
    for partition in np.unique(partitions):
        mask = partitions == partition
        candidate = infer_specimens(signals.take(mask))
        if candidate is None:
            ids[mask] = np.arange(mask.sum())
        else:
            ids[mask] = encode_groups(candidate.ids)
            sources.append(candidate.source)
    if not sources:
        return signals
    ids = encode_groups(partitions, ids)
    names = signals.samples[get_first_indices(ids)]
    if len(set(names)) < len(names):
        names = np.array([f"{name} ({index + 1})" for index, name in enumerate(names)])
    return replace(
        signals,
        specimens=names[ids],
        specimen_origin=SpecimenOrigin.INFERRED,
        specimen_source=sources[0],
    )


def describe_specimens(signals: SignalSet) -> str:
    """Return a sentence that states the source of the specimen ids."""
    if signals.specimens is None and signals.independent:
        return "Each scan is taken as its own specimen, as stated."
    if signals.specimens is None:
        return (
            "Each scan is taken as its own specimen: there are no specimen ids, and no repeat "
            "scans were found. Undetected repeats would make the scores too high, so add a "
            "'group' column if there are any."
        )
    if has_only_recording_ids(signals):
        return (
            "Each recording is taken as its own specimen. Several recordings of one piece would "
            "make the scores too high, so add a 'group' column to labels.csv if there are any."
        )
    sentence = f"Specimens: {len(set(signals.specimens))}, taken from {signals.specimen_source}."
    if signals.specimen_origin in (SpecimenOrigin.USER, SpecimenOrigin.STANDARD_COLUMN):
        return sentence
    return f"{sentence} To override that, pass `columns.group`, `pattern` or `independent=True`."
