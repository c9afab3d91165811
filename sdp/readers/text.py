"""Decoded text from a file, a gzip file or a sheet of a workbook, within size limits."""

import csv
import gzip
import io
import re
import zipfile
import zlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import IO

from sdp.exceptions import InputError
from sdp.readers.options import MAX_CHANNELS, NoScansError, validate_byte_count

WORKBOOK_EXTENSIONS = (".xlsx", ".xlsm", ".xls", ".ods")
# In order of precedence: a line with decimal commas contains both ',' and its separator.
SEPARATORS = "|\t;,"
WHITESPACE = " "
PROBE_BYTES = 4096
# Measured numbers compress by a factor of 2 to 20.
MAX_COMPRESSION_RATIO = 200

_GZIP_SIGNATURE = b"\x1f\x8b"
_UTF16_START = re.compile(rb"\xff\xfe|\xfe\xff|\0?(?:[\t-~]\0){8}")
_CONTROL_CHARACTER = re.compile(r"[\x01-\x08\x0e-\x19]")
_BINARY_TEST_BYTES = 1024
_UNCHECKED_UNPACKED_SIZE = 2**24
_HEAD_LINE_COUNT = 100
_MAX_LINE_LENGTH = 32 * MAX_CHANNELS
_MAX_LINES_PER_RECORD = 20


@dataclass(frozen=True)
class Text:
    """A source of text.

    Args:
        path: The file, which may be compressed with gzip.
        encoding: The encoding of the file.
        content: The tab-separated text of a workbook's sheet, used instead of the file.
        errors: The decoder's error handler.
    """

    path: Path
    encoding: str = "utf-8"
    content: str | None = None
    errors: str = "strict"

    def read_head(self) -> list[str]:
        """Return the first lines, among which a table's header must be."""
        lines = list[str]()
        size = 0
        with self._open() as file:
            while len(lines) < _HEAD_LINE_COUNT and (line := self._read_line(file)):
                lines.append(line.removeprefix("\ufeff").removesuffix("\n"))
                size += len(line)
                self._validate_unpacked_size(size)
        return lines

    def read_chunks(self, chunk_size: int, skipped_line_count: int = 0) -> Iterator[str]:
        """Yield whole lines, about ``chunk_size`` characters at a time."""
        size = 0
        with self._open() as file:
            for _ in range(skipped_line_count):
                self._read_line(file)
            while chunk := file.read(chunk_size):
                chunk += self._read_line(file)
                # A chunk must not end inside a quoted cell that contains a line break.
                if '"' in chunk and chunk.count('"') % 2:
                    chunk += self._read_to_closing_quote(file)
                size += len(chunk)
                self._validate_unpacked_size(size)
                yield chunk.removeprefix("\ufeff")

    def get_max_size(self) -> int:
        """Return an upper bound on the number of characters, without reading them."""
        if self.content is not None:
            return len(self.content)
        size = self.path.stat().st_size
        return _get_max_unpacked_size(size) if _is_gzip(self.path) else size

    @contextmanager
    def _open(self) -> Iterator[IO[str]]:
        if self.content is not None:
            yield io.StringIO(self.content)
            return
        opener = gzip.open if _is_gzip(self.path) else open
        try:
            with opener(self.path, "rt", encoding=self.encoding, errors=self.errors) as file:
                yield file
        except UnicodeError as error:
            raise make_encoding_error(self.path, self.encoding) from error
        except (EOFError, zlib.error, gzip.BadGzipFile) as error:
            raise InputError(f"{self.path} is a damaged gzip file. Copy it again.") from error

    def _read_line(self, file: IO[str]) -> str:
        line = file.readline(_MAX_LINE_LENGTH)
        if len(line) == _MAX_LINE_LENGTH:
            raise InputError(f"{self.path} is too wide: the limit is {MAX_CHANNELS:,} channels.")
        return line

    def _read_to_closing_quote(self, file: IO[str]) -> str:
        lines = []
        for _ in range(_MAX_LINES_PER_RECORD):
            lines.append(self._read_line(file))
            if lines[-1].count('"') % 2:
                break
        return "".join(lines)

    def _validate_unpacked_size(self, size: int) -> None:
        if self.content is None:
            validate_compression_ratio(self.path, size)


def load_texts(path: Path, encoding: str, part: str | None = None) -> dict[str, Text]:
    """Return the text of a file under the key ``""``, or a workbook's sheets by name.

    If ``part`` names a sheet, only that sheet is returned. In a workbook of several sheets it
    must name one.
    """
    with path.open("rb") as file:
        start = file.read(PROBE_BYTES)
    if not start:
        raise NoScansError(f"{path} is empty, so no header row was found. Export it again.")
    is_zip = start.startswith(b"PK\3\4")
    if not is_zip and decode_start(start, encoding):
        return {"": Text(path, encoding)}
    if _UTF16_START.match(start):
        raise make_encoding_error(path, encoding)
    if path.suffix.lower() in WORKBOOK_EXTENSIONS:
        return _load_workbook(path, part)
    if start.startswith(_GZIP_SIGNATURE):
        Text(path, "latin-1").read_head()  # Raises if the compressed stream is damaged.
    raise NoScansError(
        f"{path} is a binary file in no supported format. Export it from the instrument's "
        "software as CSV, JCAMP-DX or SPC."
    )


