"""Conversion of a signal set to another axis, quantity or set of channels."""

from dataclasses import replace
from typing import Any

import numpy as np

from sdp.exceptions import InputError, raise_if_problems
from sdp.signals import PER_SCAN_FIELDS, SignalSet
from sdp.units import convert_axis, convert_values

# A tenth of a channel allows for column names that were rounded on export.
_TOLERANCE_IN_STEPS = 0.1
# Interpolation raises across wider gaps, counted in steps of the requested axis.
_MAX_GAP_IN_STEPS = 8


def convert_units(signals: SignalSet, x_unit: str | None, y_unit: str | None) -> SignalSet:
    """Return the scans in these units. A unit that either side does not state is not converted."""
    try:
        if y_unit and signals.y_unit not in (None, y_unit):
            values = convert_values(signals.values, signals.y_unit, y_unit, signals.scale_guessed)
            signals = replace(signals, values=values, y_unit=y_unit)
        if x_unit and signals.x_unit not in (None, x_unit):
            axis = convert_axis(signals.axis, signals.x_unit, x_unit, signals.y_unit)
            order = np.argsort(axis)
            signals = replace(
                signals,
                values=signals.values[:, order],
                axis=axis[order],
                x_unit=x_unit,
                join_unit=signals.join_unit or signals.x_unit,
            )
    except InputError as error:
        raise InputError(f"{signals.source}: {error}") from error
    return signals


def resample(signals: SignalSet, axis: np.ndarray, axis_owner: str) -> SignalSet:
    """Return the scans on ``axis``, by cubic interpolation and never by extrapolation."""
    measured_axis = signals.axis
    # The smaller step on either side, so that a gap between two intervals is not a step.
    differences = np.diff(axis)
    steps = np.minimum(np.r_[differences[0], differences], np.r_[differences, differences[-1]])
    if len(measured_axis) == len(axis) and (np.abs(measured_axis - axis) <= 1e-3 * steps).all():
        return signals if np.array_equal(measured_axis, axis) else replace(signals, axis=axis)
    problem = (
        f"{signals.source} has {describe_axis(measured_axis)}, "
        f"and {axis_owner} {describe_axis(axis)}."
    )
    tolerances = _TOLERANCE_IN_STEPS * steps
    if measured_axis[0] > axis[0] + tolerances[0] or measured_axis[-1] < axis[-1] - tolerances[-1]:
        raise InputError(
            f"{problem} It does not cover that range. Measure the whole range, state the units "
            "with `x_unit`, or train on a shared part with `range`."
        )
    positions = axis.clip(measured_axis[0], measured_axis[-1])
    right_indices = np.searchsorted(measured_axis, positions).clip(min=1)
    left, right = measured_axis[right_indices - 1], measured_axis[right_indices]
    is_measured = np.minimum(positions - left, right - positions) <= tolerances
    is_too_wide = (right - left > _MAX_GAP_IN_STEPS * steps) & ~is_measured
    if is_too_wide.any():
        raise InputError(
            f"{problem} Its channels are too far apart near {axis[is_too_wide.argmax()]:g}. "
            "Scan with a finer step."
        )

    from scipy.interpolate import make_interp_spline

    degree = min(3, len(measured_axis) - 1)
    spline = make_interp_spline(measured_axis, signals.values, k=degree, axis=1)
    return replace(signals, values=spline(positions), axis=axis)


def select_channels(signals: SignalSet, mask: np.ndarray) -> SignalSet:
    """Return the scans with only the channels in ``mask``."""
    if mask.sum() < 2:
        raise InputError(
            f"{signals.source} has {describe_axis(signals.axis)}. Pass a `range` within that."
        )
    return replace(signals, values=signals.values[:, mask], axis=signals.axis[mask])


def concatenate_scans(parts: list[SignalSet]) -> SignalSet:
    """Return the rows of all ``parts``, which share one axis. Other fields are the first's."""
    part_fields = [part.get_per_scan_fields() for part in parts]
    columns: dict[str, Any] = {}
    for name in PER_SCAN_FIELDS:
        missing = [
            part.source
            for part, fields in zip(parts, part_fields, strict=True)
            if name not in fields
        ]
        if not missing:
            columns[name] = np.concatenate([fields[name] for fields in part_fields])
        elif len(missing) < len(parts):
            raise_if_problems(
                [f"{source} has no {name}." for source in missing],
                "The other files have. Add them.",
            )
    metadata = {
        name: np.concatenate([part.metadata[name] for part in parts])
        for name in parts[0].metadata
        if all(name in part.metadata for part in parts)
    }
    annotations = {
        name: np.concatenate([part.annotations.get(name, [""] * len(part)) for part in parts])
        for name in dict.fromkeys(name for part in parts for name in part.annotations)
    }
    return replace(parts[0], **columns, metadata=metadata, annotations=annotations)


def describe_axis(axis: np.ndarray) -> str:
    """Return the channel count and the range of ``axis`` as text."""
    return f"{len(axis)} channels from {axis[0]:g} to {axis[-1]:g}"
