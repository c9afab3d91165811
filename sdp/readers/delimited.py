"""Delimited text with a header row: finding the header, and parsing the rows in chunks."""

import io
import math
import os
import re
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from sdp.exceptions import InputError
from sdp.readers.axes import strip_common_prefix
from sdp.readers.cell_table import CellTable
from sdp.readers.notation import infer_decimal_mark, validate_last_number
from sdp.readers.options import MAX_SCANS, MAX_VALUES, validate_size
from sdp.readers.text import SEPARATORS, Text, join_quoted_lines, split_cells

_CHUNK_SIZE = 2**22
_MAX_THREAD_COUNT = 4
_MISSING_CHANNEL_HINT = "Put a number there, remove the row, or exclude the channel with `range`."


@dataclass(frozen=True)
class Header:
    """The header row of a table.

    Args:
        line: The number of the header's last line, counted from 1.
        separator: The character between cells.
        cells: The column names.
        lines_above: The title lines.
        lines_below: The first lines after the header.
    """

    line: int
    separator: str
    cells: list[str]
    lines_above: list[str]
    lines_below: list[str]

    def get_row(self, index: int) -> list[str]:
        """Return the cells of the non-empty row ``index`` below the header, one a column."""
        lines = self.get_filled_lines()
        cells = split_cells(lines[index], self.separator) if index < len(lines) else []
        return cells[: len(self.cells)] + [""] * (len(self.cells) - len(cells))

    def get_filled_lines(self) -> list[str]:
        """Return those of ``lines_below`` that have a non-empty cell."""
        return [line for line in self.lines_below if line.strip(f"{self.separator} ")]

    def skip_row(self) -> Header:
        """Return this header extended over the next non-empty row, which holds no scan."""
        count = self.lines_below.index(self.get_filled_lines()[0]) + 1
        return replace(self, line=self.line + count, lines_below=self.lines_below[count:])

    def infer_decimal_mark(self, path: Path, columns: list[int]) -> str:
        """Return the decimal mark of the numeric ``columns``, from the first rows."""
        indicator = '"' if self.separator == "," else ","
        rows = (split_cells(line, self.separator) for line in self.lines_below if indicator in line)
        cells: list[str] = []
        for row in rows:
            cells += [row[column] for column in columns if column < len(row)]
            if any(cell.startswith("0,") for cell in cells[-len(columns) :]):
                break
        return infer_decimal_mark(path, cells)


def find_header(
    text: Text, is_header: Callable[[list[str]], bool], max_cell_count: float = math.inf
) -> Header | None:
    """Return the first row of several cells that ``is_header`` accepts, or None.

    A row with under a third as many cells as the next one is a title.
    """
    lines = join_quoted_lines(text.read_head())
    for number, line in enumerate(lines, start=1):
        for separator in SEPARATORS:
            if not 0 < line.count(separator) < max_cell_count:
                continue
            cells = strip_common_prefix(split_cells(line, separator))
            if not is_header(cells):
                continue
            lines_below = lines[number:]
            next_row = split_cells(next(filter(str.strip, lines_below), ""), separator)
            if sum(map(bool, next_row)) > 3 * sum(map(bool, cells)):
                continue
            # The rows may end in separators that the header lacks.
            extra_cells = next_row[len(cells) :]
            if not any(extra_cells):
                cells += extra_cells
            return Header(number, separator, cells, lines[: number - 1], lines_below)
    return None


def read_table_chunks(
    text: Text, header: Header, numeric_columns: list[int], allow_missing: bool = False
) -> Iterator[tuple[np.ndarray, CellTable]]:
    """Yield, in chunks of rows, the matrix of ``numeric_columns`` and a table of the others.

    With ``allow_missing``, a non-numeric cell of ``numeric_columns`` gives NaN, not an error.
    """
    path = text.path
    has_rows = False
    decimal = header.infer_decimal_mark(path, numeric_columns)
    parser = _ChunkParser(path, header, numeric_columns, decimal, allow_missing)
    chunks = _read_line_chunks(text, header, len(header.cells) - 1 in numeric_columns[-1:])
    # Arrow releases the GIL, so threads parse the next chunks while this one is consumed.
    thread_count = min(_MAX_THREAD_COUNT, os.process_cpu_count() or 1)
    with ThreadPoolExecutor(thread_count) as executor:
        for values, table in executor.map(parser.parse, chunks, buffersize=thread_count + 1):
            if len(values):
                has_rows = True
                yield values, table
    if not has_rows:
        raise InputError(f"{path} has a header but no rows. Add the scans below it.")


