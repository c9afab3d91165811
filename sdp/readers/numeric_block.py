"""The block of numeric rows in a text file, with the lines above and below it."""

import re
from collections import Counter
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import takewhile
from pathlib import Path

import numpy as np

from sdp.exceptions import InputError
from sdp.readers.axes import parse_channel, parse_positions
from sdp.readers.header_fields import HeaderFields, validate_point_count
from sdp.readers.notation import (
    infer_decimal_mark,
    is_number,
    parse_number,
    validate_last_number,
    validate_no_digit_groups,
)
from sdp.readers.options import MAX_CHANNELS, NoScansError, validate_byte_count
from sdp.readers.text import SEPARATORS, WHITESPACE, Text, join_quoted_lines, split_cells

_MAX_HEADER_LINES = 1000
_MIN_RUN_LENGTH = 3
_SAMPLED_ROW_COUNT = 50
_CHUNK_SIZE = 2**20
_PADDING = SEPARATORS + ' \0\x1a"'
_NUMBER_WITH_UNIT = re.compile(r"-?[\d.,]+\s*[%a-zA-Z]{1,6}")
# A word of a space-separated header row, with any unit in brackets that follows it.
_COLUMN_NAME = re.compile(r'"[^"]{0,200}"|\S+(?: [(\[][^)\]]{0,40}[)\]])?')


@dataclass(frozen=True)
class NumericBlock:
    """Consecutive rows of numbers.

    Args:
        path: The file.
        values: One row a line, with NaN for an empty cell or a missing-value mark.
        line_numbers: The line number of each row.
        separator: The character between cells.
        decimal: The decimal mark.
        first_cell: The first cell as written, which may include a unit.
        lines_above: The non-empty lines before the block.
        lines_below: The non-empty lines after it, unless they are a known footer.
    """

    path: Path
    values: np.ndarray
    line_numbers: np.ndarray
    separator: str
    decimal: str
    first_cell: str
    lines_above: list[str]
    lines_below: list[str]

    @property
    def width(self) -> int:
        """The number of columns."""
        return self.values.shape[1]

    @cached_property
    def fields(self) -> HeaderFields:
        """The ``key: value`` fields above the block."""
        return HeaderFields(self.lines_above)

    def split_text_row(self, line: str) -> list[str]:
        """Split a line outside the block into cells."""
        if self.separator != WHITESPACE:
            cells = split_cells(line.removeprefix("# "), self.separator)
            # Some header rows are aligned with extra tabs.
            names = list(filter(None, cells))
            return names if len(cells) > len(names) == self.width else cells
        line = line.removeprefix("#")
        cells = re.split(r"\s{2,}|\t", line.strip())
        if len(cells) == self.width:
            return cells
        return [word.strip('"') for word in _COLUMN_NAME.findall(line)]

    def split_column_names(self, line: str) -> list[str]:
        """Split a line outside the block into exactly one cell for each column."""
        cells = self.split_text_row(line)
        return cells[: self.width] + [""] * (self.width - len(cells))

    def find_line(self, pattern: str) -> int | None:
        """Return the index of the last of ``lines_above`` that starts with ``pattern``, or None."""
        expression = re.compile(f'[ "]*(?:{pattern})', re.IGNORECASE)
        matches = [index for index, line in enumerate(self.lines_above) if expression.match(line)]
        return matches[-1] if matches else None

    def take_rows(self, rows: np.ndarray) -> NumericBlock:
        """Return the block with only ``rows``, given as indices or as a mask."""
        return replace(self, values=self.values[rows], line_numbers=self.line_numbers[rows])


def read_lines(text: Text, max_row_count: int = MAX_CHANNELS) -> list[str]:
    """Return all lines of ``text``. The last is empty if the text ends with a line break."""
    lines = [""]
    size = 0
    for chunk in text.read_chunks(_CHUNK_SIZE):
        size += len(chunk)
        validate_byte_count(text.path, size)
        lines[-1:] = chunk.split("\n")
        # Some exports have an empty line after each row.
        if len(lines) > 2 * max_row_count + _MAX_HEADER_LINES:
            raise InputError(
                f"{text.path} is too large: the limit for its layout is {max_row_count:,} rows. "
                "Split it, or export fewer points."
            )
    return lines


