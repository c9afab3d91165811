"""Maps and series that Renishaw WiRE exports as text: coordinates, axis value and intensity."""

from pathlib import Path

import numpy as np

from sdp.exceptions import InputError
from sdp.readers.builder import build_signal_set
from sdp.readers.column_scans import read_export_lines
from sdp.readers.numeric_block import parse_numeric_block
from sdp.readers.options import ReadOptions
from sdp.readers.tables.long_table import MAX_ROWS, group_rows
from sdp.signals import SignalSet


def read_renishaw_map(path: Path, options: ReadOptions) -> SignalSet:
    """Read a scan for each run of the axis."""
    block = parse_numeric_block(path, read_export_lines(path, options, MAX_ROWS // 2))
    positions = block.values[:, -2]
    intensities = block.values[:, -1]
    if block.width < 3 or not np.isfinite(positions).all():
        raise InputError(f"{path} has no valid axis column. Export it again.")
    # Coordinates do not delimit scans: a series may measure one position several times.
    rows = group_rows(path, np.cumsum(positions == positions[0]) - 1, positions)
    quantity = "intensity" if block.lines_above else None
    return build_signal_set(
        path,
        intensities[rows],
        positions[rows[0]],
        options,
        y_unit=quantity,
        average_repeated_channels=True,
    )
