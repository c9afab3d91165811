"""Atomic writes, and validation of output paths."""

import os
import re
import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from sdp.exceptions import InputError

_MAX_NAME_LENGTH = 60


@contextmanager
def write_atomically(path: Path) -> Iterator[Path]:
    """Yield a temporary path, whose file replaces ``path`` only if the block succeeds."""
    path.parent.mkdir(parents=True, exist_ok=True)
    temporary_path = path.with_name(f".{secrets.token_hex(4)}-{path.name}")
    try:
        yield temporary_path
        # Without fsync, a power failure could leave an empty file under the final name.
        with temporary_path.open("rb+") as file:
            os.fsync(file.fileno())
        temporary_path.replace(path)
    except OSError as error:
        if error.errno and Path(error.filename or temporary_path) == temporary_path:
            error.filename = str(path)
        raise
    finally:
        temporary_path.unlink(missing_ok=True)


def validate_output_path(path: Path, *input_paths: Path) -> None:
    """Raise if ``path`` cannot be written or is one of ``input_paths``, before any slow work."""
    if path.is_dir():
        raise InputError(f"{path} is a directory. Give the output a file name.")
    if path.exists() and any(other.exists() and path.samefile(other) for other in input_paths):
        raise InputError(f"{path} is an input and would be overwritten. Choose another output.")
    probe_path = path.with_name(f".{secrets.token_hex(4)}")
    with write_atomically(probe_path) as temporary_path:
        temporary_path.touch()
    probe_path.unlink()


def sanitize_file_name(text: str) -> str:
    """Return ``text`` as a part of a file name that is valid on every operating system."""
    return re.sub(r"[^\w.-]+", "_", text).strip("._")[:_MAX_NAME_LENGTH] or "_"