def parse_numeric_block(path: Path, lines: list[str], has_footer: bool = False) -> NumericBlock:
    """Parse the rows from the first run of numeric lines to the last that starts with a number.

    There must be as many as the header states. With ``has_footer``, the block ends at an
    empty line that no numeric row follows.
    """
    filled = [index for index, line in enumerate(lines) if line.strip(_PADDING)]
    start, separator = _find_first_row(path, [lines[i] for i in filled[:_MAX_HEADER_LINES]])
    stop = _find_footer(lines, filled, start, separator) if has_footer else len(filled)
    while not _starts_with_number(lines[filled[stop - 1]], separator):
        stop -= 1
    if not has_footer and len(filled) - stop > _MAX_HEADER_LINES:
        raise InputError(
            f"{path} has over {_MAX_HEADER_LINES:,} lines of text after its numbers, from line "
            f"{filled[stop] + 1}. Remove them, or give the table a header row."
        )
    rows = [lines[i] for i in filled[start:stop]]
    line_numbers = np.add(filled[start:stop], 1)

    if separator == WHITESPACE:
        validate_no_digit_groups(path, [rows[0], rows[-1]])
    decimal = _infer_decimal_mark(path, rows, separator)
    if line_numbers[-1] == len(lines):
        _validate_unterminated_row(path, rows, separator)
    values = _parse_regular_rows(rows, separator)
    if values is None:
        values = _parse_irregular_rows(path, rows, line_numbers, separator)
    lines_above, lines_below = (
        list(filter(None, join_quoted_lines([lines[index] for index in indices])))
        for indices in (filled[:start], [] if has_footer else filled[stop:])
    )
    first_cell = split_cells(rows[0], separator)[0]
    block = NumericBlock(
        path, values, line_numbers, separator, decimal, first_cell, lines_above, lines_below
    )
    validate_point_count(path, len(values), block.fields.get_point_count())
    return block


def _find_first_row(path: Path, lines: list[str]) -> tuple[int, str]:
    """Return the index of the first numeric row among ``lines``, and its separator."""
    for index in range(len(lines) + 1 - _MIN_RUN_LENGTH):
        run = lines[index : index + _MIN_RUN_LENGTH]
        for separator in SEPARATORS + WHITESPACE:
            if all(_is_numeric_row(line, separator) for line in run):
                return _extend_upwards(lines, index, separator), separator
    validate_no_digit_groups(path, lines)
    raise NoScansError(
        f"{path}: no header row was found, and no axis in a column. It needs a 'sample' or "
        "'label' column and channels named by axis values such as 1100, or columns of x and y."
    )


def _find_footer(lines: list[str], filled: list[int], start: int, separator: str) -> int:
    """Return the position in ``filled`` of the first text line that follows an empty line."""
    for position in range(start + _MIN_RUN_LENGTH, len(filled)):
        if filled[position] - filled[position - 1] > 1:
            cells = split_cells(lines[filled[position]], separator)
            if sum(map(is_number, cells)) < 2 or parse_number(cells[0]) is None:
                return position
    return len(filled)


def _is_numeric_row(line: str, separator: str) -> bool:
    """Return whether ``line`` is an axis value, then numbers or missing values, then any text."""
    if separator != WHITESPACE and separator not in line:
        return False
    first, *others = split_cells(line, separator)
    if not parse_channel(first):
        return False
    values = list(takewhile(lambda cell: parse_number(cell) is not None, others))
    text = others[len(values) :]
    is_text_allowed = separator != WHITESPACE and not any(map(is_number, text))
    return any(map(is_number, values)) and (not text or is_text_allowed)


def _starts_with_number(line: str, separator: str) -> bool:
    """Return whether the first non-empty cell of ``line`` is an axis value."""
    return bool(parse_channel(next(filter(None, split_cells(line, separator)), "")))


