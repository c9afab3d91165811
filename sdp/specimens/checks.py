"""Checks of the specimen ids that a reader chose."""

from dataclasses import replace
from itertools import chain

import numpy as np

from sdp.exceptions import InputError
from sdp.grouping import encode_groups
from sdp.signals import SignalSet, SpecimenOrigin
from sdp.specimens.candidates import Candidate, list_column_candidates, list_name_candidates
from sdp.specimens.columns import get_specimen_rank, have_digits
from sdp.specimens.inference import MIN_SCANS, find_repeats, select_candidate
from sdp.specimens.similarity import ResidualEmbedding

_MAX_UNIQUE_FRACTION = 0.6
# Another grouping replaces the current ids only with this many times their z-score.
_MIN_Z_SCORE_RATIO = 1.2
_MIN_OVERRIDING_SIMILARITY = 0.3


def check_specimen_ids(signals: SignalSet) -> SignalSet:
    """Check the ids that the reader chose against the other columns, the names and the values.

    A column's ids are dropped if the data show that it does not hold the specimens, so that they
    can be inferred. Recordings are grouped if their names show that several are of one specimen.

    Raises:
        InputError: If the sources of specimen ids contradict each other.
    """
    origin = signals.specimen_origin
    if signals.specimens is None or not signals.has_y:
        return signals
    if has_only_recording_ids(signals):
        return _group_recordings(signals)
    if origin == SpecimenOrigin.GUESSED_COLUMN and not _divides_classes(signals):
        return replace(signals, specimens=None)
    if origin in (SpecimenOrigin.USER, SpecimenOrigin.INFERRED) or len(signals) < MIN_SCANS:
        return signals
    embedding = ResidualEmbedding(signals)
    if origin != SpecimenOrigin.DIRECTORY:
        _validate_specimen_columns(signals, embedding)
    better_candidate = _find_better_candidate(signals, embedding)
    if better_candidate is None:
        return signals
    if origin == SpecimenOrigin.DIRECTORY:
        raise InputError(
            f"{signals.source}: {signals.specimen_source} looks like specimens, but the scans are "
            f"grouped better by {better_candidate.source}. Give the specimen ids in labels.csv or "
            "with `pattern`, such as '{label}/*/{group}' for the file name or "
            "'{label}/{group}/*' for the subdirectory."
        )
    return replace(signals, specimens=None)


def has_only_recording_ids(signals: SignalSet) -> bool:
    """Return whether the scans are impacts whose only grouping is by recording."""
    return signals.has_impacts and np.array_equal(signals.specimen_names, signals.samples)


def _divides_classes(signals: SignalSet) -> bool:
    """Return whether a guessed column repeats an id, and has several ids in some class."""
    ids = encode_groups(signals.specimen_names)
    class_ids = np.zeros(len(signals), dtype=int)
    if signals.labels is not None:
        class_ids = encode_groups(signals.labels)
    if encode_groups(class_ids, ids).max() > class_ids.max():
        return ids.max() + 1 < len(signals)
    # Ids have digits, whereas a column such as 'tree' may also hold the species' common name.
    if ids.max() > 0 and np.array_equal(ids, class_ids) and have_digits(signals.specimen_names):
        raise InputError(
            f"{signals.source}: {signals.specimen_source} has one value for each class, so each "
            "class would be one specimen. Name the column of specimen ids with `columns.group`, "
            "or pass `independent=True` if every scan is of another specimen."
        )
    return False


def _validate_specimen_columns(signals: SignalSet, embedding: ResidualEmbedding) -> None:
    """Raise if another column that is named like specimen ids joins scans which these separate."""
    columns = {
        name: cells
        for name, cells in signals.annotations.items()
        if get_specimen_rank(name) is not None
    }
    for other in list_column_candidates(replace(signals, annotations=columns)):
        if embedding.test_groups(other.ids, signals.specimens).is_significant:
            raise InputError(
                f"{signals.source}: both {signals.specimen_source} and {other.source} look like "
                "specimen ids, and they group the scans differently. Name the column that "
                "identifies the physical specimen with `columns.group`."
            )


def _find_better_candidate(signals: SignalSet, embedding: ResidualEmbedding) -> Candidate | None:
    """Return a grouping that joins similar scans which the current ids separate, and is better."""
    ids = signals.specimen_names
    current = embedding.test_groups(ids)
    is_stated = signals.specimen_origin == SpecimenOrigin.STANDARD_COLUMN
    is_mostly_unique = len(set(ids)) > _MAX_UNIQUE_FRACTION * len(ids)
    # Stated ids are overridden only if they group scans that show no similarity at all.
    if is_stated and (current.is_significant or is_mostly_unique or signals.folds is not None):
        return None
    candidates = _list_alternatives(signals, embedding)
    # Repeats are fitted to the data, so they would outscore even the true ids.
    if not current.is_significant or is_mostly_unique:
        repeats = find_repeats(embedding)
        if repeats and embedding.test_groups(repeats.ids, ids).is_significant:
            candidates = candidates or [repeats]
    best = select_candidate(embedding, candidates)
    if best is None:
        return None
    evidence = embedding.test_groups(best.ids)
    if is_stated and evidence.excess_similarity < _MIN_OVERRIDING_SIMILARITY:
        return None
    return best if evidence.z_score > _MIN_Z_SCORE_RATIO * current.z_score else None


def _group_recordings(signals: SignalSet) -> SignalSet:
    if signals.independent or signals.folds is not None or len(signals) < MIN_SCANS:
        return signals
    embedding = ResidualEmbedding(signals)
    best = select_candidate(embedding, _list_alternatives(signals, embedding))
    if best is None:
        return signals
    return replace(
        signals,
        specimens=best.ids if signals.labels is None else signals.labels + "/" + best.ids,
        specimen_origin=SpecimenOrigin.INFERRED,
        specimen_source=best.source,
    )


def _list_alternatives(signals: SignalSet, embedding: ResidualEmbedding) -> list[Candidate]:
    """Return the columns and name parts that join similar scans which the current ids separate."""
    return [
        candidate
        for candidate in chain(list_column_candidates(signals), list_name_candidates(signals))
        if embedding.test_groups(candidate.ids, signals.specimens).is_significant
    ]
