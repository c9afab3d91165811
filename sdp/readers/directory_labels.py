"""Labels and specimen ids of a directory's files, from a label table, a pattern or the paths."""

import re
from collections import defaultdict
from collections.abc import Collection
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from sdp.exceptions import InputError, raise_if_problems
from sdp.readers.builder import get_scan_name
from sdp.readers.cell_table import CellTable
from sdp.readers.delimited import find_header, read_table_chunks
from sdp.readers.listing import decode_file_name
from sdp.readers.metadata import LABEL_COLUMNS, find_column, read_labels, read_numeric_metadata
from sdp.readers.options import FILE_NAME_ANNOTATION, Columns, ReadOptions
from sdp.readers.text import load_texts
from sdp.signals import SignalSet, SpecimenOrigin
from sdp.specimens.columns import get_specimen_rank
from sdp.utils.text import normalize_name

_FILE_COLUMNS = ("file", "filename", "file name", "file_name", "path", "sample")


def read_file_metadata(
    directory: Path,
    files: dict[str, SignalSet],
    label_table: str | Path | None,
    repeated_names: Collection[str],
    all_names: list[str],
    options: ReadOptions,
) -> dict[str, Any]:
    """Return ``SignalSet`` fields, in which each array has one entry for each of ``files``.

    Args:
        directory: The directory that the names are relative to.
        files: The scans of each file, by name.
        label_table: A table with a row for each file.
        repeated_names: Other files that the label table may list.
        all_names: The names of all files of scans, if ``files`` is one chunk of them.
        options: The reading options.
    """
    names = [decode_file_name(name, options.encoding) for name in files]
    first = next(iter(files.values()))
    fields: dict[str, Any] = {}
    if label_table:
        fields = _read_label_table(Path(label_table), names, repeated_names, options)
    if options.pattern:
        pattern_fields = _match_pattern(directory, names, options)
        annotations = fields.get("annotations", {}) | pattern_fields.get("annotations", {})
        fields |= pattern_fields | {"annotations": annotations}
    if options.truth and not ({"labels", "targets"} & set(fields) or first.has_y):
        fields |= _read_class_directories(directory, names)
    if options.annotate_files:
        file_names = {FILE_NAME_ANNOTATION: np.array(list(files))}
        fields["annotations"] = fields.get("annotations", {}) | file_names
    parents = np.array([name.rpartition("/")[0] for name in names])
    if not options.truth and not options.independent:
        fields["directories"] = parents
    if "specimens" in fields:
        # Ids such as 1, 2 or T1, T2 are counters, which may restart in each directory.
        if not options.truth and len({re.sub(r"\d", "", id_) for id_ in fields["specimens"]}) == 1:
            fields.setdefault("scopes", parents)
    elif (first.specimens is None or first.has_impacts) and not options.independent:
        fields |= _read_specimen_directories(names, all_names)
    return fields


def matches_pattern(names: list[str], options: ReadOptions) -> bool:
    """Return whether there is a pattern that matches any of the file names."""
    if not options.pattern:
        return False
    expression, _ = _compile_pattern(decode_file_name(options.pattern, options.encoding))
    return any(_match_name(expression, decode_file_name(name, options.encoding)) for name in names)


def _read_label_table(
    path: Path, names: list[str], repeated_names: Collection[str], options: ReadOptions
) -> dict[str, Any]:
    table = _open_label_table(path, options)
    file_column = find_column(table, options.columns.sample, *_FILE_COLUMNS)
    assert file_column is not None
    rows = _find_rows(table, file_column, names, repeated_names, options)
    cells = table.cells.reindex(table.cells.index[rows].where(rows >= 0))
    table = CellTable(path, table.header, cells.drop(columns=file_column), table.decimal)
    fields = read_labels(table, options.columns, options.truth, options.independent)
    if not options.truth:
        return fields
    unknown_names = [
        name
        for name in fields["annotations"]
        if name and name.lower() not in _FILE_COLUMNS and get_specimen_rank(name) is None
    ]
    if unknown_names and not {"labels", "targets"} & set(fields):
        raise InputError(
            f"{path} has no 'label' column. Choose from {unknown_names} with `columns.label`."
        )
    return fields | {"metadata": read_numeric_metadata(table)}


def _compile_pattern(pattern: str) -> tuple[re.Pattern[str], list[str]]:
    """Return the pattern's regular expression, and the field of each of its groups."""
    pieces = re.split(r"\{(\w*)\}", pattern)
    fields = [re.sub("^specimen$", "group", field.lower()) for field in pieces[1::2]]
    if not any(field in LABEL_COLUMNS or get_specimen_rank(field) is not None for field in fields):
        raise InputError(
            f"The pattern '{pattern}' has no known field. Write it like '{{label}}_{{group}}_*'."
        )
    literals = ("[^/]*?".join(map(re.escape, piece.split("*"))) for piece in pieces[::2])
    return re.compile(f"(?:.*/)?{'([^/]+?)'.join(literals)}", re.IGNORECASE), fields


