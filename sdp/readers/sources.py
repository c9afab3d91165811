"""Reading of several data sources, each with those of the options that apply to it."""

from collections.abc import Callable, Sequence
from dataclasses import asdict, replace
from pathlib import Path

from sdp.exceptions import InputError
from sdp.readers.directory import has_label_table
from sdp.readers.directory_labels import matches_pattern
from sdp.readers.listing import escape_file_name, list_files
from sdp.readers.options import MissingColumnError, ReadOptions
from sdp.signals import SignalSet

type SourceReader = Callable[[Path, ReadOptions], SignalSet]

_FIELDS_BY_ROLE = {"label": "labels", "target": "targets", "group": "specimens"}


def read_each_source(
    paths: Sequence[Path], options: ReadOptions, read_source: SourceReader
) -> dict[str, SignalSet]:
    """Return the scans of each distinct path, by a short name that is unique.

    Among several sources, one that states its own labels or targets ignores ``pattern`` and
    ``labels``, and one that lacks a column of ``columns`` may have it under its default name.
    """
    named_paths = _name_sources(paths)
    if len(named_paths) == 1:
        return {name: read_source(path, options) for name, path in named_paths.items()}
    parts, applied_options = {}, []
    for name, path in named_paths.items():
        parts[name], source_options = _read_labeled_source(path, options, read_source)
        applied_options.append(source_options)
    _validate_options_applied(options, applied_options)
    return parts


def _name_sources(paths: Sequence[Path]) -> dict[str, Path]:
    if not paths:
        raise InputError("The list of paths is empty. Pass at least one file or directory.")
    distinct_paths = {path.resolve(): path for path in paths}
    names = [path.name or resolved.name for resolved, path in distinct_paths.items()]
    if len(set(names)) < len(names):
        names = [path.as_posix() for path in distinct_paths.values()]
    return dict(zip(map(escape_file_name, names), distinct_paths.values(), strict=True))


def _read_labeled_source(
    path: Path, options: ReadOptions, read_source: SourceReader
) -> tuple[SignalSet, ReadOptions]:
    """Return the source's scans, and the options that they were read with."""
    plain_options = replace(options, pattern=None, labels=None)
    names = list_files(path) if path.is_dir() else [path.name]
    if not (options.pattern or options.labels) or (path.is_dir() and has_label_table(names)):
        return _read_with_available_columns(path, plain_options, read_source)
    if not path.is_dir():
        signals, plain_options = _read_with_available_columns(path, plain_options, read_source)
        if signals.has_y:
            return signals, plain_options
    pattern = options.pattern if matches_pattern(names, options) else None
    options = replace(options, pattern=pattern, is_label_table_shared=True)
    return _read_with_available_columns(path, options, read_source)


def _read_with_available_columns(
    path: Path, options: ReadOptions, read_source: SourceReader
) -> tuple[SignalSet, ReadOptions]:
    try:
        return read_source(path, options), options
    except MissingColumnError as error:
        roles = [role for role, name in asdict(options.columns).items() if name == error.name]
        columns = replace(options.columns, **dict.fromkeys(roles))
        signals, options = _read_with_available_columns(
            path, replace(options, columns=columns), read_source
        )
        required_fields = [_FIELDS_BY_ROLE[role] for role in roles if role in _FIELDS_BY_ROLE]
        if any(getattr(signals, name) is None for name in required_fields):
            raise
        note = f"{signals.source} has no column '{error.name}', so the default name applies to it."
        return replace(signals, notes=(*signals.notes, note)), options


def _validate_options_applied(options: ReadOptions, applied_options: list[ReadOptions]) -> None:
    for name in ("pattern", "labels"):
        if getattr(options, name) and not any(getattr(item, name) for item in applied_options):
            raise InputError(
                f"`{name}` applies to no source: each has labels or targets of its own, or no "
                f"matching file name. Correct or omit '{getattr(options, name)}'."
            )
    for role, name in asdict(options.columns).items():
        if name and not any(getattr(item.columns, role) for item in applied_options):
            raise InputError(f"No source has a column '{name}'. Correct `columns.{role}`.")
