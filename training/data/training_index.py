"""Recognition of a model's training scans and specimens in other data."""

import hashlib
from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np

from sdp.grouping import get_first_indices
from sdp.records import register_record
from sdp.signals import SignalSet, SpecimenOrigin
from sdp.specimens.checks import has_only_recording_ids
from sdp.specimens.ids import prefix_specimen_ids
from sdp.utils.text import normalize_name

_PROJECTION_COUNT = 16
# Distances between projections, as fractions of the scan's root mean square.
_MAX_EXACT_DISTANCE = 1e-6
_MAX_ROUNDED_DISTANCE = 2e-3
# A rounded duplicate is this much nearer to its original than to any other training scan.
_MAX_NEIGHBOR_RATIO = 0.1


@register_record
@dataclass(frozen=True, eq=False)
class TrainingIndex:
    """The scans and the specimens that a model was trained or calibrated on.

    Attributes:
        projections: A locality-sensitive hash of each distinct scan. Unlike a hash of its bytes, it
            still matches after unit conversion or rounding.
        scan_names: The name of the scan of each row of ``projections``.
        specimen_keys: See ``make_specimen_keys``. It is empty if the scans had no stated ids.
        is_complete: Whether all scans are indexed, or only the sample that an older file stored.
        row_hashes: The exact hashes that an older checkpoint stored of all its scans.
    """

    projections: np.ndarray
    scan_names: np.ndarray
    specimen_keys: list[str]
    is_complete: bool = True
    row_hashes: list[str] = field(default_factory=list)

    @classmethod
    def from_signals(cls, signals: SignalSet) -> Self:
        """Return the index of ``signals``."""
        rows = get_first_indices(signals.duplicate_ids)
        keys = make_specimen_keys(signals)
        return cls(
            projections=project_rows(signals.values)[rows].astype(np.float32),
            scan_names=signals.samples[rows],
            specimen_keys=[] if keys is None else np.unique(keys).tolist(),
        )

    def extend(self, signals: SignalSet) -> Self:
        """Return a copy that also indexes ``signals``."""
        other = self.from_signals(signals)
        return replace(
            self,
            projections=np.vstack([self.projections, other.projections]),
            scan_names=np.concatenate([self.scan_names, other.scan_names]),
            specimen_keys=sorted({*self.specimen_keys, *other.specimen_keys}),
        )

    def find_duplicates(self, values: np.ndarray) -> np.ndarray:
        """Return the name of the training scan that each row duplicates, or an empty string.

        Args:
            values: Scans on the model's axis and in its units.
        """
        from scipy.spatial import KDTree

        distances, neighbors = KDTree(self.projections).query(project_rows(values), k=2)
        nearest, second_nearest = distances.T / np.sqrt(_PROJECTION_COUNT)
        magnitudes = np.sqrt(np.mean(values**2, axis=1))
        rounding_limits = np.minimum(
            _MAX_ROUNDED_DISTANCE * magnitudes, _MAX_NEIGHBOR_RATIO * second_nearest
        )
        is_duplicate = nearest <= np.maximum(_MAX_EXACT_DISTANCE * magnitudes, rounding_limits)
        names = np.where(is_duplicate, self.scan_names[neighbors[:, 0]], "")
        if self.row_hashes:
            is_unnamed = np.isin(hash_rows(values), self.row_hashes) & ~is_duplicate
            names = np.where(is_unnamed, "(name not stored)", names)
        return names


def make_specimen_keys(signals: SignalSet) -> np.ndarray | None:
    """Return each scan's ``class/id``, or its id in regression, or None if no ids are stated.

    Numbering may restart in each class, so an id alone does not identify a specimen.
    """
    if signals.specimens is None or signals.specimen_origin == SpecimenOrigin.INFERRED:
        return None
    # File names such as 01.wav recur in unrelated sets of recordings.
    if has_only_recording_ids(signals):
        return None
    ids = _normalize_names(signals.specimens)
    if signals.labels is None:
        return ids
    return prefix_specimen_ids(ids, _normalize_names(signals.labels))


def project_rows(values: np.ndarray) -> np.ndarray:
    """Return random projections whose mean square difference estimates that of the rows."""
    channel_count = values.shape[1]
    # The signs are part of the stored format, so they come from a hash and not from a generator.
    digest = hashlib.shake_128(b"sdp-spectra").digest(channel_count * _PROJECTION_COUNT // 8)
    signs = 2.0 * np.unpackbits(np.frombuffer(digest, dtype=np.uint8)) - 1
    return values @ signs.reshape(channel_count, _PROJECTION_COUNT) / np.sqrt(channel_count)


def hash_rows(values: np.ndarray) -> np.ndarray:
    """Return a short hash of each row's bytes."""
    return np.array([hashlib.blake2b(row.tobytes(), digest_size=8).hexdigest() for row in values])


def _normalize_names(names: np.ndarray) -> np.ndarray:
    return np.array([normalize_name(name).casefold() for name in names.tolist()])
