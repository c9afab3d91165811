"""The per-scan variables of an array file, read as the metadata columns of a table."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from sdp.exceptions import InputError
from sdp.readers.builder import build_signal_set, convert_to_common_quantity
from sdp.readers.cell_table import CellTable
from sdp.readers.metadata import METADATA_COLUMNS, read_metadata, read_row_quantities
from sdp.readers.options import ReadOptions
from sdp.signals import SignalSet

# Variable names that are aliases of the standard column names.
_COLUMN_ALIASES = {
    **dict.fromkeys(("samples", "objlabels", "name", "names"), "sample"),
    **dict.fromkeys(("labels", "class", "classes"), "label"),
    "groups": "group",
    "specimens": "specimen",
    "targets": "target",
    "folds": "fold",
}


def is_metadata_name(name: str, options: ReadOptions) -> bool:
    """Return whether the variable ``name`` is a standard column, or one that an option names."""
    name = name.lower()
    return (
        name in METADATA_COLUMNS
        or name in _COLUMN_ALIASES
        or name in options.columns.specified_names
    )


def validate_undecoded(
    path: Path, names: list[str], options: ReadOptions, hint: str
) -> tuple[str, ...]:
    """Raise if a variable that could not be decoded is needed. Return a note on the others."""
    optional_columns = {"sample"} if options.truth else {"sample", "label", "target", "fold"}
    for name in names:
        is_optional = _COLUMN_ALIASES.get(name.lower(), name.lower()) in optional_columns
        is_requested = name.lower() in options.columns.specified_names or name == options.part
        if is_requested or (is_metadata_name(name, options) and not is_optional):
            raise InputError(f"{path}: the variable '{name}' cannot be decoded. {hint}")
    return (f"The variables {names} cannot be decoded and were not read. {hint}",) if names else ()


def build_from_matrix(
    path: Path,
    values: np.ndarray,
    axis: np.ndarray,
    columns: Mapping[str, np.ndarray],
    options: ReadOptions,
    x_unit: str | None = None,
    y_unit: str | None = None,
    notes: tuple[str, ...] = (),
) -> SignalSet:
    """Return a signal set of ``values``, with ``columns`` as its metadata, one item a scan.

    The columns ``x_unit`` and ``y_unit`` override those arguments.
    """
    metadata: dict[str, Any] = {"x_unit": x_unit, "y_unit": y_unit}
    cells = pd.DataFrame(
        dict(enumerate(map(format_items, columns.values()))),
        index=np.arange(len(values)) + 1,
        dtype="str",
    )
    header = _resolve_aliases(list(columns), options)
    table = CellTable(path, header, cells.where(cells != ""), ".", ("scan", "variable"))
    stated = read_metadata(table, options)
    metadata |= {name: value for name, value in stated.items() if value is not None}
    if (quantities := read_row_quantities(table)) is not None:
        values = np.array(values, dtype=float)
        metadata["y_unit"] = convert_to_common_quantity(path, values, quantities, options.to)
    metadata["notes"] = (*notes, *metadata.get("notes", ()))
    return build_signal_set(path, values, axis, options, **metadata)


def format_items(vector: np.ndarray) -> list[str]:
    """Return each item as text: 7.0 as '7', and a missing value as ''."""
    return [_format_item(item) for item in vector]


def _format_item(item: Any) -> str:
    if isinstance(item, bytes):
        return item.decode(errors="replace").strip()
    if isinstance(item, bool | np.bool_):
        return str(int(item))
    if np.size(item) == 0 or (np.ndim(item) == 0 and pd.isna(item)):
        return ""
    if isinstance(item, float | np.floating):
        return str(item).removesuffix(".0")
    return str(item).strip()


def _resolve_aliases(names: list[str], options: ReadOptions) -> list[str]:
    """Replace each alias by its column's name, unless that name or the alias is in use."""
    header = list(names)
    for index, name in enumerate(names):
        column = _COLUMN_ALIASES.get(name.lower())
        if column and name.lower() not in options.columns.specified_names:
            header[index] = name if column in map(str.lower, header) else column
    return header
