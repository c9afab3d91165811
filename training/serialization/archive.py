"""The model file: a zip archive of ``model.json`` and ``arrays.safetensors``."""

import json
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np
import safetensors.numpy
from safetensors import SafetensorError

from sdp.exceptions import InputError
from sdp.utils.files import write_atomically
from training.serialization.codec import decode_value, encode_value
from training.serialization.migrations import FORMAT_VERSION, migrate_tree
from training.serialization.tree import convert_from_json, convert_to_json

# Members are stored uncompressed, so an archive with a far higher ratio is not a model.
_MAX_COMPRESSION_RATIO = 20
_MIN_CHECKED_BYTES = 2**28
_DAMAGE_ERRORS = (
    zipfile.BadZipFile,
    zlib.error,
    SafetensorError,
    EOFError,
    RuntimeError,
    LookupError,
    AttributeError,
    TypeError,
    ValueError,
    OSError,
)


def write_archive(path: Path, value: Any) -> None:
    """Write ``value`` atomically."""
    header, arrays = serialize_value(value)
    with write_atomically(path) as temporary_path, zipfile.ZipFile(temporary_path, "w") as archive:
        # A ZipInfo has a fixed date, so that the same model gives the same bytes.
        archive.writestr(zipfile.ZipInfo("model.json"), header)
        archive.writestr(zipfile.ZipInfo("arrays.safetensors"), safetensors.numpy.save(arrays))


def read_archive(path: Path, skipped_field: str | None = None) -> Any:
    """Return the value that was written. No code from the file runs.

    Args:
        path: The archive.
        skipped_field: A field of the stored record that is set to None instead of being decoded.
    """
    with wrap_load_errors(path), zipfile.ZipFile(path) as archive:
        validate_unpacked_size(archive)
        header = _parse_header(archive.read("model.json").decode())
        tree = _load_tree(header, safetensors.numpy.load(archive.read("arrays.safetensors")))
        if skipped_field:
            tree.state[skipped_field] = None
        return decode_value(tree)


def serialize_value(value: Any) -> tuple[str, dict[str, np.ndarray]]:
    """Return ``value`` as JSON text and named arrays."""
    arrays: dict[str, np.ndarray] = {}
    header = {
        "format_version": FORMAT_VERSION,
        "written_by": f"sdp-spectra {version('sdp-spectra')}",
        "model": convert_to_json(encode_value(value), arrays),
    }
    return json.dumps(header), arrays


def deserialize_value(text: str, arrays: dict[str, np.ndarray]) -> Any:
    """Return the value that ``serialize_value`` took, in this release or an earlier one."""
    return decode_value(_load_tree(_parse_header(text), arrays))


@contextmanager
def wrap_load_errors(path: Path | str) -> Iterator[None]:
    """Turn the errors of decoding a damaged file into an ``InputError`` that names it."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{path} cannot be loaded. {error}") from error
    except PermissionError:
        raise
    except _DAMAGE_ERRORS as error:
        raise InputError(
            f"{path} is damaged, or is not a model of sdp-spectra. Copy or train it again."
        ) from error


def validate_unpacked_size(archive: zipfile.ZipFile) -> None:
    """Raise before any member is read if the archive would unpack to an implausible size."""
    unpacked_size = sum(member.file_size for member in archive.infolist())
    file_size = Path(str(archive.filename)).stat().st_size
    if unpacked_size > max(_MIN_CHECKED_BYTES, _MAX_COMPRESSION_RATIO * file_size):
        raise InputError(
            f"It is {file_size:,} bytes and would unpack to {unpacked_size:,}, over the limit of "
            f"{_MAX_COMPRESSION_RATIO} times its size."
        )


def _parse_header(text: str) -> dict[str, Any]:
    header = json.loads(text)
    if header["format_version"] > FORMAT_VERSION:
        raise InputError(
            f"It has format version {header['format_version']}, and this release reads up to "
            f"{FORMAT_VERSION}. Upgrade sdp-spectra."
        )
    return header


def _load_tree(header: dict[str, Any], arrays: dict[str, np.ndarray]) -> Any:
    return migrate_tree(convert_from_json(header["model"], arrays), header["format_version"])
