"""NumPy files: one array (.npy), or an archive of named arrays (.npz)."""

import io
import math
import tokenize
import warnings
import zipfile
import zlib
from pathlib import Path

import numpy as np
from numpy.lib import format as npy_format

from sdp.exceptions import InputError
from sdp.readers.formats.array_metadata import validate_undecoded
from sdp.readers.formats.variables import build_from_variables
from sdp.readers.options import ReadOptions, validate_byte_count
from sdp.signals import SignalSet

_ZIP_SIGNATURE = b"PK"
_PICKLE_HINT = "Pickled objects are never loaded. Save text with dtype=str, numbers as floats."
_DECODING_ERRORS = (
    EOFError,
    OSError,
    OverflowError,
    RuntimeError,
    SyntaxError,
    TypeError,
    ValueError,
    tokenize.TokenError,
    zipfile.BadZipFile,
    zlib.error,
)


def read_numpy(path: Path, options: ReadOptions) -> SignalSet:
    """Read the arrays, except those of Python objects, which would need unpickling."""
    content = path.read_bytes()
    if not content.startswith((npy_format.MAGIC_PREFIX, _ZIP_SIGNATURE)):
        raise InputError(f"{path} is not a NumPy file. Save it with numpy.save or numpy.savez.")
    try:
        if content.startswith(_ZIP_SIGNATURE):
            arrays = _load_archive(path, content)
        else:
            arrays = {"values": _load_array(content)}
    except InputError:
        raise
    except _DECODING_ERRORS as error:
        raise InputError(f"{path} is truncated or damaged. Save it again.") from error
    variables = {name: array for name, array in arrays.items() if array is not None}
    if arrays and not variables:
        raise InputError(f"{path} holds only Python objects. {_PICKLE_HINT}")
    undecoded = [name for name in arrays if name not in variables]
    notes = validate_undecoded(path, undecoded, options, _PICKLE_HINT)
    return build_from_variables(path, variables, options, notes)


def _load_archive(path: Path, content: bytes) -> dict[str, np.ndarray | None]:
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        members = [member for member in archive.infolist() if member.filename.endswith(".npy")]
        validate_byte_count(path, sum(member.file_size for member in members))
        return {
            member.filename.removesuffix(".npy"): _load_array(archive.read(member))
            for member in members
        }


def _load_array(content: bytes) -> np.ndarray | None:
    """Return the array, or None if it holds objects. Nothing is allocated for a false shape."""
    stream = io.BytesIO(content)
    is_version_1 = npy_format.read_magic(stream) == (1, 0)
    with warnings.catch_warnings(action="ignore"):
        if is_version_1:
            shape, is_fortran_order, dtype = npy_format.read_array_header_1_0(stream)
        else:
            shape, is_fortran_order, dtype = npy_format.read_array_header_2_0(stream)
    if dtype.hasobject:
        return None
    array = np.frombuffer(content, dtype, math.prod(shape), stream.tell())
    return array.reshape(shape, order="F" if is_fortran_order else "C")
