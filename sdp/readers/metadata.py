"""The columns of a table that describe each scan: names, labels, specimen ids and units."""

import re
from typing import Any

import numpy as np

from sdp.corrections import parse_corrections
from sdp.exceptions import InputError
from sdp.readers.axes import parse_channel
from sdp.readers.cell_table import CellTable
from sdp.readers.options import Columns, MissingColumnError, ReadOptions
from sdp.signals import SpecimenOrigin
from sdp.specimens.columns import STANDARD_COLUMNS, get_specimen_rank, have_digits
from sdp.units import find_quantity, normalize_x_unit
from sdp.utils.text import unescape_formula

_NUMERIC_COLUMNS = ("thickness", "sample_rate", "simulated", "impact_time")
LABEL_COLUMNS = ("label", "target", *STANDARD_COLUMNS, "fold", "genus", "claimed")
METADATA_COLUMNS = {
    *("sample", "x_unit", "y_unit", "corrections", "independent"),
    *LABEL_COLUMNS,
    *_NUMERIC_COLUMNS,
}
_SAMPLE_COLUMN = re.compile(
    r"^$|^unnamed|(^|[\W_]|sample)(id|name)\b|^file|^spectrum$|wave ?(len|num)", re.I
)
_CLASS_COLUMNS = ("label", "species", "class")
_MAX_ANNOTATIONS = 50


def read_metadata(table: CellTable, options: ReadOptions) -> dict[str, Any]:
    """Return the ``SignalSet`` fields that the table's columns state."""
    fields = read_labels(table, options.columns, options.truth, options.independent)
    return fields | {
        "samples": _read_sample_names(table, options.columns),
        "metadata": read_numeric_metadata(table),
        "x_unit": _read_unit(table, "x_unit"),
        "y_unit": _read_unit(table, "y_unit"),
        **_read_corrections(table),
    }


def read_numeric_metadata(table: CellTable) -> dict[str, np.ndarray]:
    """Return the known numeric columns, such as ``thickness``, except the empty ones."""
    metadata = {}
    for name in _NUMERIC_COLUMNS:
        if (column := _find_filled_column(table, name)) is not None:
            metadata[name] = table.get_numbers([column])[:, 0]
            if name in ("thickness", "sample_rate") and (metadata[name] <= 0).any():
                row = int((metadata[name] <= 0).argmax())
                raise table.make_cell_error(row, column, "It must be positive.")
    return metadata


def read_labels(
    table: CellTable, columns: Columns, for_training: bool, independent: bool = False
) -> dict[str, Any]:
    """Return the labels or targets, specimen ids, folds, genera and annotations, by field name.

    Unless ``for_training``, only the columns for prediction are read, and cells may be empty.
    """
    if (column := _find_filled_column(table, "independent")) is not None:
        independent |= set(np.char.lower(_get_text(table, column))) <= {"1", "1.0", "true", "yes"}
    fields: dict[str, Any] = {"independent": True} if independent else {}
    specimen_column, origin = _find_specimen_column(table, columns, independent)
    # Without labels a guess cannot be checked, and a column such as 'tree' may name the species.
    is_unchecked = not for_training and origin == SpecimenOrigin.GUESSED_COLUMN
    if specimen_column is not None and is_unchecked:
        has_ids = have_digits(table.get_text(specimen_column, allow_empty=True))
        specimen_column = specimen_column if has_ids else None
    if specimen_column is not None:
        if not for_training or origin == SpecimenOrigin.GUESSED_COLUMN:
            fields["specimens"] = _get_text(table, specimen_column, allow_empty=True)
        else:
            fields["specimens"] = _get_categories(table, specimen_column)
        fields["specimen_origin"] = origin
        fields["specimen_source"] = f"{table.location_names[1]} '{table.header[specimen_column]}'"
    if for_training:
        annotations = _read_annotations(table, columns)
        return fields | _read_training_columns(table, columns) | {"annotations": annotations}
    if (column := find_column(table, columns.claimed, "claimed")) is not None:
        fields["claims"] = _get_text(table, column, allow_empty=True)
    if specimen_column is None:
        return fields
    if (column := find_column(table, None, *_CLASS_COLUMNS)) is not None:
        fields["scopes"] = _get_text(table, column, allow_empty=True)
    return fields


def find_column(table: CellTable, requested_name: str | None, *default_names: str) -> int | None:
    """Return the requested column, which must exist, or else the first default that exists."""
    if requested_name is None:
        found = (table.find_column(name) for name in default_names)
        return next((column for column in found if column is not None), None)
    if (column := table.find_column(requested_name)) is None:
        names = [name for name in table.header if name and not parse_channel(name)]
        raise MissingColumnError(
            f"{table.path} has no column '{requested_name}'. Choose from {names}.", requested_name
        )
    return column


def read_row_quantities(table: CellTable) -> np.ndarray | None:
    """Return each scan's quantity if the ``y_unit`` column states several, or else None."""
    if (column := _find_filled_column(table, "y_unit")) is None:
        return None
    texts, rows = np.unique(table.get_text(column), return_inverse=True)
    names = np.array([find_quantity(text, allow_symbols=True) or text.lower() for text in texts])
    return names[rows] if len(set(names)) > 1 else None


