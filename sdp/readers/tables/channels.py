"""The channel columns of a table whose scans are rows."""

import re
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from sdp.exceptions import InputError
from sdp.readers.axes import MAX_AXIS_VALUE, find_off_axis_indices, parse_channel, parse_positions
from sdp.readers.delimited import Header
from sdp.readers.notation import find_ambiguous_number, is_number, parse_number
from sdp.readers.options import NoScansError, ReadOptions
from sdp.readers.tables.layout import get_metadata_names
from sdp.units import find_x_unit

# Digits with separators, or with letters that resemble digits.
_MALFORMED_NUMBER = re.compile(r"(?=.*\d.*\d)[\dIl][\dOoIl\s.,']{2,20}")
_AXIS_VALUE = re.compile(r"\d{3,20}(\.\d+)?")


@dataclass(frozen=True)
class Channels:
    """The indices of the channel columns, their axis and its unit, and notes on other columns."""

    columns: list[int]
    axis: np.ndarray
    x_unit: str | None
    notes: tuple[str, ...]


def find_channels(path: Path, header: Header, options: ReadOptions) -> Channels:
    """Find the columns that are named by an axis value. Raise if such a name is malformed."""
    names = header.cells
    reserved_names = get_metadata_names(options)
    positions = parse_positions(["" if name.lower() in reserved_names else name for name in names])
    columns = np.flatnonzero(~np.isnan(positions))
    if len(columns) < 2 or np.abs(positions[columns]).max() > MAX_AXIS_VALUE:
        raise NoScansError(f"{path} has no valid axis. Name the channels by their axis values.")
    _validate_notation(path, header, columns.tolist())
    _validate_other_columns(path, header, positions, reserved_names)

    # Among X1100, X1102 and so on, a bare 1205 is not a channel.
    has_prefix = np.array([names[column][0].isalpha() for column in columns])
    prefix_fraction = has_prefix.mean()
    is_minority = has_prefix != (prefix_fraction > 0.5)
    is_omitted = is_minority & (abs(prefix_fraction - 0.5) > 0.4)
    is_omitted[find_off_axis_indices(positions[columns])] = True
    notes = tuple(
        f"Column '{names[column]}' is not on the axis, so it is not read as a channel."
        for column in columns[is_omitted]
    )
    columns = columns[~is_omitted]

    unit_names = {channel[1] for column in columns if (channel := parse_channel(names[column]))}
    units = sorted({str(find_x_unit(unit)) for unit in unit_names if unit})
    if len(units) > 1:
        raise InputError(f"{path}: the channel names mix {units}. Convert them to one unit.")
    return Channels(columns.tolist(), positions[columns], next(iter(units), None), notes)


def _validate_notation(path: Path, header: Header, columns: list[int]) -> None:
    """Raise for a name such as ``1,102.5`` or ``12OO``, or for ``1,100`` if it is ambiguous."""
    malformed = [
        name
        for name in header.cells
        if not parse_channel(name) and _MALFORMED_NUMBER.fullmatch(name)
    ]
    # The values show whether the comma is the decimal mark.
    evidence = ["0,5"] if header.infer_decimal_mark(path, columns) == "," else []
    ambiguous = find_ambiguous_number([*(header.cells[column] for column in columns), *evidence])
    if name := next(iter(malformed), ambiguous):
        raise _make_channel_name_error(path, name)


def _validate_other_columns(
    path: Path, header: Header, positions: np.ndarray, reserved_names: set[str]
) -> None:
    """Raise for a numeric column that stands where the axis lacks a channel."""
    names = header.cells
    first_row = header.get_row(0)
    columns = np.flatnonzero(~np.isnan(positions))
    if any(not names[i] and first_row[i] for i in range(columns[0], columns[-1])):
        raise InputError(f"{path}: a column among the channels has no name. Name it.")

    axis = np.sort(positions[columns])
    padded = np.pad(positions, 2, constant_values=np.nan)
    second_left, left, _, right, second_right = (padded[i : i + len(names)] for i in range(5))
    low, high = np.minimum(left, right), np.maximum(left, right)
    step = np.fmin(np.abs(left - second_left), np.abs(second_right - right))
    is_gap = np.searchsorted(axis, high) == np.searchsorted(axis, low, side="right")
    is_suspect = is_gap & (np.abs(high - low - 2 * step) < step / 4)
    for end, inner, second_inner in (
        (columns[0] - 1, right, second_right),
        (columns[-1] + 1, left, second_left),
    ):
        if 0 <= end < len(names):
            next_position = 2 * inner[end] - second_inner[end]
            is_suspect[end] = _may_name_channel(names[end], next_position, step[end])
            # An index column has no name either, but it holds integers.
            is_fractional = (parse_number(first_row[end]) or 0) % 1 > 0
            is_suspect[end] |= not names[end] and end > 0 and is_fractional
    for column in np.flatnonzero(is_suspect):
        if names[column].lower() not in reserved_names and is_number(first_row[column]):
            raise _make_channel_name_error(path, names[column])


def _may_name_channel(name: str, position: float, step: float) -> bool:
    """Return whether ``name`` is a spreadsheet's error value, or contains the axis ``position``."""
    if match := _AXIS_VALUE.search(name):
        return abs(float(match[0]) - position) < step / 4
    return bool(name) and parse_number(name) is not None


def _make_channel_name_error(path: Path, name: str) -> InputError:
    return InputError(
        f"{path}: the column name '{name}' is not an unambiguous axis value. Write axis values "
        "with digits and a decimal point only, or remove the column."
    )
