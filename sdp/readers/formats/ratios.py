"""The ratio of a sample's signal to a reference, for files that store only the two signals."""

from pathlib import Path

import numpy as np


def divide_by_reference(
    path: Path, sample: np.ndarray, reference: np.ndarray
) -> tuple[np.ndarray, tuple[str, ...]]:
    """Return ``sample / reference``, and a note if the reference is 0 in some channels.

    The ratio is 0 in those channels, like that of a dead detector. The scan is then a failed
    measurement rather than an unreadable file.
    """
    with np.errstate(all="ignore"):
        ratio = np.divide(sample, reference, dtype=float)
    if reference.all():
        return ratio, ()
    is_zero = reference == 0
    note = f"{path}: the reference is 0 in {is_zero.sum()} channels, whose ratio was set to 0."
    return np.where(is_zero, 0, ratio), (note,)
