"""The rows of text around the numbers of a table whose scans are columns."""

import re
from dataclasses import dataclass

from sdp.exceptions import InputError
from sdp.readers.axes import AXIS_NAME
from sdp.readers.notation import is_number, parse_number
from sdp.readers.numeric_block import NumericBlock
from sdp.readers.text import WHITESPACE
from sdp.units import find_x_unit

_OTHER_AXIS_NAME = re.compile(r"|time|x|x.axis|unnamed.*", re.IGNORECASE)


@dataclass(frozen=True)
class TextRows:
    """The rows that have a cell for each column.

    Args:
        header_rows: A row of names, a row of units, both, or neither.
        metadata: Rows such as ``label`` or ``tree``, each with its name in the axis column.
    """

    header_rows: list[list[str]]
    metadata: list[list[str]]

    def get_column_name(self, column: int) -> str:
        """Return a column's name, followed by its unit in brackets if that has its own row."""
        name, *units = [row[column] for row in self.header_rows] or [""]
        return " ".join([name, *(f"({unit.strip('()[]')})" for unit in units if unit)]).strip()


def split_full_rows(block: NumericBlock, lines: list[str]) -> list[list[str]]:
    """Return those of ``lines`` that have a cell for each column, and are no titles or settings."""
    rows = []
    for cells in map(block.split_text_row, lines):
        is_too_long = len(cells) > block.width and block.separator == WHITESPACE
        is_setting = bool(cells) and cells[0].endswith((":", "="))
        is_full = len(cells) >= block.width and any(cells[1 : block.width])
        if is_full and not is_too_long and not is_setting:
            rows.append(cells[: block.width])
    return rows


def classify_text_rows(block: NumericBlock, axis_column: int, metadata_names: set[str]) -> TextRows:
    """Divide the full rows above and below ``block`` into header rows and metadata."""
    above = split_full_rows(block, block.lines_above)
    below = split_full_rows(block, block.lines_below)
    _validate_adjacent_rows(block, above, below)
    known = [row for row in above + below if row[axis_column].lower() in metadata_names]
    candidates = [row for row in above if row not in known]

    header_rows = _find_header_rows(candidates, axis_column)
    others = [row for row in above + below if row not in header_rows]
    if not header_rows and not known:
        # Any row of names can be the header. It stays among the metadata, as it may hold ids.
        named_rows = [row for row in candidates if not all(map(is_number, row[1:]))]
        header_rows = (named_rows or candidates)[-1:]
    if header_rows and (names := _find_names_above_axes(block, header_rows[-1])):
        others = [row for row in others if row[:-1] != names[1:]]
        header_rows = [names, header_rows[-1]]
    # Above a single scan, a row with another name is a setting of the instrument.
    return TextRows(header_rows, others if block.width > axis_column + 2 else known)


def is_axis_name(name: str) -> bool:
    """Return whether ``name`` states that its column is an axis."""
    return bool(AXIS_NAME.search(name) or find_x_unit(name))


def _find_header_rows(rows: list[list[str]], axis_column: int) -> list[list[str]]:
    """Return the last one or two consecutive rows that name the axis or its unit."""
    header_rows: list[list[str]] = []
    for row in reversed(rows):
        name = row[axis_column]
        is_setting = len(row) == 2 and is_number(row[1]) and not header_rows
        if (is_axis_name(name) or _OTHER_AXIS_NAME.fullmatch(name)) and not is_setting:
            header_rows.insert(0, row)
        elif header_rows:
            break
    return header_rows[-2:]


def _find_names_above_axes(block: NumericBlock, header_row: list[str]) -> list[str] | None:
    """Return the scans' names, shifted to their value columns, if they stand above paired axes."""
    axis_columns = [column for column, name in enumerate(header_row) if AXIS_NAME.search(name)]
    if len(axis_columns) < 2:
        return None
    rows = [block.split_column_names(line) for line in block.lines_above]
    index = rows.index(header_row)
    if index == 0:
        return None
    filled_columns = [column for column, name in enumerate(rows[index - 1]) if name]
    is_above_axes = len(filled_columns) > 1 and set(filled_columns) <= set(axis_columns)
    return ["", *rows[index - 1][:-1]] if is_above_axes else None


def _validate_adjacent_rows(
    block: NumericBlock, above: list[list[str]], below: list[list[str]]
) -> None:
    """Raise if the first or the last row of values was not parsed for lack of an axis value."""
    has_header = len(above) > 1 and AXIS_NAME.search(above[-2][0])
    for position, rows in (("first", above[-1:] if has_header else []), ("last", below[:1])):
        for first, *others in rows:
            is_malformed = parse_number(first) is not None or sum(map(str.isdigit, first)) > 1
            if is_malformed and not is_axis_name(first) and all(map(is_number, others)):
                raise InputError(
                    f"{block.path}: its {position} axis value is '{first}'. Put a number there."
                )
