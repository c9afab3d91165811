"""Candidate specimen ids from the scans' columns, names and targets."""

import re
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import pandas as pd

from sdp.signals import SignalSet

_NAME_PART = re.compile(r"\d+|[^\W\d_]+")
_MAX_NAME_PARTS = 16


class Candidate(NamedTuple):
    """An id for each scan, and a description of the source of the ids."""

    ids: np.ndarray
    source: str


def list_column_candidates(signals: SignalSet) -> Iterator[Candidate]:
    """Yield each annotation column. A scan with an empty cell is its own specimen."""
    for name, ids in signals.annotations.items():
        yield Candidate(np.where(ids == "", signals.samples, ids), f"column '{name}'")


def list_name_candidates(signals: SignalSet) -> Iterator[Candidate]:
    """Yield the prefixes, suffixes and single parts of the scans' names, with their directories."""
    names = signals.samples.tolist()
    parts = [list(_NAME_PART.finditer(name)) for name in names]
    part_count = min(max(map(len, parts)), _MAX_NAME_PARTS)
    selections = [slice(None, stop) for stop in range(-1, -part_count, -1)]
    selections += [slice(None, stop) for stop in range(1, part_count)]
    selections += [slice(start, None) for start in range(1, part_count)]
    selections += [slice(index, index + 1) for index in range(1, part_count)]
    selections += [slice(index - 1, index) for index in range(-1, -part_count, -1)]
    for selection in selections:
        ids = []
        for name, matches in zip(names, parts, strict=True):
            selected = matches[selection]
            ids.append(name[selected[0].start() : selected[-1].end()] if selected else name)
        yield Candidate(np.array(ids), f"a part of the scan names ('{ids[0]}' in '{names[0]}')")


def list_target_candidates(signals: SignalSet) -> Iterator[Candidate]:
    """Yield the groupings by equal target, since repeat scans share one reference measurement."""
    targets = pd.Series(signals.targets)
    run_ids = (targets != targets.shift()).cumsum().to_numpy(dtype=str)
    yield Candidate(run_ids, "consecutive rows with equal targets")
    yield Candidate(targets.to_numpy(dtype=str), "equal targets")
