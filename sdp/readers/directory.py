"""A directory's files as signal sets."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from itertools import batched, groupby
from pathlib import Path
from typing import Any

import numpy as np

from sdp.exceptions import InputError, raise_if_problems
from sdp.readers.builder import get_scan_name
from sdp.readers.directory_labels import read_file_metadata
from sdp.readers.exports import (
    find_converted_rows,
    find_repeated_exports,
    is_result_table,
)
from sdp.readers.listing import decode_file_name, escape_file_name, list_files
from sdp.readers.merging import apply_options, merge_files, validate_units
from sdp.readers.options import MAX_SCANS, Columns, NoScansError, ReadOptions, validate_size
from sdp.readers.registry import may_hold_spectra, read_file
from sdp.signals import SignalSet
from sdp.utils.progress import track_progress

LABEL_TABLES = {"labels.csv", "labels.tsv", "labels.xlsx"}
_FILES_PER_CHUNK = 2000


def read_directory(path: Path, options: ReadOptions, whole: bool = True) -> Iterator[SignalSet]:
    """Yield the scans of a directory tree, or of one file as if it were alone in its directory.

    With ``whole`` there is one set, on one axis. Otherwise each set holds a bounded number of
    consecutive files that share an axis and units, so no scan is resampled or converted.
    """
    directory, names = (path, list_files(path)) if path.is_dir() else (path.parent, [path.name])
    if options.stored_paths is not None:
        names = sorted(options.stored_paths, key=lambda name: name.split("/"))
    label_table = options.labels
    if path.is_dir():
        label_table, names = _find_label_table(directory, names, options)
    wav_names = [name for name in names if name.lower().endswith(".wav")]
    is_single_file = (path.is_file() or len(options.stored_paths or ()) == 1) and not wav_names
    spectra = [
        name
        for name in sorted(set(names) - set(wav_names), key=lambda name: name.split("/"))
        if is_single_file or may_hold_spectra(options.get_file_path(directory, name))
    ]
    selected = max(spectra, wav_names, key=len)
    # Column options apply to the label table, where there is one.
    file_options = replace(options, columns=Columns()) if label_table else options
    other_names = set(names) - set(selected)
    has_scans = False
    for chunk in batched(selected, MAX_SCANS if whole else _FILES_PER_CHUNK, strict=False):
        if selected is wav_names:
            from sdp.readers.recordings import read_recordings

            files = read_recordings(directory, list(chunk), options)
            repeated = set[str]()
        else:
            files, repeated = _read_spectra(directory, list(chunk), selected, file_options)
        if not files:
            continue
        has_scans = True
        validate_units(list(files.values()))
        metadata = read_file_metadata(
            directory,
            files,
            label_table,
            repeated,
            selected if len(chunk) < len(selected) else list(files),
            options,
        )
        skipped = sorted(other_names | (set(chunk) - set(files)))
        for signals in _merge_runs(path, list(files.values()), metadata, options, whole):
            yield replace(signals, skipped=tuple(map(escape_file_name, skipped)))
    if not has_scans:
        raise InputError(
            f"{path} holds no spectra or WAV files in a supported format. Check the path."
        )


def has_label_table(names: list[str]) -> bool:
    """Return whether a directory with the files ``names`` has a label table of its own."""
    return any(name.lower() in LABEL_TABLES for name in names)


def _merge_runs(
    path: Path, parts: list[SignalSet], metadata: dict[str, Any], options: ReadOptions, whole: bool
) -> Iterator[SignalSet]:
    """Merge all ``parts`` if ``whole``, or else each run of them that has one axis and units."""

    def get_key(index: int) -> object:
        part = parts[index]
        return whole or (part.axis.tobytes(), part.x_unit, part.y_unit, part.spliced)

    for _, run in groupby(range(len(parts)), get_key):
        indices = list(run)
        # A message about one of several runs has to name a file.
        source = str(path) if indices[0] == 0 else parts[indices[0]].source
        merged = merge_files([parts[i] for i in indices], source, finest_axis=not options.truth)
        file_indices = np.repeat(indices, [len(parts[i]) for i in indices])
        yield _attach_metadata(merged, metadata, file_indices)


def _attach_metadata(
    signals: SignalSet, metadata: dict[str, Any], file_indices: np.ndarray
) -> SignalSet:
    """Give each scan the metadata of its file, whose index is in ``file_indices``."""
    fields: dict[str, Any] = {}
    if {"labels", "targets"} & set(metadata):
        fields = {"labels": None, "targets": None}
    existing_columns = {"annotations": signals.annotations, "metadata": signals.metadata}
    for name, value in metadata.items():
        if isinstance(value, dict):
            columns = {key: column[file_indices] for key, column in value.items()}
            fields[name] = columns | existing_columns[name]
        elif isinstance(value, np.ndarray):
            fields[name] = value[file_indices]
        else:
            fields[name] = value
    return replace(signals, **fields)


def _read_spectra(
    directory: Path, names: list[str], all_names: list[str], options: ReadOptions
) -> tuple[dict[str, SignalSet], set[str]]:
    """Return the scans by file name, and the files that only repeat others of ``all_names``."""
    files = _read_files(directory, names, options)
    repeated = find_repeated_exports(files)
    if len(all_names) > 1 and any(len(signals) > 1 for signals in files.values()):
        repeated |= _drop_converted_rows(directory, files, all_names, options)
    unique_names = [name for name in files if name not in repeated]
    is_only_file = len(unique_names) == 1 and len(names) == len(all_names)
    unique_files = {
        name: _name_scans(apply_options(files[name], options), name, is_only_file)
        for name in unique_names
    }
    return unique_files, repeated


def _read_files(directory: Path, names: list[str], options: ReadOptions) -> dict[str, SignalSet]:
    """Read each file. Text without scans is skipped, unless others of its extension have some."""
    files = {}
    errors = dict[str, Exception]()
    value_count = 0
    for name in track_progress("Reading", names):
        try:
            files[name] = _read_whole_file(directory, options, name)
        except (InputError, OSError) as error:
            path = options.get_file_path(directory, name)
            if isinstance(error, OSError) or not is_result_table(path):
                errors[name] = error
            continue
        channel_count = len(files[name].axis)
        value_count += files[name].values.size
        validate_size(directory, value_count // channel_count, channel_count)
    suffixes = {Path(name).suffix.lower() for name in files} if errors else set()
    raise_if_problems(
        [
            str(error)
            for name, error in errors.items()
            if not isinstance(error, NoScansError)
            or not files
            or Path(name).suffix.lower() in suffixes
        ],
        f"Fix these files, or move them out of {directory}.",
    )
    return files


def _read_whole_file(directory: Path, options: ReadOptions, name: str) -> SignalSet:
    path = options.get_file_path(directory, name)
    (signals,) = read_file(path, options)
    if options.stored_paths is None:
        return signals
    stored_name, scan_name = get_scan_name(path.name), get_scan_name(name.rpartition("/")[2])
    samples = [sample.replace(stored_name, scan_name, 1) for sample in signals.samples.tolist()]
    return replace(signals, samples=np.array(samples))


def _drop_converted_rows(
    directory: Path, files: dict[str, SignalSet], all_names: list[str], options: ReadOptions
) -> set[str]:
    """Remove from each table the rows made from other files, and return the tables left empty."""
    file_names = {decode_file_name(get_scan_name(n), options.encoding): n for n in all_names}
    # A table of means beside files of single scans was made from them.
    has_single_scans = any(len(part) == 1 and not part.averaged for part in files.values())
    duplicate_tables = set()
    for name, signals in list(files.items()):
        # The scans of an instrument's file are named after that file.
        base_name = get_scan_name(Path(name).name)
        if signals.samples[0].partition("#")[0] == base_name:
            continue
        read_original = partial(_read_whole_file, directory, options)
        is_converted = find_converted_rows(signals, file_names, read_original)
        if is_converted.all() or (signals.averaged and has_single_scans):
            duplicate_tables.add(name)
        elif is_converted.any():
            files[name] = signals.take(~is_converted)
    return duplicate_tables


def _name_scans(signals: SignalSet, file_name: str, is_only_file: bool) -> SignalSet:
    """Name scans by their file's path in the directory, and then by their names in the file."""
    stem = get_scan_name(file_name)
    base_name = get_scan_name(Path(file_name).name)
    if is_only_file or signals.samples[0] == stem:
        return signals
    names = [f"{stem}#{name.removeprefix(f'{base_name}#')}" for name in signals.samples]
    return replace(signals, samples=np.array(names if len(names) > 1 else [stem]))


def _find_label_table(
    directory: Path, names: list[str], options: ReadOptions
) -> tuple[str | Path | None, list[str]]:
    """Return the label table to use, and ``names`` without those of any label tables."""
    tables = [name for name in names if name.lower() in LABEL_TABLES]
    table = options.labels or next(
        (options.get_file_path(directory, name) for name in tables), None
    )
    if table and Path(table).resolve().is_relative_to(directory.resolve()):
        tables.append(Path(table).resolve().relative_to(directory.resolve()).as_posix())
    return table, [name for name in names if name not in tables]
