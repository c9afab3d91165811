"""Applying the reading options to one file's scans, and merging several files' scans."""

from collections import Counter
from collections.abc import Hashable
from dataclasses import replace

import numpy as np

from sdp.alignment import concatenate_scans, convert_units, describe_axis, resample, select_channels
from sdp.corrections import splice_detectors
from sdp.exceptions import InputError, raise_if_problems
from sdp.readers.builder import validate_common_scale
from sdp.readers.options import ReadOptions
from sdp.screening import is_featureless
from sdp.signals import SignalSet
from sdp.units import is_unscaled, normalize_quantity, normalize_x_unit

# Two instruments of one model differ a little at the ends. More indicates a truncated file.
_MAX_TRIMMED_FRACTION = 0.01


def apply_options(signals: SignalSet, options: ReadOptions) -> SignalSet:
    """Return one file's scans with the units, corrections and range that ``options`` request."""
    x_unit = normalize_x_unit(options.x_unit)
    if x_unit and not signals.x_unit:
        signals = replace(signals, x_unit=x_unit)
    if options.y_unit:
        y_unit = normalize_quantity(options.y_unit, signals.values)
        # A stated scale replaces a guessed one of the same quantity.
        families = {str(unit).partition("_")[0] for unit in (y_unit, signals.y_unit)}
        replaces_guess = signals.scale_guessed and len(families) == 1
        if replaces_guess or not signals.y_unit:
            signals = replace(signals, y_unit=y_unit, scale_guessed=is_unscaled(options.y_unit))
    if options.splice:
        signals = splice_detectors(signals, tuple(sorted(options.splice)))
    elif options.splice is not None:
        if not signals.joins:
            raise InputError(
                f"{signals.source} does not state where its detectors join. "
                "Pass the positions, such as `splice=(1000, 1800)`."
            )
        signals = splice_detectors(signals, signals.joins, signals.join_unit)
    if options.to and not signals.y_unit:
        raise InputError(f"{signals.source} does not state its quantity. Specify it with `y_unit`.")
    signals = convert_units(signals, x_unit, normalize_quantity(options.to))
    if options.range is None:
        return signals
    return select_channels(signals, options.get_channel_mask(signals.axis, signals.x_unit))


def merge_files(
    parts: list[SignalSet], source: str, finest_axis: bool = False, weights: list[int] | None = None
) -> SignalSet:
    """Return all scans in the units that most files have, and on one axis.

    Args:
        parts: The scans of each file.
        source: Name of the result in messages.
        finest_axis: Use the axis with the most channels, so that no scan loses resolution because
            of the others. The default is the axis that most files have.
        weights: The number of times that each part counts towards the majority. The default is 1.
    """
    weights = weights or [1] * len(parts)
    notes = [note for part in parts for note in part.notes]
    x_unit = _select_unit([part.x_unit for part in parts], weights, notes)
    y_unit = _select_unit([part.y_unit for part in parts], weights, notes)
    parts = [convert_units(part, x_unit, y_unit) for part in _apply_common_splice(parts)]
    axis = _select_axis(parts, weights, finest_axis)
    if count := sum(not np.array_equal(part.axis, axis) for part in parts):
        notes.append(f"{count} files were resampled, to {describe_axis(axis)}.")
    merged = concatenate_scans([resample(part, axis, "the other files") for part in parts])
    return replace(
        merged,
        source=source,
        notes=tuple(dict.fromkeys(notes)),
        averaged=all(part.averaged for part in parts),
        independent=all(part.independent for part in parts),
    )


def validate_units(parts: list[SignalSet]) -> None:
    """Raise if only some files state their units, or if their unstated scales differ."""
    _validate_all_stated(parts, "x_unit", [part.x_unit for part in parts])
    _validate_all_stated(parts, "y_unit", [part.y_unit for part in parts])
    unscaled = [part for part in parts if part.scale_guessed or not part.y_unit]
    maxima = np.array([np.abs(part.values).max() for part in unscaled])
    if len(unscaled) > 1 and maxima.max() > 10 * maxima.min():
        # A blank scan is small in any unit, and is left to the screening of failed measurements.
        indices = [
            index for index, part in enumerate(unscaled) if not is_featureless(part.values).all()
        ]
        validate_common_scale(maxima[indices], [unscaled[index].source for index in indices])


def _find_majority[T: Hashable](values: list[T], weights: list[int]) -> T:
    """Return the value with the highest total weight, or the first of several."""
    totals = Counter[T]()
    for value, weight in zip(values, weights, strict=True):
        totals[value] += weight
    return totals.most_common(1)[0][0]


def _select_unit(units: list[str | None], weights: list[int], notes: list[str]) -> str | None:
    """Return the most frequent of ``units``, and append to ``notes`` if others differ from it."""
    unit = _find_majority(units, weights)
    if (count := units.count(unit)) < len(units):
        notes.append(f"{len(units) - count} files were converted to {unit}.")
    return unit


def _validate_all_stated(parts: list[SignalSet], option: str, units: list[str | None]) -> None:
    """Raise if ``units``, which has the value of ``option`` for each part, is only partly set."""
    stated_units = " or ".join(dict.fromkeys(filter(None, units)))
    if not stated_units:
        return
    raise_if_problems(
        [
            f"{part.source} states no {option}."
            for part, unit in zip(parts, units, strict=True)
            if not unit
        ],
        f"Other files are in {stated_units}. Specify their unit with `{option}`.",
    )


def _apply_common_splice(parts: list[SignalSet]) -> list[SignalSet]:
    """Splice all files if a table among them was spliced, so that the step is no confounder."""
    spliced = [part for part in parts if part.spliced]
    if not spliced or len(spliced) == len(parts):
        return parts
    first = spliced[0]
    return [
        part if part.spliced else splice_detectors(part, first.joins, first.join_unit)
        for part in parts
    ]


def _select_axis(parts: list[SignalSet], weights: list[int], finest_axis: bool) -> np.ndarray:
    axes = [part.axis.tobytes() for part in parts]
    if len(set(axes)) == 1:
        return parts[0].axis
    axis = np.frombuffer(_find_majority(axes, weights)).copy()
    margin = _MAX_TRIMMED_FRACTION * np.ptp(axis) + np.diff(axis).max()
    longest = max((part.axis for part in parts), key=len)

    def is_short(other: np.ndarray) -> bool:
        ends = longest[: len(other)], longest[-len(other) :]
        is_truncated = len(other) < len(longest) and any(np.array_equal(other, end) for end in ends)
        return is_truncated or other[0] > axis[0] + margin or other[-1] < axis[-1] - margin

    raise_if_problems(
        [f"{part.source} has {describe_axis(part.axis)}." for part in parts if is_short(part.axis)],
        f"Others have {describe_axis(longest)}. These may be truncated or in another unit. "
        "Remove them, or keep a shared part with `range`.",
    )
    axis = longest if finest_axis else axis
    tolerance = 0.05 * np.diff(axis).min()
    low, high = max(part.axis[0] for part in parts), min(part.axis[-1] for part in parts)
    return axis[(low - tolerance <= axis) & (axis <= high + tolerance)]