def _match_name(expression: re.Pattern[str], name: str) -> re.Match[str] | None:
    return expression.fullmatch(get_scan_name(name)) or expression.fullmatch(name)


def _match_pattern(directory: Path, names: list[str], options: ReadOptions) -> dict[str, Any]:
    """Read the pattern's fields as columns. A repeated field is joined, and ``*`` is any text."""
    pattern = decode_file_name(str(options.pattern), options.encoding)
    expression, fields = _compile_pattern(pattern)
    header = [field for field in dict.fromkeys(fields) if field]
    rows = []
    problems = []
    for name in names:
        if match := _match_name(expression, name):
            texts = list(zip(fields, match.groups(), strict=True))
            rows.append(["_".join(text for field, text in texts if field == key) for key in header])
        else:
            problems.append(f"{directory / name} does not match the pattern.")
    raise_if_problems(problems, f"Rename these files, or change the pattern '{pattern}'.")
    table = CellTable(directory, header, pd.DataFrame(rows, names), ".", ("file", "field"))
    return read_labels(table, Columns(), options.truth, options.independent)


def _read_class_directories(directory: Path, names: list[str]) -> dict[str, Any]:
    """Take the first level of subdirectories as labels, if there are any."""
    if not any("/" in name for name in names):
        return {}
    raise_if_problems(
        [f"{directory / name} is in no subdirectory." for name in names if "/" not in name],
        "Move each file into the subdirectory of its class, or list them all in labels.csv.",
    )
    return {"labels": np.array([name.split("/")[0] for name in names])}


def _read_specimen_directories(names: list[str], all_names: list[str]) -> dict[str, Any]:
    """Take the second level as specimens, if all files lie that deep and some class has several."""
    parents = {tuple(name.split("/")[:-1][:2]) for name in all_names}
    if min(map(len, parents)) < 2 or len(parents) == len({first for first, _ in parents}):
        return {}
    return {
        "specimens": np.array(["/".join(name.split("/")[:2]) for name in names]),
        "specimen_origin": SpecimenOrigin.DIRECTORY,
        "specimen_source": "the second level of subdirectories",
    }


def _open_label_table(path: Path, options: ReadOptions) -> CellTable:
    if not path.is_file():
        raise InputError(f"The label table {path} is not a file. Check its path.")
    file_columns = (
        {options.columns.sample.lower()} if options.columns.sample else set(_FILE_COLUMNS)
    )
    for text in load_texts(path, options.encoding).values():
        if header := find_header(
            text, lambda row: any(cell.lower() in file_columns for cell in row)
        ):
            cells = pd.concat(table.cells for _, table in read_table_chunks(text, header, []))
            return CellTable(path, header.cells, cells, ".")
    raise InputError(
        f"{path}: no header row was found. It needs a 'file' column, and another such as 'label'."
    )


def _find_rows(
    table: CellTable,
    column: int,
    names: list[str],
    repeated_names: Collection[str],
    options: ReadOptions,
) -> np.ndarray:
    """Return each file's row, or -1. A row may omit the directories or the extension."""
    file_indices = defaultdict(list)
    for index, name in enumerate(names):
        for key in _list_keys(name):
            file_indices[key].append(index)
    ignored_keys = set().union(*map(_list_keys, repeated_names))
    requires_files = options.truth and not options.is_label_table_shared
    rows = np.full(len(names), -1)
    problems = []
    for row, text in enumerate(table.get_text(column)):
        key = normalize_name(text).lower().replace("\\", "/").removeprefix("./")
        matches = file_indices[key]
        location = f"{table.path}, line {table.cells.index[row]}: '{text}'"
        if len(matches) == 1 and rows[matches[0]] < 0:
            rows[matches[0]] = row
        elif len(matches) == 1:
            problems.append(f"{location} is listed twice.")
        elif matches or (requires_files and key not in ignored_keys):
            problems.append(f"{location} matches {len(matches) or 'no'} files of scans.")
    if options.truth:
        problems += [f"{table.path} does not list {names[i]}." for i in np.flatnonzero(rows < 0)]
    raise_if_problems(problems, "Give each file one row, with its path inside the directory.")
    return rows


def _list_keys(name: str) -> set[str]:
    path = Path(normalize_name(name).lower())
    return {path.as_posix(), path.with_suffix("").as_posix(), path.name, path.stem}
