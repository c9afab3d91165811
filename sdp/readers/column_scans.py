"""Construction of a signal set from the columns of a numeric block, by their roles."""

from pathlib import Path
from typing import Any

import numpy as np

from sdp.exceptions import InputError
from sdp.readers.builder import build_signal_set
from sdp.readers.numeric_block import NumericBlock, parse_numeric_block, read_lines
from sdp.readers.options import MAX_CHANNELS, ReadOptions
from sdp.readers.roles import Block, select_result
from sdp.readers.text import Text
from sdp.signals import SignalSet


def read_export_lines(
    path: Path, options: ReadOptions, max_row_count: int = MAX_CHANNELS
) -> list[str]:
    """Return the lines of an instrument's export.

    Its comments are in the code page of the instrument's computer. They are not used, so bytes
    that are invalid in ``options.encoding`` are replaced.
    """
    return read_lines(Text(path, options.encoding, errors="replace"), max_row_count)


def read_export(path: Path, options: ReadOptions, has_footer: bool = False) -> NumericBlock:
    """Read the numeric block of an instrument's export."""
    return parse_numeric_block(path, read_export_lines(path, options), has_footer)


def build_from_columns(
    block: NumericBlock,
    columns: dict[int, Block],
    options: ReadOptions,
    x_unit: str | None,
    axis: np.ndarray | None = None,
    notes: tuple[str, ...] = (),
    **metadata: Any,
) -> SignalSet:
    """Select the result among ``columns`` and return it as a signal set.

    Args:
        block: The numbers.
        columns: The name, role and quantity of each value column, by index.
        options: The reading options.
        x_unit: The unit of the axis.
        axis: The axis value of each row. The default is the first column.
        notes: Notes of the reader, to which those on omitted columns are added.
        **metadata: Other fields of ``SignalSet``.
    """
    indices, omitted_notes = select_columns(block.path, columns, options)
    return build_signal_set(
        block.path,
        block.values[:, indices].T,
        block.values[:, 0] if axis is None else axis,
        options,
        x_unit,
        columns[indices[0]].quantity,
        average_repeated_channels=True,
        notes=notes + omitted_notes,
        **metadata,
    )


def select_columns(
    path: Path, columns: dict[int, Block], options: ReadOptions
) -> tuple[list[int], tuple[str, ...]]:
    """Return the indices of the columns that become scans, and notes on the others."""
    if not columns:
        raise InputError(f"{path} has an axis but no values. Export it again.")
    positions, notes = select_result(path, list(columns.values()), options.part)
    indices = list(columns)
    return [indices[position] for position in positions], notes
