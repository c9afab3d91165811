"""What identifies a case: its number, who measured it, and the digests of its files."""

import hashlib
from collections.abc import Iterable
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import NamedTuple, Self

from sdp.exceptions import InputError
from sdp.readers.listing import escape_file_name, list_files
from sdp.readers.options import FILE_NAME_ANNOTATION
from sdp.signals import SignalSet

# Longer text would have to be truncated to keep a report on one sheet.
MAX_FIELD_LENGTH = 80


@dataclass(frozen=True)
class CaseDetails:
    """The heading of a case report. An empty field is printed as a line to fill in by hand.

    Args:
        case_number: The laboratory's reference for the case.
        operator: Who measured the specimens.
        instrument: The instrument, such as its model and serial number.

    Raises:
        InputError: A field has more than 80 characters.
    """

    case_number: str = ""
    operator: str = ""
    instrument: str = ""

    def __post_init__(self) -> None:
        for name, text in asdict(self).items():
            if len(text) > MAX_FIELD_LENGTH:
                raise InputError(
                    f"`{name}` must have at most {MAX_FIELD_LENGTH} characters, got {len(text)}."
                )


class FileDigest(NamedTuple):
    """A file's name, and the SHA-256 of its bytes."""

    name: str
    sha256: str

    @classmethod
    def from_path(cls, path: Path, name: str | None = None) -> Self:
        """Hash the file at ``path``. The default ``name`` is the path's own."""
        with path.open("rb") as file:
            sha256 = hashlib.file_digest(file, "sha256").hexdigest()
        return cls(escape_file_name(name or path.name), sha256)


def hash_input_files(data_path: Path, signals: SignalSet) -> list[FileDigest]:
    """Return the digest of each file that ``signals`` were read from, at or in ``data_path``."""
    if data_path.is_file():
        return [FileDigest.from_path(data_path)]
    names = _list_file_names(signals) or [
        name for name in list_files(data_path) if escape_file_name(name) not in signals.skipped
    ]
    return [FileDigest.from_path(data_path / name, name) for name in names]


def select_input_digests(digests: list[FileDigest], scans: SignalSet) -> list[FileDigest]:
    """Return the ``digests`` of the files that hold ``scans``, or all if those are not known."""
    names = set(map(escape_file_name, _list_file_names(scans)))
    return [digest for digest in digests if digest.name in names] or digests


def combine_digests(digests: Iterable[FileDigest]) -> str:
    """Return the SHA-256 of the sorted digests, each on a line, which no file name affects."""
    lines = sorted(f"{digest.sha256}\n" for digest in digests)
    return hashlib.sha256("".join(lines).encode()).hexdigest()


def _list_file_names(scans: SignalSet) -> list[str]:
    """Return the files of ``scans``, if the reader recorded them. A mean has only its first."""
    if FILE_NAME_ANNOTATION not in scans.annotations or scans.averaged:
        return []
    return list(dict.fromkeys(scans.annotations[FILE_NAME_ANNOTATION].tolist()))
