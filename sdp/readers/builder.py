"""Validation of one file's channels and units, and construction of its signal set."""

import re
from pathlib import Path
from typing import Any

import numpy as np

from sdp.exceptions import InputError
from sdp.readers.options import ReadOptions, validate_size
from sdp.signals import SignalSet
from sdp.units import (
    RAMAN_INTENSITY,
    RAMAN_SHIFT,
    convert_values,
    find_x_unit,
    is_unscaled,
    normalize_quantity,
)

# Larger magnitudes are missing-value marks, such as -1.23e34 and the float32 maximum.
_MAX_MAGNITUDE = 1e30
# This mark is also a valid count, so it applies only where all other values are much smaller.
_INTEGER_MARK = -9999
_MAX_REPEATED_FRACTION = 0.25
_MAX_LISTED_INTERVALS = 5


def build_signal_set(
    path: Path,
    values: np.ndarray,
    axis: np.ndarray,
    options: ReadOptions,
    x_unit: str | None = None,
    y_unit: str | None = None,
    *,
    average_repeated_channels: bool = False,
    **metadata: Any,
) -> SignalSet:
    """Validate a file's scans and return them with an ascending axis. Every reader ends here.

    Invalid channels outside ``options.range`` are dropped. Valid ones are cropped later, because
    the splice correction needs the channels on both sides of a join.

    Args:
        path: The file. Scans are named after it unless ``metadata`` has ``samples``.
        values: One row a scan. NaN, infinity and missing-value marks are invalid.
        axis: Position of each channel, in any order.
        options: The reading options.
        x_unit: The axis unit as the file states it, or a result of ``find_x_unit``.
        y_unit: The quantity as the file states it, or a result of ``find_quantity``.
        average_repeated_channels: Average the channels that share an axis value, as in a stitched
            scan, instead of raising an error.
        **metadata: Other fields of ``SignalSet``.
    """
    values, axis = np.atleast_2d(values), np.asarray(axis)
    validate_size(path, *values.shape)
    if not len(values):
        raise InputError(f"{path} holds no scans. Export it again.")
    if len(axis) < 2 or values.shape[1] != len(axis) or not np.isfinite(axis).all():
        raise InputError(
            f"{path} has no valid axis: a scan needs at least 2 channels, each with a finite "
            "axis value. Export it again."
        )
    if metadata.get("samples") is None:
        name = get_scan_name(path.name)
        count = len(values)
        metadata["samples"] = [name] if count == 1 else [f"{name}#{i + 1}" for i in range(count)]
    if not (axis[1:] > axis[:-1]).all():
        order = np.argsort(axis, kind="stable")
        axis, values = axis[order], values.take(order, axis=1)

    if (missing := _find_missing_values(values)) is not None:
        selected = options.get_channel_mask(axis, x_unit)
        _validate_selected_channels(path, missing & selected, axis, metadata["samples"])
        valid = ~missing.any(axis=0)
        if (valid & selected).sum() < 2:
            raise InputError(f"{path} has fewer than 2 channels within `range`. Widen the range.")
        axis, values = axis[valid], values[:, valid]
    if (repeated := axis[1:] == axis[:-1]).any():
        selected_repeats = axis[1:][repeated & options.get_channel_mask(axis, x_unit)[1:]]
        is_stitched = average_repeated_channels and repeated.mean() <= _MAX_REPEATED_FRACTION
        if repeated.all() or (len(selected_repeats) and not is_stitched):
            repeated_value = selected_repeats[0] if len(selected_repeats) else axis[0]
            raise InputError(
                f"{path}: two channels have the axis value {repeated_value:g}. "
                "Give each channel a distinct one."
            )
        axis, starts, counts = np.unique(axis, return_index=True, return_counts=True)
        values = np.add.reduceat(values, starts, axis=1, dtype=float) / counts
        if len(selected_repeats):
            note = "Channels with the same axis value were averaged."
            metadata["notes"] = (*metadata.get("notes", ()), note)

    quantity = _resolve_quantity(values, x_unit, y_unit, options)
    scale_guessed = is_unscaled(y_unit) and quantity != RAMAN_INTENSITY
    if scale_guessed:
        names = [f"{path}: scan '{name}'" for name in metadata["samples"]]
        if not options.y_unit or is_unscaled(options.y_unit):
            validate_common_scale(values.max(axis=1), names)
    return SignalSet(
        values,
        axis,
        x_unit=x_unit,
        y_unit=quantity,
        source=str(path),
        scale_guessed=scale_guessed,
        **metadata,
    )