def decode_start(start: bytes, encoding: str) -> str:
    """Decode the first bytes of a plain or gzip file. Return ``""`` if they are not text."""
    if start.startswith(_GZIP_SIGNATURE):
        try:
            start = zlib.decompressobj(wbits=31).decompress(start, PROBE_BYTES)
        except zlib.error:
            return ""
    if _is_binary(start[:_BINARY_TEST_BYTES].decode(encoding, errors="replace")):
        return ""
    return start.decode(encoding, errors="replace").removeprefix("\ufeff")


def make_encoding_error(path: Path, encoding: str) -> InputError:
    """Return the error for text that is not in ``encoding``."""
    return NoScansError(
        f"{path} is not {encoding.upper()} text. Specify its `encoding`, such as gbk for Chinese "
        "Windows, cp1252 or utf-16."
    )


def split_cells(line: str, separator: str) -> list[str]:
    """Split ``line`` into cells without their quotes and surrounding spaces."""
    if separator == WHITESPACE:
        return line.split()
    if '"' not in line:
        return [cell.strip() for cell in line.split(separator)]
    try:
        cells = next(csv.reader([line], delimiter=separator, skipinitialspace=True))
    except csv.Error:
        return [line.strip()]
    return [cell.strip() for cell in cells]


def join_quoted_lines(lines: list[str]) -> list[str]:
    """Join the lines of each record that has a line break inside a quoted cell.

    The record replaces its last line and the others become empty, so line numbers stay valid.
    """
    lines = list(lines)
    start = None
    for index, line in enumerate(lines):
        if line.count('"') % 2 == 0:
            continue
        if start is not None and index - start < _MAX_LINES_PER_RECORD:
            record = "\n".join(lines[start : index + 1])
            lines[start : index + 1] = [""] * (index - start) + [record]
            start = None
        else:
            before_quote = line[: line.rindex('"')].rstrip(" ")
            start = index if before_quote[-1:] in SEPARATORS else None
    return lines


def get_unpacked_size(path: Path) -> int:
    """Return the size in bytes of a file or, for a zip archive, of its members."""
    if not zipfile.is_zipfile(path):
        return path.stat().st_size
    with zipfile.ZipFile(path) as archive:
        return sum(member.file_size for member in archive.infolist())


def validate_compression_ratio(path: Path, unpacked_size: int) -> None:
    """Raise if ``path`` unpacks to far more than measured data would."""
    if unpacked_size <= _UNCHECKED_UNPACKED_SIZE:
        return
    if unpacked_size > _get_max_unpacked_size(path.stat().st_size):
        raise InputError(
            f"{path} unpacks to over {MAX_COMPRESSION_RATIO} times its size, which measured data "
            "does not. If it is a table of scans, save it as uncompressed CSV."
        )


def _get_max_unpacked_size(packed_size: int) -> int:
    return max(_UNCHECKED_UNPACKED_SIZE, MAX_COMPRESSION_RATIO * packed_size)


def _is_binary(text: str) -> bool:
    # Some instruments pad a header field of a text file with NUL characters.
    if text.count("\0") > len(text) / 5:
        return True
    return len(_CONTROL_CHARACTER.findall(text)) > len(text) / 100


def _is_gzip(path: Path) -> bool:
    with path.open("rb") as file:
        return file.read(2) == _GZIP_SIGNATURE


def _load_workbook(path: Path, part: str | None) -> dict[str, Text]:
    from python_calamine import CalamineError, CalamineWorkbook

    try:
        size = get_unpacked_size(path)
        validate_byte_count(path, size)
        validate_compression_ratio(path, size)
        with CalamineWorkbook.from_path(path) as workbook:
            names = [part] if part in workbook.sheet_names else workbook.sheet_names
            if part is not None and len(names) > 1:
                raise InputError(f"{path} has no sheet '{part}'. Choose from {names}.")
            grids = {
                name: workbook.get_sheet_by_name(name, load_merged_cells=False).to_python(False)
                for name in names
            }
    except (CalamineError, zipfile.BadZipFile, NotImplementedError, UnicodeError) as error:
        raise InputError(
            f"{path} is truncated, too large, or not a workbook. Save it again."
        ) from error
    return {name: Text(path, content=_format_grid(grid)) for name, grid in grids.items()}


def _format_grid(grid: Sequence[Sequence[object]]) -> str:
    # A workbook stores every number as a float, but the specimen id 7 must not become 7.0.
    rows = (
        [int(cell) if isinstance(cell, float) and cell.is_integer() else cell for cell in row]
        for row in grid
    )
    text = io.StringIO()
    csv.writer(text, delimiter="\t", lineterminator="\n").writerows(rows)
    return text.getvalue()