def concatenate_chunks(
    chunks: Iterator[tuple[np.ndarray, CellTable]], expected_row_count: int = 0
) -> tuple[np.ndarray, CellTable]:
    """Concatenate the results of ``read_table_chunks`` in one array, without a second copy.

    The array is allocated for ``expected_row_count`` rows, and is resized in place as needed.
    """
    matrix = np.empty((0, 0))
    tables = list[CellTable]()
    row_count = 0
    for values, table in chunks:
        if not tables:
            matrix = np.empty((expected_row_count, values.shape[1]))
        start = row_count
        row_count = row_count + len(values)
        if row_count > len(matrix):
            matrix.resize((row_count, values.shape[1]), refcheck=False)
        matrix[start:row_count] = values
        tables.append(table)
    matrix.resize((row_count, matrix.shape[1]), refcheck=False)
    return matrix, replace(tables[0], cells=pd.concat([table.cells for table in tables]))


def estimate_row_count(text: Text, header: Header) -> int:
    """Return a little more than the row count that the file's size and first rows suggest."""
    line_length = np.mean([len(line) for line in header.lines_below] or [0])
    return int(1.05 * text.path.stat().st_size / max(line_length, 2 * len(header.cells)))


def validate_row_count(text: Text, header: Header, channel_count: int) -> None:
    """Raise if a table of scans is too large, before its rows are parsed."""
    validate_size(text.path, 1, channel_count)
    max_row_count = min(MAX_SCANS, MAX_VALUES // channel_count)
    if text.get_max_size() > 2 * channel_count * max_row_count:
        row_count = 0
        for chunk in text.read_chunks(_CHUNK_SIZE, header.line):
            row_count += chunk.count("\n")
            validate_size(text.path, row_count, channel_count)


class _Chunk(NamedTuple):
    """Whole lines as text and as UTF-8 bytes, with the byte index of each line's end."""

    content: str
    data: np.ndarray
    line_ends: np.ndarray
    first_line: int


def _read_line_chunks(text: Text, header: Header, ends_with_number: bool) -> Iterator[_Chunk]:
    """Yield the lines below ``header`` in chunks."""
    line_number = header.line + 1
    for content in text.read_chunks(_CHUNK_SIZE, header.line):
        if not content.endswith("\n"):
            if ends_with_number:
                last_line = content.rpartition("\n")[2]
                validate_last_number(text.path, split_cells(last_line, header.separator))
            content += "\n"
        data = np.frombuffer(bytearray(content, "utf-8"), np.uint8)
        line_ends = np.flatnonzero(data == ord("\n"))
        yield _Chunk(content, data, line_ends, line_number)
        line_number += len(line_ends)


class _ChunkParser:
    """A parser of lines into a matrix of the numeric columns and a table of the text columns."""

    def __init__(
        self,
        path: Path,
        header: Header,
        numeric_columns: list[int],
        decimal: str,
        allow_missing: bool,
    ) -> None:
        self.path = path
        self.header = header
        self.numeric_columns = numeric_columns
        self.decimal = decimal
        self.allow_missing = allow_missing
        # In the regular parser each row ends with one more cell, which is empty.
        self.is_numeric = np.isin(np.arange(len(header.cells) + 1), numeric_columns)
        self.text_columns = np.flatnonzero(~self.is_numeric[:-1]).tolist()
        # A slice selects adjacent columns without a copy.
        self.selection: slice | np.ndarray = self.is_numeric
        if numeric_columns and (np.diff(numeric_columns) == 1).all():
            self.selection = slice(numeric_columns[0], numeric_columns[-1] + 1)

    def parse(self, chunk: _Chunk) -> tuple[np.ndarray, CellTable]:
        """Return the numeric columns and the table of a chunk."""
        return self._parse_regular(chunk) or self._parse_irregular(
            chunk.content.split("\n")[:-1], chunk.first_line
        )

    def _parse_regular(self, chunk: _Chunk) -> tuple[np.ndarray, CellTable] | None:
        """Parse full rows of finite numbers and simple text. Return None for any other chunk.

        All cells are converted as one Arrow array. A CSV parser has an overhead for each column
        of each chunk, which dominates on a table of thousands of channels.
        """
        width = len(self.is_numeric)
        line_count = len(chunk.line_ends)
        chunk.data[chunk.line_ends] = ord(self.header.separator)
        offsets = pa.py_buffer(np.r_[0, chunk.line_ends + 1].astype(np.int32))
        lines = pa.StringArray.from_buffers(line_count, offsets, pa.py_buffer(chunk.data))
        rows = pc.split_pattern(lines, self.header.separator)
        if not self.numeric_columns or (np.diff(rows.offsets) != width).any():
            return None
        cells = rows.values
        texts = {}
        for column in self.text_columns:
            if (text := _unquote(cells.take(np.arange(column, len(cells), width)))) is None:
                return None
            texts[column] = pd.array(text, dtype="str")
        if self.decimal == ",":
            cells = pc.replace_substring(cells, ",", ".")
        # A validity bitmap hides the text cells from the cast without copying the others.
        validity = np.packbits(np.tile(self.is_numeric, line_count), bitorder="little")
        buffers = [pa.py_buffer(validity), *cells.buffers()[1:]]
        try:
            numbers = pa.Array.from_buffers(pa.string(), len(cells), buffers).cast(pa.float64())
        except pa.ArrowInvalid:
            return None
        matrix = np.frombuffer(numbers.buffers()[1], count=len(cells)).reshape(-1, width)
        values = matrix[:, self.selection]
        if not np.isfinite(values.sum()):
            return None
        frame = pd.DataFrame(texts, range(chunk.first_line, chunk.first_line + line_count))
        return values, CellTable(self.path, self.header.cells, frame, self.decimal)

    def _parse_irregular(self, lines: list[str], first_line: int) -> tuple[np.ndarray, CellTable]:
        width = len(self.header.cells)
        separator = self.header.separator
        # pandas would take the extra cells of a long first row for an index.
        if len(split_cells(lines[0], separator)) > width:
            raise self._make_long_row_error(first_line)
        content = "\n".join([*lines, ""])
        # Short rows are padded to the header's width, which must not exhaust the memory.
        if len(lines) * width > max(4 * len(content), 2**22):
            raise InputError(
                f"{self.path}: most lines from {first_line} to {first_line + len(lines) - 1} have "
                f"fewer than the header's {width} cells. Remove the lines that hold no scan."
            )
        try:
            frame = pd.read_csv(
                io.StringIO(content),
                sep=separator,
                decimal=self.decimal,
                names=range(width),
                dtype=dict.fromkeys(self.text_columns, str),
                keep_default_na=False,
                na_values=[""],
                skip_blank_lines=False,
                skipinitialspace=True,
                low_memory=False,
            )
        except pd.errors.ParserError as error:
            if long_row := re.search(r"fields in line (\d+)", str(error)):
                raise self._make_long_row_error(first_line + int(long_row[1]) - 1) from error
            raise InputError(
                f"{self.path} has a quotation mark that is not closed, at or after line "
                f"{first_line}. Close it, or remove it."
            ) from error
        # The first row was too long after all, and has a line break inside a quoted cell.
        if not isinstance(frame.index, pd.RangeIndex):
            raise self._make_long_row_error(first_line)
        frame.index += first_line
        table = CellTable(self.path, self.header.cells, frame.dropna(how="all"), self.decimal)
        if self.allow_missing:
            values = table.parse_numbers(self.numeric_columns)
        else:
            values = table.get_numbers(self.numeric_columns, _MISSING_CHANNEL_HINT)
        return values, replace(table, cells=table.cells[self.text_columns].copy())

    def _make_long_row_error(self, line: int) -> InputError:
        return InputError(
            f"{self.path}, line {line} has more cells than the header. Give every column a name, "
            "and quote any cell that contains the separator."
        )


def _unquote(cells: pa.Array) -> pa.Array | None:
    """Strip spaces and enclosing quotes, and make empty cells null. Other quotes give None."""
    cells = pc.utf8_trim_whitespace(cells)
    if b'"' in cells.buffers()[2].to_pybytes():
        if not pc.all(pc.match_substring_regex(cells, r'^([^"]*|"[^"]*")$')).as_py():
            return None
        cells = pc.utf8_trim(cells, '"')
    return pc.if_else(pc.equal(cells, ""), None, cells)