def _read_training_columns(table: CellTable, columns: Columns) -> dict[str, Any]:
    fields = {}
    label = None if columns.target else find_column(table, columns.label, "label")
    target = None if columns.label else find_column(table, columns.target, "target")
    if (columns.label and columns.target) or (label is not None and target is not None):
        raise InputError(
            f"{table.path} has both labels and targets. Select one with either "
            "`columns.label` or `columns.target`."
        )
    if label is not None:
        fields["labels"] = _get_categories(table, label)
    if target is not None:
        fields["targets"] = table.get_numbers([target])[:, 0]
    genus = find_column(table, columns.genus, "genus")
    if genus is not None and table.cells[genus].notna().any():
        fields["genera"] = _get_categories(table, genus)
    if (fold := find_column(table, columns.fold, "fold")) is not None:
        fields["folds"] = table.get_numbers([fold])[:, 0]
        is_invalid = (fields["folds"] % 1 != 0) | (fields["folds"] < -1)
        if is_invalid.any():
            hint = "A fold must be an integer of at least -1."
            raise table.make_cell_error(int(is_invalid.argmax()), fold, hint)
    return fields


def _find_specimen_column(
    table: CellTable, columns: Columns, independent: bool
) -> tuple[int | None, SpecimenOrigin]:
    """Return the column of specimen ids, if there is one, and how it was chosen."""
    if (column := find_column(table, columns.group, *STANDARD_COLUMNS)) is not None:
        return column, SpecimenOrigin.USER if columns.group else SpecimenOrigin.STANDARD_COLUMN
    ranks = {
        column: rank
        for column in _list_unused_columns(table, columns)
        if (rank := get_specimen_rank(table.header[column])) is not None
    }
    best = None if independent else min(ranks, key=ranks.__getitem__, default=None)
    return best, SpecimenOrigin.GUESSED_COLUMN


def _list_unused_columns(table: CellTable, columns: Columns) -> list[int]:
    """Return the non-empty columns that no default or option gives a meaning."""
    used_names = (METADATA_COLUMNS - set(STANDARD_COLUMNS)) | columns.specified_names
    return [
        column
        for column in table.cells.columns
        if table.header[column].lower() not in used_names and table.cells[column].notna().any()
    ]


def _read_annotations(table: CellTable, columns: Columns) -> dict[str, np.ndarray]:
    return {
        table.header[column]: _get_text(table, column, allow_empty=True)
        for column in _list_unused_columns(table, columns)[:_MAX_ANNOTATIONS]
    }


def _read_corrections(table: CellTable) -> dict[str, Any]:
    if (column := _find_filled_column(table, "corrections")) is None:
        return {}
    texts = table.get_text(column, allow_empty=True)
    fields = parse_corrections(texts[0])
    for text in dict.fromkeys(texts):
        if parse_corrections(text) != fields:
            hint = f"The first row has '{texts[0]}'. Convert all scans with the same options."
            raise table.make_cell_error(int((texts == text).argmax()), column, hint)
    return fields


def _find_filled_column(table: CellTable, name: str) -> int | None:
    column = table.find_column(name)
    return column if column is not None and table.cells[column].notna().any() else None


def _get_text(table: CellTable, column: int, allow_empty: bool = False) -> np.ndarray:
    return _unescape(table.get_text(column, allow_empty=allow_empty))


def _get_categories(table: CellTable, column: int) -> np.ndarray:
    return _unescape(table.get_categories(column))


def _unescape(texts: np.ndarray) -> np.ndarray:
    if not np.strings.startswith(texts, "'").any():
        return texts
    return np.array(list(map(unescape_formula, texts.tolist())))


def _read_sample_names(table: CellTable, columns: Columns) -> np.ndarray | None:
    """Return the sample column, or else a leading column of names that is not a row index."""
    if (column := find_column(table, columns.sample, "sample")) is not None:
        return _get_text(table, column)
    for column, column_name in enumerate(table.header[:2]):
        if (
            _SAMPLE_COLUMN.search(column_name)
            and column_name.lower() not in columns.specified_names
        ):
            names = _get_text(table, column, allow_empty=True)
            is_unnamed = re.match("$|unnamed", column_name, re.I)
            if (names != "").all() and not (is_unnamed and _is_row_index(names)):
                return names
    return None


def _is_row_index(names: np.ndarray) -> bool:
    if names[0] not in ("0", "1") or not np.strings.isdecimal(names).all():
        return False
    return bool((np.diff(names.astype(float)) == 1).all())


def _read_unit(table: CellTable, name: str) -> str | None:
    if (column := _find_filled_column(table, name)) is None:
        return None
    units = table.get_text(column)
    if name == "x_unit":
        for unit in dict.fromkeys(units):
            if normalize_x_unit(unit) != normalize_x_unit(units[0]):
                hint = f"Earlier rows have '{units[0]}'. Save each axis in a separate file."
                raise table.make_cell_error(int((units == unit).argmax()), column, hint)
    return str(units[0])
