"""Selection of a file's reader: by content, then by extension, then as a generic table.

The registered formats are ``TEXT_FORMATS`` and ``BINARY_FORMATS``. The first entry that matches is
used, so a specific signature must precede a general one. See ``sdp.readers`` for how to add one.
"""

from collections.abc import Iterator
from pathlib import Path

from sdp.readers.formats.base import Format, Probe
from sdp.readers.formats.binary_formats import BINARY_FORMATS
from sdp.readers.formats.text_formats import TEXT_FORMATS
from sdp.readers.options import ReadOptions, validate_byte_count
from sdp.readers.tables.read import read_table
from sdp.readers.text import WORKBOOK_EXTENSIONS
from sdp.signals import SignalSet

_TABLE_EXTENSIONS = {
    *(".csv", ".tsv", ".tab", ".txt", ".asc", ".dpt", ".prn", ".dat", ".xy", ".gz"),
    *WORKBOOK_EXTENSIONS,
}


def read_file(path: Path, options: ReadOptions, whole: bool = True) -> Iterator[SignalSet]:
    """Yield the scans of a file. Unless ``whole``, a long table is yielded in chunks."""
    probe = Probe.from_path(path, options.encoding)
    if file_format := _find_by_signature(probe) or _find_by_extension(path):
        validate_byte_count(path, path.stat().st_size)
        yield file_format.read(path, options)
    else:
        yield from read_table(path, options, whole)


def may_hold_spectra(path: Path) -> bool:
    """Return whether a file of a directory has a known extension or a known signature."""
    if path.suffix.lower() in _TABLE_EXTENSIONS or _find_by_extension(path):
        return True
    try:
        return path.is_file() and bool(_find_by_signature(Probe.from_path(path, "utf-8")))
    except PermissionError:
        return False


def _find_by_signature(probe: Probe) -> Format | None:
    # Text formats come first, since some of them start like JCAMP-DX.
    formats = TEXT_FORMATS + BINARY_FORMATS if probe.text else BINARY_FORMATS
    return next((entry for entry in formats if entry.signature(probe)), None)


def _find_by_extension(path: Path) -> Format | None:
    return next(
        (entry for entry in BINARY_FORMATS + TEXT_FORMATS if entry.matches_extension(path)), None
    )
