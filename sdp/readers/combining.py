"""Combination of the scans of several data sources into one set."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from sdp.alignment import describe_axis
from sdp.duplicates import merge_groupings
from sdp.exceptions import raise_if_problems
from sdp.grouping import encode_groups, get_first_indices
from sdp.readers.merging import merge_files, validate_units
from sdp.signals import SignalSet, SpecimenOrigin
from sdp.specimens.ids import prefix_specimen_ids
from sdp.specimens.resolve import resolve_specimens
from sdp.utils.text import format_names

_MAX_NAMED_SOURCES = 3
_FILES_HINT = "For instrument files, pass a `pattern` that matches their names, or add labels.csv."
_REQUIRED_COLUMN_HINTS = {
    "labels": f"Name the column with `columns.label`. {_FILES_HINT}",
    "targets": f"Name the column with `columns.target`. {_FILES_HINT}",
    "impact_time": "Recordings of impacts combine only with other recordings.",
    "sample_rate": "Add the column. Waveforms combine only with waveforms.",
    "thickness": "Add the column.",
}


def combine_sources(parts: dict[str, SignalSet]) -> SignalSet:
    """Return the scans of all sources in one set, on one axis and in the same units.

    Args:
        parts: The scans of each source, by the source's name.
    """
    names, sources = list(parts), list(parts.values())
    if len(sources) == 1:
        return sources[0]
    _validate_same_columns(sources)
    validate_units(sources)
    notes = list(dict.fromkeys(note for source in sources for note in source.notes))
    sources = _complete_specimens(_complete_optional_columns(sources, notes), notes)
    if len(names) > _MAX_NAMED_SOURCES:
        names = [names[0], f"{len(names) - 1} more"]
    merged = merge_files(sources, " + ".join(names), weights=list(map(len, sources)))
    notes += _describe_conversions(sources, merged)
    merged = replace(
        merged,
        notes=tuple(notes),
        skipped=tuple(f"{source.source}/{name}" for source in sources for name in source.skipped),
        excluded=tuple(entry for source in sources for entry in source.excluded),
        specimen_origin=SpecimenOrigin.USER,
        specimen_source=" and ".join(dict.fromkeys(source.specimen_source for source in sources)),
    )
    source_names = np.repeat(list(parts), [len(source) for source in sources])
    return _drop_repeated_scans(_resolve_name_collisions(merged, source_names), source_names)


def _validate_same_columns(sources: list[SignalSet]) -> None:
    """Raise if only some sources have labels, targets or a measurement that steps depend on."""
    columns = [source.get_per_scan_fields() | source.metadata for source in sources]
    for name, hint in _REQUIRED_COLUMN_HINTS.items():
        lacking = [
            part.source for part, item in zip(sources, columns, strict=True) if name not in item
        ]
        if len(lacking) < len(sources):
            raise_if_problems(
                [f"{source} has no {name}." for source in lacking], f"Other sources have. {hint}"
            )


def _complete_optional_columns(sources: list[SignalSet], notes: list[str]) -> list[SignalSet]:
    """Fill in the columns that only some sources have, or else drop them and add to ``notes``."""
    genera = {
        label: genus
        for source in sources
        if source.labels is not None and source.genera is not None
        for label, genus in zip(source.labels, source.genera, strict=True)
    }
    sources = [
        replace(source, genera=np.array([genera[label] for label in source.labels]))
        if source.genera is None and source.labels is not None and set(source.labels) <= set(genera)
        else source
        for source in sources
    ]
    for name in ("folds", "genera"):
        lacking = [source.source for source in sources if getattr(source, name) is None]
        if 0 < len(lacking) < len(sources):
            notes.append(
                f"The {name} are ignored, since there are none in {format_names(lacking)}."
            )
            sources = [_set_column(source, name, None) for source in sources]
    for name in ("claims", "scopes", "directories"):
        if any(getattr(source, name) is not None for source in sources):
            sources = [
                _set_column(part, name, np.full(len(part), ""))
                if getattr(part, name) is None
                else part
                for part in sources
            ]
    if any("simulated" in source.metadata for source in sources):
        sources = [
            replace(source, metadata={"simulated": np.zeros(len(source))} | source.metadata)
            for source in sources
        ]
    return sources


def _set_column(signals: SignalSet, name: str, column: np.ndarray | None) -> SignalSet:
    fields: dict[str, Any] = {name: column}
    return replace(signals, **fields)


def _complete_specimens(sources: list[SignalSet], notes: list[str]) -> list[SignalSet]:
    """If any source has ids, check or infer those of each. Otherwise they are inferred later."""
    if all(source.specimens is None for source in sources):
        return sources
    sources = [resolve_specimens(source, within_folds=True) for source in sources]
    lacking = [part.source for part in sources if part.specimens is None and not part.independent]
    if lacking:
        notes.append(
            f"There are no specimen ids in {format_names(lacking)}, so each scan there is taken as "
            "its own specimen. Undetected repeats would make the scores too high."
        )
    return [
        replace(source, specimens=source.samples, specimen_source="the scans' names")
        if source.specimens is None
        else source
        for source in sources
    ]


def _describe_conversions(sources: list[SignalSet], merged: SignalSet) -> list[str]:
    is_resampled = [not np.array_equal(source.axis, merged.axis) for source in sources]
    changes = {
        f"Converted to {merged.x_unit}": [part.x_unit != merged.x_unit for part in sources],
        f"Converted to {merged.y_unit}": [part.y_unit != merged.y_unit for part in sources],
        f"Resampled to {describe_axis(merged.axis)}": is_resampled,
        "Spliced like the other sources": [part.spliced != merged.spliced for part in sources],
    }
    notes = [
        f"{change}: {format_names(np.array([part.source for part in sources])[mask].tolist())}."
        for change, mask in changes.items()
        if any(mask)
    ]
    if any(is_resampled):
        notes.append(
            "If the sources are from different instruments, a model may recognise the instrument "
            "instead of the material. Measure some specimens of each class on both."
        )
    return notes


def _resolve_name_collisions(signals: SignalSet, source_names: np.ndarray) -> SignalSet:
    """Keep an id one specimen within a class, and make the names of different things differ."""
    # Without ids, equal names are the only sign of a specimen's repeats, so they stay.
    if signals.specimens is None:
        return signals
    ids = keys = signals.specimens
    if signals.labels is not None:
        keys = prefix_specimen_ids(ids, signals.labels)
        key_ids = encode_groups(keys)
        ids = ids[get_first_indices(key_ids)][key_ids]
        ids = np.where(_has_several(keys, ids) & _has_several(source_names, ids), keys, ids)
    notes = signals.notes
    shared_ids = list(dict.fromkeys(ids[_has_several(source_names, keys)]))
    if shared_ids:
        notes += (
            f"Specimen ids that are in several sources are each taken as one specimen "
            f"({len(shared_ids)}): {format_names(shared_ids)}",
        )
    samples = signals.samples
    samples = np.where(_has_several(source_names, samples), source_names + "/" + samples, samples)
    return replace(signals, samples=samples, specimens=ids, notes=notes)


def _drop_repeated_scans(signals: SignalSet, source_names: np.ndarray) -> SignalSet:
    """Drop the scans that an earlier source has too, and join the specimens of both copies."""
    duplicate_ids = signals.duplicate_ids
    originals = get_first_indices(duplicate_ids)[duplicate_ids]
    # Blank measurements are equal without being copies, and are left to the screening.
    is_repeat = (source_names != source_names[originals]) & (np.ptp(signals.values, axis=1) > 0)
    if not is_repeat.any():
        return signals
    _validate_same_y(signals, source_names, np.flatnonzero(is_repeat), originals)
    if signals.specimens is not None:
        links = np.where(is_repeat, originals, np.arange(len(signals)))
        group_ids = merge_groupings(signals.specimen_group_ids, links)
        signals = replace(
            signals, specimens=signals.specimens[get_first_indices(group_ids)][group_ids]
        )
    note = (
        f"Scans that repeat those of an earlier source count once ({is_repeat.sum()}): "
        f"{format_names(signals.samples[is_repeat].tolist())}"
    )
    return replace(signals.take(~is_repeat), notes=(*signals.notes, note))


def _validate_same_y(
    signals: SignalSet, source_names: np.ndarray, rows: np.ndarray, originals: np.ndarray
) -> None:
    if not signals.has_y:
        return
    y = signals.stated_y
    pairs = y[rows], y[originals[rows]]
    is_same = np.isclose(*pairs, rtol=1e-4) if signals.labels is None else np.equal(*pairs)

    def describe_scan(row: int) -> str:
        prefix = f"{source_names[row]}/"
        return f"{prefix}{signals.samples[row].removeprefix(prefix)} ({y[row]})"

    raise_if_problems(
        [f"{describe_scan(originals[i])} is also {describe_scan(i)}." for i in rows[~is_same]],
        "These scans are in two sources with different labels or targets. Correct one copy, or "
        "drop it with `exclude`.",
    )


def _has_several(values: np.ndarray, keys: np.ndarray) -> np.ndarray:
    """Return a mask of the rows whose key occurs with several distinct ``values``."""
    return pd.Series(values).groupby(keys).transform("nunique").to_numpy() > 1