def _find_missing_values(values: np.ndarray) -> np.ndarray | None:
    """Return a mask of NaN, infinity and missing-value marks, or None if there are none."""
    if values.min() > _INTEGER_MARK and values.max() < _MAX_MAGNITUDE:
        return None
    missing = ~((values > -_MAX_MAGNITUDE) & (values < _MAX_MAGNITUDE))
    marked = values == _INTEGER_MARK
    if marked.any() and np.abs(values[~(missing | marked)]).max(initial=0) < -_INTEGER_MARK / 10:
        missing |= marked
    return missing if missing.any() else None


def _validate_selected_channels(
    path: Path, missing: np.ndarray, axis: np.ndarray, samples: Any
) -> None:
    """Raise an error that names the scans and axis intervals in the mask ``missing``."""
    rows = np.flatnonzero(missing.any(axis=1))
    if not len(rows):
        return
    edges = np.flatnonzero(np.diff(missing.any(axis=0), prepend=False, append=False))
    intervals = [
        f"{axis[start]:g}" if stop == start + 1 else f"{axis[start]:g} to {axis[stop - 1]:g}"
        for start, stop in edges.reshape(-1, 2)
    ]
    if len(intervals) > _MAX_LISTED_INTERVALS:
        intervals[_MAX_LISTED_INTERVALS - 1 : -1] = ["..."]
    other_scans = f" (and {len(rows) - 1} more)" if len(rows) > 1 else ""
    raise InputError(
        f"{path}: scan '{samples[rows[0]]}'{other_scans} has missing or infinite values at "
        f"{', '.join(intervals)}. Exclude those channels with `range`, or remove the scan."
    )


def _resolve_quantity(
    values: np.ndarray, x_unit: str | None, y_unit: str | None, options: ReadOptions
) -> str | None:
    """Return the canonical quantity, which also records that the axis is a Raman shift."""
    quantity = normalize_quantity(y_unit, values)
    if find_x_unit(x_unit or options.x_unit or "") == RAMAN_SHIFT and quantity != "counts":
        return RAMAN_INTENSITY
    # A generic intensity states no quantity that the option y_unit could contradict.
    return None if quantity == "intensity" and options.y_unit else quantity


def convert_to_common_quantity(
    path: Path, values: np.ndarray, row_quantities: np.ndarray, to: str | None
) -> str:
    """Convert rows in place to the quantity ``to``, or else to the first row's, and return it.

    The returned name states its scale, so that the scale is not inferred a second time.
    """
    quantities = {
        text: normalize_quantity(text, values[row_quantities == text])
        for text in dict.fromkeys(row_quantities)
    }
    to = str(normalize_quantity(to) or quantities[row_quantities[0]])
    for text, quantity in quantities.items():
        rows = row_quantities == text
        # Missing values stay missing: a conversion would clip a mark to a valid value.
        subset = values[rows]
        if (missing := _find_missing_values(subset)) is not None:
            subset = np.where(missing, np.nan, subset)
        try:
            values[rows] = convert_values(subset, quantity, to)
        except InputError as error:
            raise InputError(f"{path}: {error} Save each quantity in its own file.") from error
    return "reflectance_fraction" if to == "reflectance" else to


def validate_common_scale(maxima: np.ndarray, names: list[str]) -> None:
    """Raise if the scans' ``maxima`` show percentages beside fractions or absorbance."""
    small = maxima <= 7
    percent = (maxima > 7) & (maxima < 130)
    if not ((small | percent).all() and small.any() and percent.any()):
        return
    if maxima[percent].min() > 10 * maxima[small].max():
        raise InputError(
            f"{names[small.argmax()]} peaks at {maxima[small][0]:.3g}, and "
            f"{names[percent.argmax()]} at {maxima[percent][0]:.3g}. They seem to be in different "
            "units. Export them in one unit or, if they are, state it (such as "
            "transmittance_percent) in the file or with `y_unit`."
        )


def get_scan_name(file_name: str) -> str:
    """Return ``file_name`` without its extension. A numeric one stays: it numbers repeat scans."""
    return re.sub(r"\.[a-z]\w*(\.gz)?$", "", file_name, flags=re.IGNORECASE)