def _extend_upwards(lines: list[str], start: int, separator: str) -> int:
    """Return the index of the first row that continues the axis of the rows from ``start``.

    Rows with invalid cells are then reported, not taken for titles.
    """
    axis = parse_positions(
        [split_cells(line, separator)[0] for line in lines[: start + 2]]
    ).tolist()
    step = axis[-1] - axis[-2]
    while start and step and 0.5 < (axis[start] - axis[start - 1]) / step < 2:
        start -= 1
    return start


def _infer_decimal_mark(path: Path, rows: list[str], separator: str) -> str:
    """Return the decimal mark, from an even sample of the rows that may have a decimal comma."""
    indicator = '"' if separator == "," else ","
    marked_rows = [row for row in rows if indicator in row]
    sample = marked_rows[:: max(1, len(marked_rows) // _SAMPLED_ROW_COUNT)]
    return infer_decimal_mark(
        path, [cell for row in sample for cell in split_cells(row, separator)]
    )


def _validate_unterminated_row(path: Path, rows: list[str], separator: str) -> None:
    """Raise if the last row, which has no line break, is truncated."""
    last_rows = [split_cells(row, separator) for row in rows[-_SAMPLED_ROW_COUNT:]]
    expected_cell_count = len(last_rows[-2])
    if not last_rows[-2][-1]:  # The rows end with a separator, which the last one may omit.
        expected_cell_count -= 1
    if len(last_rows[-1]) < expected_cell_count:
        raise InputError(f"{path} is truncated in its last row. Copy it again.")
    validate_last_number(path, [cells[-1] for cells in last_rows])


def _parse_regular_rows(rows: list[str], separator: str) -> np.ndarray | None:
    """Parse rows of equal length with a number in every cell. Return None for other rows."""
    padding = f"{separator} "
    decimal_comma = "." if separator == "," else ","
    stripped = (row.rstrip(padding).replace(decimal_comma, ".") for row in rows)
    try:
        delimiter = None if separator == WHITESPACE else separator
        return np.loadtxt(stripped, comments=None, delimiter=delimiter, ndmin=2)
    except ValueError:
        return None


def _parse_irregular_rows(
    path: Path, rows: list[str], line_numbers: np.ndarray, separator: str
) -> np.ndarray:
    """Parse rows cell by cell, and raise an error that locates the first invalid one."""
    cell_counts = Counter(len(split_cells(row, separator)) for row in rows[:_SAMPLED_ROW_COUNT])
    cell_count = cell_counts.most_common(1)[0][0]
    parsed_rows = []
    text_cells = dict[int, tuple[int, str]]()
    for line_number, row in zip(line_numbers, rows, strict=True):
        cells = split_cells(row.rstrip("\0\x1a"), separator)
        numbers = [parse_number(cell) for cell in cells[:cell_count]]
        if channel := parse_channel(cells[0]):
            numbers[0] = channel[0]
        if None in numbers:
            for column in (column for column, number in enumerate(numbers) if number is None):
                text_cells.setdefault(column, (line_number, cells[column]))
        elif any(cells[cell_count:]):
            raise _make_width_error(path, line_number)
        parsed_rows.append(np.array(numbers, dtype=float))
    # Columns after the last number, which are empty or hold comments, are dropped.
    width = max(np.flatnonzero(~np.isnan(row)).max(initial=0) for row in parsed_rows) + 1
    invalid_cells = [
        (line_number, cell)
        for column, (line_number, cell) in text_cells.items()
        if column < width or _NUMBER_WITH_UNIT.fullmatch(cell)
    ]
    if invalid_cells:
        line_number, cell = min(invalid_cells)
        raise InputError(
            f"{path}, line {line_number} holds '{cell[:40]}' among the rows of numbers. "
            "Put a number there, or remove the line."
        )
    for line_number, numbers_in_row in zip(line_numbers, parsed_rows, strict=True):
        if len(numbers_in_row) < width:
            raise _make_width_error(path, line_number)
    return np.array([row[:width] for row in parsed_rows])


def _make_width_error(path: Path, line_number: int) -> InputError:
    return InputError(
        f"{path}, line {line_number} has a different cell count than the other rows. "
        "Fix the line, or export the file again."
    )
