"""Long tables, with one row for each channel of each scan."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from sdp.exceptions import InputError
from sdp.readers.axes import AXIS_NAME, parse_channel
from sdp.readers.builder import build_signal_set
from sdp.readers.cell_table import CellTable
from sdp.readers.column_names import describe_columns
from sdp.readers.column_scans import select_columns
from sdp.readers.delimited import Header, concatenate_chunks, find_header, read_table_chunks
from sdp.readers.metadata import METADATA_COLUMNS, read_metadata
from sdp.readers.notation import is_number, parse_number
from sdp.readers.options import ReadOptions
from sdp.readers.roles import Role
from sdp.readers.text import Text
from sdp.signals import SignalSet
from sdp.units import find_quantity, find_x_unit

# A long table is held in memory whole.
MAX_ROWS = 10_000_000

_MAX_COLUMNS = 40
_PROBED_ROW_COUNT = 5


def find_long_header(text: Text) -> Header | None:
    """Return the header of a table that has an axis column and a column of scan ids, or None."""
    header = find_header(text, lambda cells: _find_axis_column(cells) is not None, _MAX_COLUMNS)
    if header is None or (axis_column := _find_axis_column(header.cells)) is None:
        return None
    columns = list(zip(*map(header.get_row, range(_PROBED_ROW_COUNT)), strict=True))
    if not all(map(is_number, columns[axis_column])):
        return None
    for index, (name, cells) in enumerate(zip(header.cells, columns, strict=True)):
        is_id_column = index < axis_column or name.lower() in METADATA_COLUMNS
        is_id = parse_number(cells[0]) is None or (is_id_column and cells[0].isdecimal())
        if name and is_id and len(set(cells)) == 1:
            return header
    # The ids may vary fastest.
    return header if len(set(columns[axis_column][:3])) == 1 else None


def read_long_table(text: Text, header: Header, options: ReadOptions) -> SignalSet:
    """Read a long table. The n-th row with a given axis value belongs to the n-th scan."""
    path = text.path
    axis_column = _find_axis_column(header.cells)
    assert axis_column is not None
    # A point in the axis is ambiguous beside decimal commas in the other columns.
    header.infer_decimal_mark(path, list(range(len(header.cells))))
    chunks = []
    row_count = 0
    for chunk in read_table_chunks(text, header, [axis_column]):
        chunks.append(chunk)
        row_count += len(chunk[0])
        if row_count > MAX_ROWS:
            raise InputError(f"{path} is too large: the limit is {MAX_ROWS:,} rows. Split it.")
    positions, table = concatenate_chunks(iter(chunks))
    positions = positions[:, 0]
    scan_ids = pd.Series(positions).groupby(positions).cumcount().to_numpy()
    rows = group_rows(path, scan_ids, positions)

    # A column that is constant within each scan is metadata, and the others hold values.
    codes = {column: table.cells[column].factorize()[0][rows] for column in table.cells}
    constant = [column for column, code in codes.items() if (code == code[:, :1]).all()]
    varying = [column for column in codes if column not in constant]
    names = {
        column: header.cells[column] for column in _find_value_columns(table, varying, len(rows))
    }
    blocks = describe_columns({column: name for column, name in names.items() if name})
    if len({block.name for block in blocks.values() if block.role is Role.RESULT}) > 1:
        blocks = {
            column: block if block.quantity else replace(block, role=Role.UNKNOWN)
            for column, block in blocks.items()
        }
    (value_column, *_), notes = select_columns(path, blocks, options)

    scan_cells = table.cells[constant].iloc[rows[:, 0]].set_axis(range(len(constant)), axis=1)
    scan_header = [header.cells[column] for column in constant]
    metadata = read_metadata(replace(table, header=scan_header, cells=scan_cells), options)
    metadata["x_unit"] = metadata["x_unit"] or find_x_unit(header.cells[axis_column])
    metadata["y_unit"] = metadata["y_unit"] or find_quantity(
        names[value_column], allow_symbols=True
    )
    metadata["notes"] = notes + metadata.get("notes", ())
    values = table.parse_numbers([value_column])[:, 0][rows]
    return build_signal_set(path, values, positions[rows[0]], options, **metadata)


def group_rows(path: Path, scan_ids: np.ndarray, positions: np.ndarray) -> np.ndarray:
    """Return the row indices of a long table as a matrix of scans by channels.

    Args:
        path: The file, for error messages.
        scan_ids: Each row's scan, counted from 0.
        positions: Each row's axis value. All scans must have the same ones.
    """
    counts = np.bincount(scan_ids)
    if (counts != counts[0]).any():
        scan = int(np.argmax(counts != counts[0]))
        raise InputError(
            f"{path}: scan {scan + 1} has {counts[scan]} channels, and the first has {counts[0]}. "
            "The file is truncated, or its scans have different axes. Export it again."
        )
    rows = np.lexsort((positions, scan_ids)).reshape(len(counts), -1)
    if not (positions[rows] == positions[rows[0]]).all():
        raise InputError(f"{path} has scans on different axes. Save each axis in its own file.")
    return rows


def _find_axis_column(names: list[str]) -> int | None:
    if len(names) < 3 or any(map(parse_channel, names)):
        return None
    columns = [column for column, name in enumerate(names) if AXIS_NAME.search(name)]
    return columns[0] if len(columns) == 1 and not names[columns[0]].endswith(":") else None


def _find_value_columns(table: CellTable, columns: list[int], scan_count: int) -> list[int]:
    """Return the numeric ones of ``columns``, which vary within a scan.

    If an id or a label varies, rows of different scans were combined.
    """
    value_columns = []
    for column in columns:
        name = table.header[column]
        is_numeric = np.isfinite(table.parse_numbers([column])).any()
        if name.lower() in METADATA_COLUMNS or (not is_numeric and scan_count > 1):
            raise InputError(
                f"{table.path}: column '{name}' varies within a scan. Give all scans the same axis "
                "values, and sort the rows by scan."
            )
        if is_numeric:
            value_columns.append(column)
    return value_columns
