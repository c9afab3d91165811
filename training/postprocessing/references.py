"""The reference scans that a model keeps."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from sdp.grouping import average_by_group, encode_groups, find_central_indices
from sdp.model_selection import make_subsample_mask
from sdp.records import register_record
from sdp.signals import SignalSet

_MAX_REFERENCE_COUNT = 1000


@register_record
@dataclass(frozen=True, eq=False)
class ReferenceLibrary:
    """The scan nearest to the centroid of each training specimen.

    Attributes:
        values: One row a reference.
        specimen_names: The specimen of each reference.
        y: The label or the target of each reference.
        out_of_fold_scores: The mean scores of each specimen's scans, or NaN if it has none.
    """

    values: np.ndarray
    specimen_names: np.ndarray
    y: np.ndarray
    out_of_fold_scores: np.ndarray

    @classmethod
    def from_signals(cls, signals: SignalSet, scores: np.ndarray, indices: np.ndarray) -> Self:
        """Return the library of the scans at ``indices``, given every scan's ``scores``."""
        specimen_ids = encode_groups(signals.groups, signals.y)
        return cls(
            signals.values[indices].astype(np.float32),
            signals.specimen_names[indices],
            signals.y[indices],
            average_by_group(scores, specimen_ids)[specimen_ids[indices]],
        )

    @property
    def is_scored(self) -> np.ndarray:
        """A mask of the references that have out-of-fold scores."""
        return ~np.isnan(self.out_of_fold_scores[:, 0])


def select_reference_indices(signals: SignalSet, seed: int | None) -> np.ndarray:
    """Return the index of one central scan for each of a bounded sample of specimens."""
    indices = find_central_indices(signals.values, encode_groups(signals.groups, signals.y))
    return indices[
        make_subsample_mask(signals.y[indices], signals.task, _MAX_REFERENCE_COUNT, seed)
    ]
