"""Uploaded files, which are stored under generated names for the duration of a request."""

import re
import secrets
import shutil
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from tempfile import TemporaryDirectory

from fastapi import UploadFile

from sdp.exceptions import InputError
from sdp.readers.options import ReadOptions
from sdp.readers.read import read_parts
from sdp.signals import SignalSet
from training.reports.evidence_case import FileDigest
from training.serialization.detection import is_model_file

_MAX_NAME_LENGTH = 1000
# Readers need the extension, so it is the only part of a name that a stored file keeps.
_EXTENSION = re.compile(r"\.[A-Za-z0-9]{1,10}(\.gz)?\Z", flags=re.IGNORECASE | re.ASCII)
# The exports of one scan, such as x.csv and x_r.csv, differ only in this suffix.
_EXPORT_SUFFIX = re.compile(r"(_[ari])?(\.\w+)*\Z", flags=re.IGNORECASE)
_MODEL_EXTENSIONS = {".sdp", ".ckpt", ".pt", ".pth", ".pkl", ".safetensors", ".yaml", ".yml"}
DIRECTORY_LABEL = "the upload"


@dataclass(frozen=True)
class StoredUploads:
    """The files of one request.

    Attributes:
        directory: The temporary directory that holds them.
        paths: The path of each, by its distinct name, in the order of the upload.
    """

    directory: Path
    paths: dict[str, Path]

    def select_files(self, names: Sequence[str]) -> StoredUploads:
        """Return only the files with these ``names``."""
        return replace(self, paths={name: self.paths[name] for name in names})

    def read_parts(self, options: ReadOptions) -> list[SignalSet]:
        """Read the files as ``sdp predict`` reads a directory of them.

        Raises:
            InputError: A file is invalid, or is a model or a recipe. The message has its name.
        """
        for name, path in self.paths.items():
            if path.suffix.lower() in _MODEL_EXTENSIONS or is_model_file(path):
                raise InputError(
                    f"{name} is a model or a recipe, which the server never accepts. "
                    "Upload the instrument's files."
                )
        try:
            parts = list(read_parts(self.directory, replace(options, stored_paths=self.paths)))
        except (InputError, OSError) as error:
            raise InputError(self._restore_names(str(error))) from error
        only_name = next(iter(self.paths)) if len(self.paths) == 1 else None
        return [
            replace(
                part,
                source=only_name or self._restore_names(part.source),
                notes=tuple(map(self._restore_names, part.notes)),
            )
            for part in parts
        ]

    def compute_digests(self) -> list[FileDigest]:
        """Return the SHA-256 of each file."""
        return [FileDigest.from_path(path, name) for name, path in self.paths.items()]

    def _restore_names(self, text: str) -> str:
        """Replace the stored paths in ``text`` with the names that the client knows."""
        text = re.sub(rf"{re.escape(str(self.directory))}[/\\]", "", text)
        text = text.replace(str(self.directory), DIRECTORY_LABEL)
        for name, path in self.paths.items():
            text = text.replace(path.name, name)
        return text


@contextmanager
def store_uploads(files: Sequence[UploadFile]) -> Iterator[StoredUploads]:
    """Copy ``files`` to a private temporary directory, which is deleted after the block."""
    with TemporaryDirectory(prefix="sdp-upload-") as directory:
        paths: dict[str, Path] = {}
        for file in files:
            name = _make_distinct(_normalize_file_name(file.filename or ""), paths)
            extension = _EXTENSION.search(name)
            stored_name = f"upload-{secrets.token_hex(8)}{extension[0] if extension else ''}"
            paths[name] = Path(directory, stored_name)
            with paths[name].open("xb") as stored_file:
                shutil.copyfileobj(file.file, stored_file)
        yield StoredUploads(Path(directory), paths)


def _normalize_file_name(name: str) -> str:
    """Return ``name`` as a relative POSIX path. Its directories may name the specimen."""
    if len(name) > _MAX_NAME_LENGTH:
        raise InputError(f"A file name has over {_MAX_NAME_LENGTH} characters. Rename the file.")
    parts = re.split(r"[/\\]", name.replace("\0", ""))
    return "/".join(part for part in parts if part not in ("", ".", "..")) or "unnamed"


def _make_distinct(name: str, paths: dict[str, Path]) -> str:
    """Return ``name`` or, if ``paths`` has it, ``x~2.csv`` and so on, which sort after it."""
    if name not in paths:
        return name
    suffix = _EXPORT_SUFFIX.search(name)
    assert suffix is not None
    distinct_name, number = name, 1
    while distinct_name in paths:
        number += 1
        distinct_name = f"{name[: suffix.start()]}~{number}{suffix[0]}"
    return distinct_name
