"""Eigenvector DataSet objects, as they are stored in MATLAB files."""

from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import numpy as np

from sdp.exceptions import InputError
from sdp.readers.formats.array_metadata import build_from_matrix, format_items
from sdp.readers.formats.variables import get_vectors, is_numeric, select_scan_columns
from sdp.readers.options import ReadOptions, validate_size
from sdp.signals import SignalSet
from sdp.units import find_x_unit

# A DataSet describes each of its modes, or dimensions, with cells of shape (mode, 2, set).
_SCAN_MODE = 0
_CHANNEL_MODE = 1
_MODE_COUNT = 2


def is_data_set(fields: Mapping[str, Any]) -> bool:
    """Return whether the fields of a struct are those of a DataSet."""
    return "axisscale" in fields and "data" in fields


def build_from_data_set(
    path: Path,
    fields: Mapping[str, Any],
    variables: Mapping[str, Any],
    options: ReadOptions,
    notes: tuple[str, ...],
) -> SignalSet:
    """Return the included scans and channels, labeled with the first set of classes.

    ``variables`` are the file's other variables, which may hold more metadata.
    """
    if not is_numeric(fields["data"]):
        raise InputError(f"{path}: the DataSet is not a 2-D matrix. Unfold it to one row a scan.")
    values = np.atleast_2d(fields["data"])
    validate_size(path, *values.shape)
    scan_count, channel_count = values.shape
    try:
        axis, axis_name = _get_axis(fields, channel_count)
        columns = _get_columns(fields, scan_count, options.columns.specified_names)
        rows = _get_included(fields, _SCAN_MODE, scan_count)
        channels = _get_included(fields, _CHANNEL_MODE, channel_count)
    except (ValueError, TypeError, IndexError) as error:
        raise InputError(
            f"{path}: the DataSet's axisscale, label, class or include field does not match its "
            "data. Save it again."
        ) from error
    columns |= select_scan_columns(get_vectors(variables), scan_count, options)
    if (len(rows), len(channels)) != values.shape:
        notes += (
            f"{path}: the DataSet's include field excludes {scan_count - len(rows)} scans and "
            f"{channel_count - len(channels)} channels.",
        )
    return build_from_matrix(
        path,
        values[np.ix_(rows, channels)],
        axis[channels],
        {name: column[rows] for name, column in columns.items()},
        options,
        find_x_unit(axis_name),
        notes=notes,
    )


def _get_axis(fields: Mapping[str, Any], channel_count: int) -> tuple[np.ndarray, str]:
    for scale, name in _get_sets(fields["axisscale"], _CHANNEL_MODE):
        if np.size(scale):
            return np.asarray(scale, float).reshape(channel_count), name
    return np.arange(channel_count), ""


def _get_columns(
    fields: Mapping[str, Any], scan_count: int, requested_names: set[str]
) -> dict[str, np.ndarray]:
    """Return the sets of labels, classes and axis scales of the scans, by their names.

    The first set of labels is ``samples``, and the first set of classes is ``classes``. Their
    stored names, which may be as misleading as 'Labels' or 'Group', are used only if they are in
    ``requested_names``.
    """
    columns: dict[str, np.ndarray] = {}
    for field, default_name in (("label", "samples"), ("class", "classes"), ("axisscale", "")):
        sets = _get_sets(fields.get(field), _SCAN_MODE)
        for index, (items, name) in enumerate(sets):
            if not np.size(items) or (field == "class" and not np.any(items)):
                continue
            column = np.array(format_items(np.reshape(items, scan_count)))
            if field == "class":
                class_names = _get_class_names(fields.get("classlookup"), index, len(sets))
                column = np.array([class_names.get(code, code) for code in column])
            is_first = bool(default_name) and default_name not in columns
            if is_first:
                columns[default_name] = column
            if not is_first or name.lower() in requested_names:
                columns[name or f"{field} {index + 1}"] = column
    return columns


def _get_included(fields: Mapping[str, Any], mode: int, count: int) -> np.ndarray:
    """Return the zero-based indices that the ``include`` field keeps, in order."""
    cell = fields.get("include", fields.get("includ"))
    if not isinstance(cell, list):
        return np.arange(count)
    included = cell[mode][0] if isinstance(cell[mode], list) else cell[mode]
    indices = np.unique(np.asarray(included, dtype=int)) - 1
    if ((indices < 0) | (indices >= count)).any():
        raise IndexError
    return indices


def _get_sets(cell: Any, mode: int) -> list[tuple[Any, str]]:
    """Return the values and the name of each set that ``cell`` holds for ``mode``."""
    if not isinstance(cell, list) or not cell:
        return []
    if len(cell) == _MODE_COUNT:
        values, names = cell[mode]
        pairs = zip(values, names, strict=True) if isinstance(names, list) else [(values, names)]
    else:
        # Version 7.3 cells are flattened in column-major order.
        entries = cell[mode::_MODE_COUNT]
        pairs = zip(entries[::2], entries[1::2], strict=True)
    return [(values, name if isinstance(name, str) else "") for values, name in pairs]


def _get_class_names(lookup: Any, set_index: int, set_count: int) -> dict[str, str]:
    """Return the class name of each code, from a cell of shape (mode, set) of code-name tables."""
    if not isinstance(lookup, list) or not lookup:
        return {}
    if set_count > 1 and len(lookup) == _MODE_COUNT:
        table = lookup[_SCAN_MODE][set_index]
    else:
        table = lookup[_MODE_COUNT * set_index]
    items = list(_flatten(table))
    codes = format_items(np.array([item for item in items if not isinstance(item, str)]))
    names = [item for item in items if isinstance(item, str)]
    return dict(zip(codes, names, strict=True)) if len(codes) == len(names) else {}


def _flatten(cell: Any) -> Iterator[Any]:
    if isinstance(cell, list):
        for item in cell:
            yield from _flatten(item)
    elif np.size(cell) == 1:
        yield cell
