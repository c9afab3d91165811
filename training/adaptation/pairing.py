"""Matching the specimens that were measured on two instruments."""

from typing import NamedTuple

import numpy as np

from sdp.exceptions import InputError
from sdp.signals import SignalSet

MIN_PAIR_COUNT = 5


class PairedScans(NamedTuple):
    """The scans of the shared specimens, and the index of each scan's specimen."""

    old: SignalSet
    new: SignalSet
    old_ids: np.ndarray
    new_ids: np.ndarray


def pair_specimens(old: SignalSet, new: SignalSet) -> PairedScans:
    """Return the scans of the specimens that both sets have, and raise if there are too few."""
    old_keys, new_keys = old.specimen_names, new.specimen_names
    if old.labels is not None and new.labels is not None:
        # Specimen numbers often restart in each class.
        old_keys = old.labels + "\n" + old_keys
        new_keys = new.labels + "\n" + new_keys
    elif old.labels is not None and len(set(old.labels + old_keys)) > len(set(old_keys)):
        raise InputError(f"{old.source} uses one id in several classes. Label {new.source} too.")
    keys = np.intersect1d(old_keys, new_keys)
    if len(keys) < MIN_PAIR_COUNT:
        raise InputError(
            f"{old.source} and {new.source} share {len(keys)} specimens, and a transfer needs "
            f"{MIN_PAIR_COUNT}. Measure more on both, and give each the same 'group' in both."
        )
    old_mask, new_mask = np.isin(old_keys, keys), np.isin(new_keys, keys)
    return PairedScans(
        old.take(old_mask),
        new.take(new_mask),
        np.searchsorted(keys, old_keys[old_mask]),
        np.searchsorted(keys, new_keys[new_mask]),
    )
