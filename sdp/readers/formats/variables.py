"""Identification of the scans, the axis and the metadata among named arrays."""

import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from sdp.exceptions import InputError
from sdp.readers.axes import (
    MIN_CHANNELS,
    infer_layout,
    make_layout_error,
    parse_channel,
    score_axis,
)
from sdp.readers.formats.array_metadata import build_from_matrix, format_items, is_metadata_name
from sdp.readers.options import NoScansError, ReadOptions, validate_size
from sdp.signals import SignalSet
from sdp.units import find_quantity, find_x_unit

_AXIS_NAME = re.compile(r"axis|wave(?!form)|^wl|^wn|lambda|shift|varlabels|^nm$|^x$", re.IGNORECASE)
# Values above this are wavelengths or wavenumbers rather than absorbance or percentages.
_MIN_UNEVEN_AXIS_VALUE = 150


def build_from_variables(
    path: Path, variables: Mapping[str, Any], options: ReadOptions, notes: tuple[str, ...] = ()
) -> SignalSet:
    """Return the scans of the only matrix in ``variables``, or of the one that ``part`` names."""
    name = _select_scan_variable(path, variables, options)
    matrix = np.atleast_2d(variables[name])
    validate_size(path, max(matrix.shape), min(matrix.shape))
    vectors = get_vectors({key: value for key, value in variables.items() if key != name})
    values, axis_name, axis = _orient_matrix(path, matrix.astype(float), vectors, options)
    columns = select_scan_columns(
        {key: vector for key, vector in vectors.items() if key != axis_name}, len(values), options
    )
    # In an Unscrambler export, a column whose label is no number holds metadata.
    is_channel = np.isfinite(axis)
    if not is_channel.all() and not is_numeric(vectors[axis_name]):
        labels = format_items(vectors[axis_name])
        columns |= {labels[index]: values[:, index] for index in np.flatnonzero(~is_channel)}
        values, axis = values[:, is_channel], axis[is_channel]
    x_unit, y_unit = find_x_unit(axis_name), find_quantity(name)
    return build_from_matrix(path, values, axis, columns, options, x_unit, y_unit, notes)


def get_vectors(variables: Mapping[str, Any]) -> dict[str, np.ndarray]:
    """Return the variables that are scalars or have one long dimension, as 1-D arrays."""
    return {
        name: array.ravel()
        for name, value in variables.items()
        if isinstance(value, np.ndarray | str | int | float)
        and (array := np.asarray(value)).squeeze().ndim <= 1
    }


def select_scan_columns(
    vectors: Mapping[str, np.ndarray], scan_count: int, options: ReadOptions
) -> dict[str, np.ndarray]:
    """Return the vectors with one item a scan. A scalar such as ``x_unit`` applies to all scans."""
    return {
        name: np.broadcast_to(vector, scan_count)
        for name, vector in vectors.items()
        if len(vector) == scan_count
        or (len(vector) == 1 and is_metadata_name(name, options) and not _is_title(name))
    }


def is_matrix(value: Any) -> bool:
    """Return whether ``value`` is a numeric array with at least 2 rows and 2 columns."""
    return is_numeric(value) and value.ndim == 2 and min(value.shape) > 1


def is_numeric(value: Any) -> bool:
    """Return whether ``value`` is a 1-D or 2-D array of real numbers."""
    return isinstance(value, np.ndarray) and value.dtype.kind in "iuf" and value.ndim in (1, 2)


def _is_title(name: str) -> bool:
    """Return whether a scalar of this name describes the data set rather than each scan."""
    return name.lower() in ("name", "sample", "label", "class")


def _select_scan_variable(path: Path, variables: Mapping[str, Any], options: ReadOptions) -> str:
    numeric = [name for name, value in variables.items() if is_numeric(value) and value.size > 1]
    if options.part in numeric:
        return str(options.part)
    candidates = [name for name in numeric if is_matrix(variables[name])] or [
        name
        for name in numeric
        if not _AXIS_NAME.search(name) and not is_metadata_name(name, options)
    ]
    has_cube = any(np.ndim(v) > 2 for v in variables.values() if isinstance(v, np.ndarray))
    if has_cube and not any(map(is_matrix, variables.values())):
        raise InputError(
            f"{path} holds an array of more than 2 dimensions. Reshape it to one row a scan."
        )
    if not candidates:
        raise NoScansError(
            f"{path} holds no matrix of real numbers among {list(variables)}. Save the scans as "
            "one, or name the struct that holds it with `part`."
        )
    if len(candidates) > 1 or options.part:
        raise InputError(f"{path} holds {candidates}. Select the scans with `part`.")
    return candidates[0]


def _orient_matrix(
    path: Path, values: np.ndarray, vectors: Mapping[str, np.ndarray], options: ReadOptions
) -> tuple[np.ndarray, str, np.ndarray]:
    """Return the scans as rows, the name of the axis variable if there is one, and the axis.

    Without such a variable, the axis is the matrix's first row or column, or else an index.
    """
    lengths = {None: values.shape, "rows": values.shape[1:], "columns": values.shape[:1]}
    candidates = {
        name: _parse_positions(vector)
        for name, vector in vectors.items()
        if len(vector) in lengths[options.layout]
        and len(vector) > 1
        and not is_metadata_name(name, options)
    }
    named = [name for name in candidates if _AXIS_NAME.search(name)]
    names = named or [
        name for name, axis in candidates.items() if name.lower() != "y" and score_axis(axis) > 1
    ]
    if len(names) > 1:
        raise InputError(f"{path}: each of {names} could be the axis. Name the correct one 'axis'.")
    if names:
        axis = candidates[names[0]]
        is_transposed = len(axis) == len(values) and options.layout != "rows"
        # An unnamed increasing vector with one item a row may as well hold concentrations.
        if is_transposed and not options.layout and (not named or len(axis) == values.shape[1]):
            raise make_layout_error(path)
        return values.T if is_transposed else values, names[0], axis
    if len(values) > 1:
        edges = [edge if _is_axis(edge) else edge[:0] for edge in (values[0], values[:, 0])]
        if (options.layout or infer_layout(path, *edges)) == "columns":
            values = values.T
        if _is_axis(values[0]):
            return values[1:], "", values[0]
    return values, "", np.arange(values.shape[1])


def _is_axis(edge: np.ndarray) -> bool:
    """Return whether a monotonic first row or column has even steps or large values."""
    if len(edge) < MIN_CHANNELS or not score_axis(edge):
        return False
    is_even = np.allclose(np.diff(edge), edge[1] - edge[0], rtol=0.01)
    return is_even or edge.min() > _MIN_UNEVEN_AXIS_VALUE


def _parse_positions(vector: np.ndarray) -> np.ndarray:
    """Return ``vector`` as axis values, with NaN for text that is none."""
    if is_numeric(vector):
        return vector.astype(float)
    return np.array([(parse_channel(text) or [np.nan])[0] for text in format_items(vector)])
