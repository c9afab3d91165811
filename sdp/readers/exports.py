"""Recognition of the files in a directory that only repeat other files' scans."""

import re
from collections import defaultdict
from collections.abc import Callable
from pathlib import Path

import numpy as np

from sdp.alignment import convert_units, resample
from sdp.corrections import splice_detectors
from sdp.exceptions import InputError
from sdp.readers.builder import get_scan_name
from sdp.signals import SignalSet

# The first columns of the tables that sdp predict and sdp compare write.
_RESULT_HEADER = re.compile(
    rb"(\xef\xbb\xbf)?(sample,prediction,confidence|method,(\w+,)+\w+\r?\n)"
)
_DEFAULT_TABLE = "table.csv"


def is_result_table(path: Path) -> bool:
    """Return whether ``path`` is a table of predictions or scores, and not of scans."""
    with path.open("rb") as file:
        return bool(_RESULT_HEADER.match(file.read(1024)))


def find_repeated_exports(files: dict[str, SignalSet]) -> set[str]:
    """Of x.csv, x_a.csv and x_r.csv, or of x.asd and x.txt, return all but the most informative.

    A ``table.csv`` that ``sdp convert`` made from the only other file is returned too.
    """
    if len(files) == 2 and _DEFAULT_TABLE in files:
        (original,) = (signals for name, signals in files.items() if name != _DEFAULT_TABLE)
        if _is_export(files[_DEFAULT_TABLE], original):
            return {_DEFAULT_TABLE}
    families = defaultdict(list)
    for name in files:
        families[re.sub(r"(_[ari])?(\.\w+)+$", "", name, flags=re.IGNORECASE)].append(name)
    repeated = set()
    for names in families.values():
        names.sort(key=lambda name: (not files[name].y_unit, len(get_scan_name(name))))
        best = files[names[0]]
        for name in names[1:]:
            is_counts = name.lower().endswith("_i.csv") and best.y_unit and not files[name].y_unit
            if is_counts or _is_export(files[name], best):
                repeated.add(name)
    return repeated


def find_converted_rows(
    table: SignalSet, file_names: dict[str, str], read_file: Callable[[str], SignalSet]
) -> np.ndarray:
    """Return a mask of the rows of ``table`` that ``sdp convert`` made from other files.

    Args:
        table: The scans of one file.
        file_names: The directory's other files, by the scan name that each gives.
        read_file: Returns the scans of one of those files.
    """
    sources = [file_names.get(name.partition("#")[0]) for name in table.samples.tolist()]
    is_converted = np.array([source is not None for source in sources])
    if not is_converted.any():
        return is_converted
    row = int(is_converted.argmax())
    try:
        original = read_file(str(sources[row]))
    except InputError:
        return np.zeros(len(table), dtype=bool)
    return is_converted & _is_export(table.take(slice(row, row + 1)), original.take(slice(1)))


def _is_export(export: SignalSet, original: SignalSet) -> bool:
    """Return whether these are the same scans, but for units, range, splicing and rounding."""
    if len(export) != len(original):
        return False
    try:
        if export.spliced:
            original = splice_detectors(original, export.joins, export.join_unit)
        original = convert_units(original, export.x_unit, export.y_unit)
        if len(original.axis) != len(export.axis):
            original = resample(original, export.axis, export.source)
    except InputError:
        return False
    tolerance = 1e-4 * np.abs(original.values).max()
    return np.allclose(export.values, original.values, rtol=0, atol=tolerance)
