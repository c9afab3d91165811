"""The text that ``sdp inspect`` prints about a data set."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from sdp.alignment import describe_axis
from sdp.corrections import format_corrections
from sdp.signals import SignalSet
from sdp.specimens.resolve import describe_specimens


def describe_signals(signals: SignalSet) -> Iterator[str]:
    """Yield lines on the size, the axis, the units, the specimens and the classes or targets."""
    specimens = "no specimen ids"
    if signals.specimens is not None:
        specimens = f"{len(set(signals.specimens))} specimens"
    yield f"{signals.source}: {len(signals)} scans ({_get_signal_type(signals)}), {specimens}"
    yield f"Axis: {describe_axis(signals.axis)} {signals.x_unit or '(unit not stated)'}"
    yield f"Values: {_format_range(signals.values)}, {signals.y_unit or 'quantity not stated'}"
    corrections = format_corrections(signals)
    if corrections:
        yield f"Corrections: {corrections}"
    if signals.has_y or signals.specimens is not None:
        yield describe_specimens(signals)
    if signals.labels is not None:
        specimen_ids = pd.Series(signals.specimen_group_ids)
        counts = specimen_ids.groupby(signals.labels).agg(["size", "nunique"])
        yield f"{len(counts)} classes:"
        for label, scan_count, specimen_count in counts.itertuples():
            yield f"  {label}: {scan_count} scans, {specimen_count} specimens"
    elif signals.targets is not None:
        yield f"Targets: {_format_range(signals.targets)}"
    else:
        yield "No labels or targets. Give them with `labels`, `pattern` or `columns.label`."
        yield from _describe_name_fields(signals.samples)


def _get_signal_type(signals: SignalSet) -> str:
    if signals.has_impacts:
        return "impacts"
    return "waveforms" if signals.is_waveform else "spectra"


def _format_range(values: np.ndarray) -> str:
    return f"{values.min():.4g} to {values.max():.4g}"


def _describe_name_fields(names: np.ndarray) -> Iterator[str]:
    """Yield the underscore-separated fields of the names, from which to write a pattern."""
    fields = pd.DataFrame([name.split("_") for name in names])
    if len(fields) > 1 and len(fields.columns) > 1 and fields.notna().all(axis=None):
        counts = ", ".join(f"{field[0]} ({field.nunique()})" for _, field in fields.items())
        yield f"Fields of the first name, each with its number of distinct values: {counts}."
        yield "A pattern has {label} for the class, {group} for the specimen, and * for others."
