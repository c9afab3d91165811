"""Detection of a table whose scans are rows, and of its header."""

from functools import partial
from pathlib import Path

import numpy as np

from sdp.readers.axes import (
    AXIS_NAME,
    MIN_CHANNELS,
    infer_layout,
    is_counter,
    make_layout_error,
    parse_channel,
    parse_positions,
    score_axis,
)
from sdp.readers.delimited import Header, find_header
from sdp.readers.metadata import METADATA_COLUMNS
from sdp.readers.options import ReadOptions
from sdp.readers.text import Text, split_cells

# Enough characters of a line to hold its first two cells.
_LINE_START_LENGTH = 400
_MAX_METADATA_ROW_COUNT = 10
_PROBED_COLUMN_COUNT = 100


def find_row_header(text: Text, options: ReadOptions) -> Header | None:
    """Return the header if the scans of ``text`` are its rows, or else None."""
    if options.layout == "columns":
        return None
    header = find_header(text, partial(_has_channel_names, options=options))
    if header and not options.layout and _is_transposed(text.path, header, options):
        return None
    return header


def get_metadata_names(options: ReadOptions) -> set[str]:
    """Return the lower-case names of the columns that have a meaning other than a channel."""
    return METADATA_COLUMNS | options.columns.specified_names


def _has_channel_names(cells: list[str], options: ReadOptions) -> bool:
    if len(cells) < 3 and not options.layout:
        return False
    axis = _parse_axis(cells, options)
    if len(axis) >= 2 and _has_metadata_name(cells, options):
        return True
    if len(axis) < max(2 if options.layout else MIN_CHANNELS, len(cells) // 2):
        return False
    # Without a leading name, the row could be a scan's values.
    if parse_channel(cells[0]):
        return score_axis(axis) > 0
    is_mostly_monotonic = abs(np.sign(np.diff(axis)).mean()) > 0.6
    return bool(options.layout or is_mostly_monotonic)


def _is_transposed(path: Path, header: Header, options: ReadOptions) -> bool:
    """Return whether the numbers in ``header`` are the names or metadata of scans in columns."""
    starts = [
        split_cells(line[:_LINE_START_LENGTH], header.separator) for line in header.lines_below
    ]
    starts = [cells[:2] for cells in starts if len(cells) > 1 and any(cells[:2])]
    row_names = [cells[0].lower() for cells in [header.cells, *starts[:_MAX_METADATA_ROW_COUNT]]]
    if len(set(row_names) & METADATA_COLUMNS) > 1:
        return True
    first_row = _parse_axis(header.cells, options)
    first_column, second_column = (parse_positions([cells[i] for cells in starts]) for i in (0, 1))
    # One name and then only numbers may as well be a metadata row, such as 'tree,1,1,2'.
    name, *others = header.cells
    has_only_numbers = not parse_channel(name) and len(first_row) == sum(map(bool, others))
    if has_only_numbers and _is_metadata_row(header, first_row, first_column):
        return True
    if _has_metadata_name(header.cells, options):
        if has_only_numbers and _may_be_ids(header, first_row, first_column):
            raise make_layout_error(path)
        return False
    for column_name, column in zip(header.cells, (first_column, second_column), strict=False):
        if AXIS_NAME.search(column_name) and score_axis(column[np.isfinite(column)]):
            return True
    has_index = is_counter(first_column) and not parse_channel(header.cells[1])
    return infer_layout(path, first_row, second_column if has_index else first_column) == "columns"


def _is_metadata_row(header: Header, first_row: np.ndarray, first_column: np.ndarray) -> bool:
    """Return whether an axis runs down the first column, and ``first_row`` resembles none."""
    is_number = np.isfinite(first_column)
    if not score_axis(first_column[is_number]):
        return False
    steps = np.diff(first_row)
    is_monotonic = (steps > 0).all() or (steps < 0).all()
    is_even = score_axis(np.sort(first_row))
    previous_row = split_cells("".join(header.lines_above[-1:]), header.separator)
    follows_full_row = len(previous_row) == len(header.cells) and all(previous_row[1:])
    if follows_full_row and (
        previous_row[0].lower() in METADATA_COLUMNS or AXIS_NAME.search(previous_row[0])
    ):
        return True
    # Other metadata rows above or below show that the first column holds more than scan ids.
    if follows_full_row or not is_number[0]:
        if len(first_row) < MIN_CHANNELS:
            return True
        may_be_ids = (np.diff(first_column[is_number]) == 1).all()
        may_be_metadata = not is_even or (steps == 1).all()
        return bool(may_be_metadata and (not may_be_ids or _is_smoother_down(header)))
    return not is_even and not is_monotonic and not is_counter(first_column)


def _may_be_ids(header: Header, first_row: np.ndarray, first_column: np.ndarray) -> bool:
    """Return whether a header such as ``sample,101,102`` may name scans above an axis column."""
    if not (np.diff(first_row) == 1).all() or not score_axis(first_column):
        return False
    if first_column[1] - first_column[0] != 1:
        return len(first_column) > len(first_row) or _is_smoother_down(header)
    return not is_counter(first_column) and _is_smoother_down(header)


def _is_smoother_down(header: Header) -> bool:
    """Return whether the first values vary much more smoothly from row to row than along a row."""
    rows = map(header.get_row, range(len(header.get_filled_lines())))
    numeric_rows = (row[1 : _PROBED_COLUMN_COUNT + 1] for row in rows if parse_channel(row[0]))
    values = np.array([*map(parse_positions, numeric_rows)], ndmin=2)
    if min(values.shape) < 2:
        return False
    with np.errstate(all="ignore"):
        down, across = (
            np.diff(mean).var() / mean.var() for mean in (values.mean(1), values.mean(0))
        )
    return bool(down < across / 4)


def _parse_axis(cells: list[str], options: ReadOptions) -> np.ndarray:
    reserved_names = options.columns.specified_names
    positions = parse_positions([cell for cell in cells if cell.lower() not in reserved_names])
    return positions[np.isfinite(positions)]


def _has_metadata_name(cells: list[str], options: ReadOptions) -> bool:
    return not get_metadata_names(options).isdisjoint(cell.lower() for cell in cells)
