"""MATLAB files, versions 4 to 7.3."""

import struct
import warnings
import zlib
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from pymatreader import read_mat
from scipy.io.matlab import MatReadError, matfile_version

from sdp.exceptions import InputError
from sdp.readers.formats.array_metadata import validate_undecoded
from sdp.readers.formats.eigenvector import build_from_data_set, is_data_set
from sdp.readers.formats.matlab_validation import validate_hdf5, validate_version_5
from sdp.readers.formats.variables import build_from_variables, is_matrix, is_numeric
from sdp.readers.options import ReadOptions
from sdp.signals import SignalSet

# Version 7.3 stores an object as a uint32 vector that starts with this value.
_OBJECT_MARKER = 0xDD00_0000
_OBJECT_HINT = (
    "MATLAB string, categorical and table objects are not supported. "
    "Convert text with cellstr(), and tables with table2array()."
)
_DECODING_ERRORS = (
    ArithmeticError,
    AttributeError,
    EOFError,
    LookupError,
    MatReadError,
    MemoryError,
    OSError,
    RuntimeError,
    SystemError,
    TypeError,
    UnboundLocalError,
    ValueError,
    struct.error,
    zlib.error,
)


def read_matlab(path: Path, options: ReadOptions) -> SignalSet:
    """Read plain variables, those of a struct, an Unscrambler export or an Eigenvector DataSet."""
    variables = _load_variables(path)
    structs = [name for name, value in variables.items() if _is_struct(value)]
    struct_name, _, field_name = (options.part or "").partition(".")
    if struct_name in structs:
        options = replace(options, part=field_name or None)
    else:
        struct_name = _select_struct(path, variables, structs, options.part)

    fields = variables.pop(struct_name) if struct_name else {}
    if not is_data_set(fields):
        variables |= fields
    undecoded = [name for name, value in variables.items() if _is_object(value)]
    notes = validate_undecoded(path, undecoded, options, _OBJECT_HINT)
    if omitted := [name for name in structs if name != struct_name and _has_scans(variables[name])]:
        notes += (f"Not read as scans: the structs {omitted}. `part` selects one.",)
    arrays = {
        name: _convert_cell(value) for name, value in variables.items() if name not in undecoded
    }
    if is_data_set(fields):
        return build_from_data_set(path, fields, arrays, options, notes)
    return build_from_variables(path, arrays, options, notes)


def _load_variables(path: Path) -> dict[str, Any]:
    try:
        major_version, _ = matfile_version(path)
    except (ValueError, IndexError, MatReadError) as error:
        raise InputError(f"{path} is not a MATLAB file. Check its extension.") from error
    try:
        if major_version == 1:
            validate_version_5(path)
        elif major_version == 2:
            validate_hdf5(path)
        with warnings.catch_warnings(action="ignore"):
            variables = read_mat(path, ignore_fields=["#subsystem#"])
    except InputError:
        raise
    except _DECODING_ERRORS as error:
        # Version 4 has no signature: any file with a zero among its first bytes is taken for it.
        problem = "truncated or damaged" if major_version else "not a valid MATLAB file"
        raise InputError(f"{path} is {problem}. Save it again.") from error
    return {name: variables[name] for name in sorted(variables) if not name.startswith("__")}


def _select_struct(
    path: Path, variables: dict[str, Any], structs: list[str], part: str | None
) -> str:
    """Return the name of the only struct with scans, or '' if the scans are in none."""
    matrices = [name for name, value in variables.items() if is_matrix(_convert_cell(value))]
    candidates = [name for name in structs if _has_scans(variables[name])]
    has_data_set = any(is_data_set(variables[name]) for name in candidates)
    if part in variables or (matrices and not has_data_set):
        return ""
    names = candidates + matrices
    if len(names) > 1 or (part and has_data_set):
        raise InputError(f"{path} holds {names}. Select the scans with `part`.")
    if candidates:
        return candidates[0]
    has_vectors = any(map(is_numeric, variables.values()))
    return structs[0] if structs and not has_vectors else ""


def _has_scans(fields: Any) -> bool:
    return isinstance(fields, dict) and (
        is_data_set(fields) or any(is_matrix(_convert_cell(value)) for value in fields.values())
    )


def _is_struct(value: Any) -> bool:
    return isinstance(value, dict) and not _is_object(value)


def _is_object(value: Any) -> bool:
    """Return whether ``value`` stands for an instance of a MATLAB class such as ``string``."""
    if isinstance(value, np.ndarray):
        return value.dtype == np.uint32 and value.size > 0 and value.flat[0] == _OBJECT_MARKER
    return value is None or (isinstance(value, dict) and "_TypeSystem" in value)


def _convert_cell(value: Any) -> Any:
    """Return a cell array of scalars as a vector, and one of equally long vectors as a matrix."""
    if not isinstance(value, list):
        return value
    if all(map(is_numeric, value)) and len({item.shape for item in value}) == 1:
        return np.array(value)
    if all(isinstance(item, str | int | float) or _is_scalar_array(item) for item in value):
        return np.fromiter(value, dtype=object, count=len(value))
    return value


def _is_scalar_array(item: Any) -> bool:
    return isinstance(item, np.ndarray) and item.size <= 1
