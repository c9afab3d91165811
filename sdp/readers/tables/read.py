"""Reading of delimited text or a workbook as a table: scans in rows, in columns, or stacked."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from sdp.exceptions import InputError
from sdp.readers.numeric_block import parse_numeric_block, read_lines
from sdp.readers.options import NoScansError, ReadOptions
from sdp.readers.tables.column_table import read_column_table
from sdp.readers.tables.layout import find_row_header
from sdp.readers.tables.long_table import find_long_header, read_long_table
from sdp.readers.tables.row_table import read_headerless_rows, read_row_table
from sdp.readers.text import Text, load_texts
from sdp.signals import SignalSet


def read_table(path: Path, options: ReadOptions, whole: bool) -> Iterator[SignalSet]:
    """Yield the scans of a table. Unless ``whole``, a row table is yielded in chunks."""
    sheets = load_texts(path, options.encoding, options.part)
    if options.part in sheets:
        options = replace(options, part=None)
    if len(sheets) == 1:
        yield from _read_text(sheets.popitem()[1], options, whole)
    else:
        yield _read_only_sheet_with_scans(path, sheets, options)


def _read_text(text: Text, options: ReadOptions, whole: bool) -> Iterator[SignalSet]:
    if header := find_row_header(text, options):
        yield from read_row_table(text, header, options, whole)
    elif header := find_long_header(text):
        yield read_long_table(text, header, options)
    else:
        block = parse_numeric_block(text.path, read_lines(text))
        read_block = read_headerless_rows if options.layout == "rows" else read_column_table
        yield read_block(block, options)


def _read_only_sheet_with_scans(
    path: Path, sheets: dict[str, Text], options: ReadOptions
) -> SignalSet:
    signal_sets = {}
    for name, text in sheets.items():
        with suppress(NoScansError):
            (signal_sets[name],) = _read_text(text, options, whole=True)
    if not signal_sets:
        raise NoScansError(f"{path} has no sheet of scans. Name the channels by their axis values.")
    if len(signal_sets) > 1:
        raise InputError(
            f"{path} has scans in the sheets {list(signal_sets)}. Name one with `part`."
        )
    return signal_sets.popitem()[1]
