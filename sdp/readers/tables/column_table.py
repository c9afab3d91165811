"""Tables whose axis is a column: one spectrum as x and y, or a column for each scan."""

from typing import Any

import numpy as np
import pandas as pd

from sdp.readers.axes import (
    MAX_AXIS_VALUE,
    find_off_axis_indices,
    is_counter,
    make_time_axis,
    parse_channel,
)
from sdp.readers.builder import build_signal_set, convert_to_common_quantity
from sdp.readers.cell_table import CellTable
from sdp.readers.column_names import describe_columns
from sdp.readers.column_scans import select_columns
from sdp.readers.metadata import read_metadata, read_row_quantities
from sdp.readers.numeric_block import NumericBlock
from sdp.readers.options import ReadOptions
from sdp.readers.tables.column_axes import (
    align_columns,
    assign_axis_columns,
    find_axis_column,
    validate_axis,
    validate_orientation,
)
from sdp.readers.tables.layout import get_metadata_names
from sdp.readers.tables.text_rows import TextRows, classify_text_rows, is_axis_name
from sdp.readers.text import make_encoding_error
from sdp.signals import SignalSet
from sdp.units import SECONDS_PER_UNIT, find_quantity, find_x_unit


def read_column_table(block: NumericBlock, options: ReadOptions) -> SignalSet:
    """Read the scans in the columns of ``block``, with names, metadata and units from its text."""
    path = block.path
    metadata_names = get_metadata_names(options)
    axis_column = find_axis_column(block)
    block = _drop_numeric_title(block, axis_column)
    rows = classify_text_rows(block, axis_column, metadata_names)
    names = [rows.get_column_name(column) for column in range(block.width)]

    has_metadata = any(row[axis_column].lower() in metadata_names for row in rows.metadata)
    is_axis_stated = bool(options.layout) or has_metadata or is_axis_name(names[axis_column])
    if not is_axis_stated and (axis_column == 0 or not any(names)):
        validate_orientation(block, has_names=any(names))
    axis_notes = validate_axis(block, axis_column, is_axis_stated or block.width == 2)

    axis_columns = assign_axis_columns(block, names, axis_column)
    blocks = describe_columns({column: names[column] for column in axis_columns})
    columns, role_notes = select_columns(path, blocks, options)
    table = _transpose_metadata(block, rows, axis_column, columns)
    metadata: dict[str, Any] = read_metadata(table, options)

    x_unit = metadata.pop("x_unit") or _find_x_unit(block, names[axis_columns[columns[0]]])
    selected_axes = {column: axis_columns[column] for column in columns}
    axis, values, alignment_notes = align_columns(block, selected_axes, x_unit, options)
    if "sample_rate" not in metadata["metadata"]:
        axis, x_unit = _resolve_time_axis(block, axis, x_unit)

    quantities = read_row_quantities(table)
    if quantities is None and not metadata["y_unit"]:
        quantities = _find_quantities(block, [names[column] for column in columns])
    if quantities is not None and len(set(quantities)) > 1:
        metadata["y_unit"] = convert_to_common_quantity(path, values, quantities, options.to)
    elif quantities is not None:
        metadata["y_unit"] = str(quantities[0])
    if metadata["samples"] is None:
        metadata["samples"] = _find_scan_names(rows, columns)
    if metadata["samples"] is not None and "\ufffd" in "".join(metadata["samples"]):
        raise make_encoding_error(path, options.encoding)
    metadata["notes"] = axis_notes + role_notes + alignment_notes + metadata.get("notes", ())
    return build_signal_set(
        path, values, axis, options, x_unit, average_repeated_channels=True, **metadata
    )


def _drop_numeric_title(block: NumericBlock, axis_column: int) -> NumericBlock:
    """Drop a first or second row whose numbers are not on the axis of the others."""
    axis = block.values[:, axis_column]
    if not (np.abs(axis) < MAX_AXIS_VALUE).all():
        return block
    titles = [row for row in find_off_axis_indices(axis) if row < 2]
    return block.take_rows(np.delete(np.arange(len(axis)), titles)) if titles else block


def _transpose_metadata(
    block: NumericBlock, rows: TextRows, axis_column: int, columns: list[int]
) -> CellTable:
    """Return the metadata rows as columns, as in a table whose scans are rows."""
    cells = {
        index: pd.array([row[column] or None for column in columns], dtype="str")
        for index, row in enumerate(rows.metadata)
    }
    header = [row[axis_column] for row in rows.metadata]
    frame = pd.DataFrame(cells, np.add(columns, 1))
    return CellTable(block.path, header, frame, block.decimal, ("column", "row"))


def _find_x_unit(block: NumericBlock, axis_name: str) -> str | None:
    _, first_unit = parse_channel(block.first_cell) or (0, "")
    return block.fields.get_x_unit() or find_x_unit(axis_name) or find_x_unit(first_unit)


def _resolve_time_axis(
    block: NumericBlock, axis: np.ndarray, x_unit: str | None
) -> tuple[np.ndarray, str | None]:
    """Return the axis and its unit, with a stated sample interval applied to a waveform."""
    interval = block.fields.get_sample_interval()
    if interval and not x_unit and is_counter(axis):
        return axis * interval, "s"
    # Rounded times repeat, and must not be averaged as a stitched spectrum's channels are.
    if x_unit in SECONDS_PER_UNIT and (np.diff(axis) == 0).any():
        interval = interval and interval / SECONDS_PER_UNIT[x_unit]
        return make_time_axis(block.path, axis, interval), x_unit
    return axis, x_unit


def _find_quantities(block: NumericBlock, names: list[str]) -> np.ndarray | None:
    """Return each scan's quantity from the header's fields or its column's name, or None."""
    stated = block.fields.get_quantity()
    quantities = [find_quantity(name, allow_symbols=len(names) == 1) for name in names]
    # A field such as 'Reflectance (percent)' is more specific than the name 'Reflectance'.
    if stated and all(stated.startswith(quantity or "") for quantity in quantities):
        return np.array([stated])
    return np.array(quantities) if all(quantities) else None


def _find_scan_names(rows: TextRows, columns: list[int]) -> list[str] | None:
    """Return the first header row that names every scan, unless it gives them all one name.

    A single scan is named after its file.
    """
    for row in rows.header_rows:
        names = [row[column] for column in columns]
        if all(names) and len(set(names)) > 1 and not all(map(find_quantity, set(names) - {"ABS"})):
            return names
        if all(names) and len(set(names)) == len(names) > 1:
            return names
    return None
