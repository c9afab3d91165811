"""Tables with one row a scan."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from sdp.readers.axes import AXIS_NAME, is_reciprocal, parse_positions
from sdp.readers.builder import build_signal_set, convert_to_common_quantity
from sdp.readers.delimited import (
    Header,
    concatenate_chunks,
    estimate_row_count,
    read_table_chunks,
    validate_row_count,
)
from sdp.readers.header_fields import HeaderFields
from sdp.readers.metadata import read_metadata, read_row_quantities
from sdp.readers.numeric_block import NumericBlock
from sdp.readers.options import NoScansError, ReadOptions
from sdp.readers.tables import orange
from sdp.readers.tables.channels import Channels, find_channels
from sdp.readers.text import Text
from sdp.signals import SignalSet
from sdp.units import find_quantity, find_x_unit


def read_row_table(
    text: Text, header: Header, options: ReadOptions, whole: bool
) -> Iterator[SignalSet]:
    """Yield the table as one signal set or, unless ``whole``, in chunks of a bounded size."""
    path = text.path
    orange_header = orange.convert_orange_header(header, options)
    header = orange_header or header
    channels = find_channels(path, header, options)
    header = _skip_second_axis(header, channels)
    validate_row_count(text, header, len(channels.columns))

    fields = HeaderFields(header.lines_above)
    corner = " ".join(cell for cell in header.cells[:2] if AXIS_NAME.search(cell))
    x_unit = channels.x_unit or find_x_unit(corner) or fields.get_x_unit()
    y_unit = find_quantity(corner) or fields.get_quantity()

    # With a range, the builder decides which missing values matter.
    chunks = read_table_chunks(
        text, header, channels.columns, allow_missing=options.range is not None
    )
    row_count = 0
    if whole:
        chunks = iter([concatenate_chunks(chunks, estimate_row_count(text, header))])
    for values, table in chunks:
        if orange_header:
            table = replace(table, cells=table.cells.mask(table.cells == orange.MISSING_VALUE))
        metadata = read_metadata(table, options)
        metadata["x_unit"] = metadata["x_unit"] or x_unit
        metadata["y_unit"] = metadata["y_unit"] or y_unit
        if (quantities := read_row_quantities(table)) is not None:
            metadata["y_unit"] = convert_to_common_quantity(path, values, quantities, options.to)
        if metadata["samples"] is None:
            metadata["samples"] = np.arange(len(values)) + row_count + 1
        metadata["notes"] = channels.notes + metadata.get("notes", ())
        row_count += len(values)
        yield build_signal_set(path, values, channels.axis, options, **metadata)


def read_headerless_rows(block: NumericBlock, options: ReadOptions) -> SignalSet:
    """Read each row of ``block`` as a scan, with channels numbered from 0.

    A first column of distinct integers beside fractional values holds the scans' names.
    """
    if block.lines_above and len(block.split_text_row(block.lines_above[-1])) >= block.width:
        names = block.split_column_names(block.lines_above[-1])
        if len({name.rstrip("0123456789") for name in names[1:]}) > 1:
            raise NoScansError(
                f"{block.path}: no header row was found. Name the channels by their axis values."
            )
    values = block.values
    ids = block.values[:, 0]
    samples: np.ndarray = np.arange(len(values)) + 1
    with np.errstate(invalid="ignore"):
        are_ids = (ids % 1 == 0).all() and len(set(ids)) == len(ids)
        if are_ids and ((np.diff(ids) == 1).all() or (values % 1).any()):
            values = values[:, 1:]
            samples = np.char.mod("%d", ids)
    return build_signal_set(
        block.path, values, np.arange(values.shape[1]), options, samples=samples
    )


def _skip_second_axis(header: Header, channels: Channels) -> Header:
    """Skip a first row that repeats the axis in the reciprocal unit."""
    cells = header.get_row(0)
    if not AXIS_NAME.search(cells[0]):
        return header
    second_axis = parse_positions([cells[column] for column in channels.columns])
    return header.skip_row() if is_reciprocal(channels.axis, second_axis) else header
