"""Regrouping of new scans into batches for prediction."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace

import numpy as np

from sdp.alignment import concatenate_scans
from sdp.grouping import average_by_group, encode_groups
from sdp.signals import SignalSet
from sdp.specimens.ids import qualify_specimen_ids

_BATCH_SIZE = 512


def iterate_batches(
    parts: Iterable[SignalSet], align_signals: Callable[[SignalSet], SignalSet]
) -> Iterator[SignalSet]:
    """Yield the scans, after ``align_signals``, in batches. Parts are joined or split as needed."""
    pending: list[SignalSet] = []
    for part in parts:
        for start in range(0, len(part), _BATCH_SIZE):
            batch = align_signals(part.take(slice(start, start + _BATCH_SIZE)))
            if pending and not _can_join(pending, batch):
                yield concatenate_scans(pending)
                pending = []
            pending.append(batch)
    yield concatenate_scans(pending)


def _can_join(pending: list[SignalSet], batch: SignalSet) -> bool:
    """Return whether ``batch`` and ``pending`` are within the batch size, with the same fields."""
    first = pending[0]
    return (
        sum(map(len, pending)) + len(batch) <= _BATCH_SIZE
        and first.metadata.keys() == batch.metadata.keys()
        and first.get_per_scan_fields().keys() == batch.get_per_scan_fields().keys()
    )


def replace_with_specimen_means(signals: SignalSet) -> SignalSet:
    """Replace each scan's values with the mean of its specimen's valid scans."""
    if signals.specimens is None or signals.invalid_reasons is None:
        return signals
    group_ids = encode_groups(qualify_specimen_ids(signals.specimens, signals.specimen_scopes))
    is_valid = (signals.invalid_reasons == "")[:, None]
    means = average_by_group(np.where(is_valid, signals.values, np.nan), group_ids)[group_ids]
    return replace(signals, values=np.where(is_valid, means, signals.values))
