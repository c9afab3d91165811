"""The entry points for reading any data."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from sdp.corrections import average_specimens
from sdp.exceptions import InputError
from sdp.readers.combining import combine_sources
from sdp.readers.directory import read_directory
from sdp.readers.exclusion import exclude_scans
from sdp.readers.listing import decode_file_name, escape_file_name
from sdp.readers.merging import apply_options
from sdp.readers.options import ReadOptions
from sdp.readers.registry import read_file
from sdp.readers.sources import SourceReader, read_each_source
from sdp.signals import SignalSet
from sdp.specimens.checks import check_specimen_ids
from sdp.utils.text import normalize_name


def read(
    path: str | Path | Sequence[str | Path], exclude: str | Sequence[str] = (), **options: Any
) -> SignalSet:
    """Read a table, an instrument's file, a WAV file, or a directory of any of them.

    The format of a file is detected from its content, then from its extension. The files of a
    directory are converted to common units and resampled to one axis. A WAV file gives one scan
    for each impact.

    Args:
        path: The file or directory, or a sequence of them, whose scans are combined.
        exclude: The names of scans, specimens or classes to drop. Each must match one of them.
        **options: Any of the following fields of ``sdp.readers.options.ReadOptions``.

    Keyword Args:
        truth (bool): Read labels, targets and folds. Pass False for data to predict, whose label
            cells may be empty. The default is True.
        columns (Columns): Names of the metadata columns, such as ``Columns(label="species")``.
        labels (str | Path): A label table, with a row for each file. The default is ``labels.csv``
            in the directory. Without one, the first level of subdirectories gives the labels.
        pattern (str): Template of the file names, such as ``"{label}_{group}_*"``.
        encoding (str): Encoding of text files. The default is ``"utf-8"``.
        layout (str): Whether scans are ``"rows"`` or ``"columns"``. The default is to infer it.
        part (str): The sheet of a workbook, the variable of a MATLAB or NumPy file, or the block
            or column of an instrument's file.
        x_unit (str): Unit of the axis, such as ``"nm"``. It is assumed for a file that states
            none, and other files are converted to it.
        y_unit (str): Quantity of the values, such as ``"reflectance"``, for files that state none.
        to (str): Quantity to convert the values to, such as ``"absorbance"``.
        range (tuple): The axis interval to keep, as ``(low, high)``, or a sequence of intervals.
        splice (tuple): Correct the steps between detectors after these axis values or, if the
            tuple is empty, at the joins that each file states.
        average (bool): Average the replicate scans of each specimen.
        independent (bool): State that no two scans are of one specimen, so that only a ``group``
            or ``specimen`` column groups scans.

    Returns:
        The scans, with an ascending axis. ``notes`` lists the conversions that were made and the
        parts that were not read, and ``skipped`` the files of a directory that were not read.

    Raises:
        InputError: If ``path`` does not exist, if a file is invalid, ambiguous or too large, or if
            an option has an invalid value. The message names the file and the fix.
        OSError: If a file cannot be opened.
        TypeError: If a keyword is not one of the options.
    """
    names = [exclude] if isinstance(exclude, str) else [str(name) for name in exclude]
    return read_sources(list_paths(path), ReadOptions(**options), names, _read_whole)


def list_paths(path: str | Path | Sequence[str | Path]) -> list[Path]:
    """Return one path or a sequence of them as a list."""
    return [Path(path)] if isinstance(path, str | PathLike) else [Path(item) for item in path]


def read_sources(
    paths: Sequence[Path], options: ReadOptions, exclude: Sequence[str], read_source: SourceReader
) -> SignalSet:
    """Read each path with ``read_source``, exclude scans, combine the rest, and then average."""
    parts = read_each_source(paths, replace(options, average=False), read_source)
    signals = combine_sources(exclude_scans(parts, exclude))
    if len(parts) > 1:
        signals = _normalize_names(signals, options)
    return average_specimens(check_specimen_ids(signals)) if options.average else signals


def read_parts(path: Path, options: ReadOptions, whole: bool = False) -> Iterator[SignalSet]:
    """Yield the scans at ``path``: as one set if ``whole``, or else in parts of a bounded size."""
    if not path.exists():
        raise InputError(
            f"{path} does not exist. Pass a table, an instrument's file or a directory."
        )
    whole = whole or options.average
    if path.is_dir() or path.suffix.lower() == ".wav" or options.labels or options.pattern:
        parts = read_directory(path, options, whole)
    else:
        parts = (apply_options(part, options) for part in read_file(path, options, whole))
    for signals in parts:
        signals = _normalize_names(signals, options)
        yield average_specimens(check_specimen_ids(signals)) if options.average else signals


def read_as_stored(path: Path, options: ReadOptions) -> SignalSet:
    """Read like ``read``, but return a single recording whole, not cut into impacts."""
    if path.is_file() and path.suffix.lower() == ".wav":
        from sdp.readers.recordings import read_whole_recording

        return _normalize_names(read_whole_recording(path), options)
    return _read_whole(path, options)


def _read_whole(path: Path, options: ReadOptions) -> SignalSet:
    (signals,) = read_parts(path, options, whole=True)
    return signals


def _normalize_names(signals: SignalSet, options: ReadOptions) -> SignalSet:
    """Decode names that come from paths, fill in empty specimen ids, and unify spellings."""
    fields: dict[str, Any] = {
        "source": escape_file_name(signals.source),
        "notes": tuple(map(escape_file_name, signals.notes)),
        "independent": signals.independent or options.independent,
        "samples": _decode_names(signals.samples, options),
    }
    if signals.specimens is not None:
        ids = _decode_names(signals.specimens, options)
        ids = _unify_spellings(ids, signals.source, "specimen ids", check_case=False)
        fields["specimens"] = np.where(ids == "", fields["samples"], ids)
    if signals.labels is not None:
        fields["labels"] = _unify_spellings(signals.labels, signals.source, "labels")
    if signals.genera is not None:
        fields["genera"] = _unify_spellings(signals.genera, signals.source, "genera")
    return replace(signals, **fields)


def _decode_names(names: np.ndarray, options: ReadOptions) -> np.ndarray:
    if names.view(np.uint32).max(initial=0) < 128:
        return names
    return np.array([decode_file_name(name, options.encoding) for name in names.tolist()])


def _unify_spellings(
    names: np.ndarray, source: str, description: str, check_case: bool = True
) -> np.ndarray:
    """Give names that differ only in spaces or Unicode form their most frequent spelling.

    With ``check_case``, raise if two names differ only in letter case. This covers names from
    directories and from different files, which ``CellTable.get_categories`` does not see.
    """
    # Most tables have no variants, which one pass over the joined names shows quickly.
    text = "|".join(dict.fromkeys(names.tolist()))
    folded = text.casefold().split("|") if check_case else []
    if normalize_name(text) == text and " |" not in text and len(set(folded)) == len(folded):
        return names
    codes, distinct = pd.factorize(names)
    spellings = distinct.tolist()
    by_normal_form: dict[str, str] = {}
    by_folded_case: dict[str, str] = {}
    for code in np.argsort(-np.bincount(codes), kind="stable").tolist():
        name = spellings[code]
        normal_form = normalize_name(name)
        spellings[code] = by_normal_form.setdefault(normal_form, name)
        other = by_folded_case.setdefault(normal_form.casefold(), spellings[code])
        if check_case and other != spellings[code]:
            raise InputError(
                f"{source} has the {description} '{other}' and '{name}', which differ only in "
                "letter case. Use one spelling, or distinct names."
            )
    return np.array(spellings)[codes]
