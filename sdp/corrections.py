"""Corrections of the measured values, and their record in a table's ``corrections`` column."""

import re
from dataclasses import replace
from typing import Any

import numpy as np

from sdp.alignment import convert_units
from sdp.exceptions import InputError
from sdp.grouping import average_by_group, encode_groups, get_first_indices
from sdp.screening import find_invalid_scans, format_invalid_scans
from sdp.signals import SignalSet
from sdp.specimens.ids import qualify_specimen_ids

_SPLICE = re.compile(r"splice at((?: -?\d+(?:\.\d+)?(?:e[-+]?\d+)?)+)(?: (\S+))?")
_AVERAGE = "average"
_NEARBY_CHANNELS = 10
_MIN_STEP_RATIO = 4


def splice_detectors(
    signals: SignalSet, joins: tuple[float, ...], join_unit: str | None = None
) -> SignalSet:
    """Shift the outer detectors' values to meet the middle one. The operation is idempotent.

    Args:
        signals: The scans.
        joins: Ascending axis values of each detector's last channel.
        join_unit: Unit of ``joins``. The default is that of the axis.
    """
    x_unit = signals.x_unit
    signals = convert_units(signals, join_unit, None)
    values = signals.values.copy()
    for join_index, start in enumerate(np.searchsorted(signals.axis, joins, side="right")):
        if 2 <= start <= len(signals.axis) - 2:
            before, step, after = np.diff(values[:, start - 2 : start + 2]).T
            excess = (step - (before + after) / 2)[:, None]
            if join_index == 0:
                values[:, :start] += excess
            else:
                values[:, start:] -= excess
    signals = replace(
        signals, values=values, joins=tuple(joins), join_unit=signals.x_unit, spliced=True
    )
    return convert_units(signals, x_unit, None)


def has_detector_steps(signals: SignalSet, joins: tuple[float, ...]) -> bool:
    """Return whether the scans step at any of ``joins`` far more than at the channels near it."""
    # Entry i is the excess that ``splice_detectors`` finds before channel i + 2, times 2.
    excesses = np.median(np.abs(np.diff(signals.values, 3)), axis=0)
    for index in np.searchsorted(signals.axis, joins, side="right") - 2:
        if 0 <= index < len(excesses):
            nearby = excesses[max(0, index - _NEARBY_CHANNELS) : index + _NEARBY_CHANNELS + 1]
            if excesses[index] > _MIN_STEP_RATIO * np.median(nearby):
                return True
    return False


def average_specimens(signals: SignalSet) -> SignalSet:
    """Return the mean of each specimen's valid scans, separately for each label or target.

    A specimen without valid scans keeps its first scan, which is then found invalid by name.
    """
    if signals.has_impacts:
        raise InputError(f"{signals.source} holds impacts, whose waves would cancel in a mean.")
    names = qualify_specimen_ids(signals.specimen_names, signals.specimen_scopes)
    y = [column for column in (signals.labels, signals.targets) if column is not None]
    group_ids = encode_groups(names, *y)
    reasons = find_invalid_scans(signals)
    is_used = reasons == ""
    first_rows = get_first_indices(group_ids)
    is_used[first_rows] |= np.bincount(group_ids, is_used) == 0
    excluded = format_invalid_scans(signals.samples[~is_used], reasons[~is_used])
    return replace(
        signals.take(first_rows),
        values=average_by_group(signals.values[is_used], group_ids[is_used]),
        excluded=(*signals.excluded, *excluded),
        samples=names[first_rows],
        averaged=bool(signals.averaged or len(first_rows) < len(signals)),
    )


def format_corrections(signals: SignalSet) -> str | None:
    """Return text such as ``splice at 1000 1800 nm; average``, or None for uncorrected scans."""
    entries = []
    if signals.spliced:
        joins = " ".join(f"{join:.10g}" for join in signals.joins)
        entries.append(f"splice at {joins} {signals.join_unit or ''}".strip())
    if signals.averaged:
        entries.append(_AVERAGE)
    return "; ".join(entries) or None


def parse_corrections(text: str) -> dict[str, Any]:
    """Return the ``SignalSet`` fields that ``format_corrections`` wrote. Other text is ignored."""
    fields: dict[str, Any] = {}
    for entry in map(str.strip, text.lower().split(";")):
        if entry == _AVERAGE:
            fields["averaged"] = True
        elif match := _SPLICE.fullmatch(entry):
            joins = tuple(map(float, match[1].split()))
            fields |= {"joins": joins, "join_unit": match[2] or None, "spliced": True}
    return fields
