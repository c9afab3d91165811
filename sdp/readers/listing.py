"""The files of a directory, and their names as text."""

import os
import re
import unicodedata
from pathlib import Path

from sdp.exceptions import InputError
from sdp.readers.options import validate_size

_SYSTEM_NAME = re.compile(
    r"\.|~\$|(__MACOSX|Thumbs\.db|desktop\.ini|\$RECYCLE\.BIN|Icon\r)$", re.IGNORECASE
)
_UNDECODED_BYTE = re.compile("[\udc80-\udcff]")


def list_files(directory: Path) -> list[str]:
    """Return the sorted relative paths of all files, except hidden and system files."""
    names = []
    for parent, subdirectories, files in os.walk(directory, followlinks=True, onerror=_raise_error):
        resolved = Path(parent).resolve()
        # A link to an ancestor would make the walk infinite.
        subdirectories[:] = [
            name
            for name in subdirectories
            if not _SYSTEM_NAME.match(name)
            and not resolved.is_relative_to((resolved / name).resolve())
        ]
        prefix = "".join(f"{part}/" for part in Path(parent).relative_to(directory).parts)
        names += [prefix + file for file in files if not _SYSTEM_NAME.match(file)]
        validate_size(directory, len(names), 1)
    return sorted(names, key=lambda name: name.split("/"))


def decode_file_name(name: str, encoding: str) -> str:
    """Return a path as composed Unicode text. Parts that are not UTF-8 are in ``encoding``."""
    if name.isascii():
        return name
    try:
        parts = [
            os.fsencode(part).decode(encoding) if _UNDECODED_BYTE.search(part) else part
            for part in name.split("/")
        ]
    except UnicodeError as error:
        raise InputError(
            f"The file name {escape_file_name(name)} is not {encoding.upper()} text. Rename it, or "
            "specify its `encoding`, such as gbk for Chinese Windows."
        ) from error
    return unicodedata.normalize("NFC", "/".join(parts))


def escape_file_name(name: str) -> str:
    """Return a path as printable text, with escape sequences for bytes that are not UTF-8."""
    return name.encode(errors="surrogateescape").decode(errors="backslashreplace")


def _raise_error(error: OSError) -> None:
    raise error
