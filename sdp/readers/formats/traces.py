"""The adapter for openreadout, which decodes instrument files into blocks called traces."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np
import openreadout

from sdp.exceptions import InputError
from sdp.readers.builder import build_signal_set, convert_to_common_quantity
from sdp.readers.options import ReadOptions, validate_size
from sdp.readers.roles import Block, Role, select_result
from sdp.signals import SignalSet
from sdp.units import RAMAN_SHIFT, find_quantity, normalize_quantity, normalize_x_unit

# Warnings that mean missing data. The others are harmless, such as a missing label.
_DATA_LOSS_CODES = re.compile("trunc|missing_end|count_mismatch|npoints|undecodable")
# The roles of the quantities that are not results.
_QUANTITY_ROLES = {
    "single_beam": Role.RAW,
    "single_beam_sample": Role.RAW,
    "single_beam_reference": Role.REFERENCE,
    "interferogram": Role.AUXILIARY,
    "phase": Role.AUXILIARY,
    "power": Role.AUXILIARY,
    "match": Role.AUXILIARY,
    "ht_voltage": Role.AUXILIARY,
}


class UnknownFormatError(InputError):
    """The content of a file is not in the format that its extension names."""


class UnsupportedVariantError(InputError):
    """A file uses a variant of its format that openreadout does not decode."""


@dataclass(frozen=True)
class Trace:
    """Spectra of one file that share an axis, a quantity and a role.

    Args:
        name: The name that ``part`` selects it by.
        role: What it is, within the measurement.
        axis: Position of each channel, in file order.
        values: One row a spectrum.
        x_unit: The axis unit as stated, or ``RAMAN_SHIFT``.
        quantity: The quantity as stated.
        titles: The title of each spectrum, or empty if the file gives none.
        properties: Format-specific fields, as openreadout names them.
        notes: Notes for the signal set, if this trace is selected.
    """

    name: str
    role: Role
    axis: np.ndarray
    values: np.ndarray
    x_unit: str | None
    quantity: str | None
    titles: Sequence[str] = ()
    properties: dict[str, Any] = field(default_factory=dict)
    notes: tuple[str, ...] = ()


def load_traces(path: Path, content: bytes, format_name: str, extension: str) -> list[Trace]:
    """Decode all traces of a file, after checking that it is complete.

    Args:
        path: The file, for messages.
        content: Its bytes.
        format_name: The expected format, for messages.
        extension: The standard extension of that format, which openreadout needs to detect some.
    """
    try:
        with openreadout.open(content, name=f"file.{extension}") as file:
            notes = _validate_integrity(path, file)
            return [
                replace(trace, notes=notes)
                for description in file.traces
                for trace in _read_channels(path, file, description)
            ]
    except openreadout.OpenReadoutError as error:
        if error.code == "unknown_format" or "only the file extension matched" in str(error):
            raise UnknownFormatError(
                f"{path} is not in the {format_name} format. Check its extension, or export it "
                "again."
            ) from error
        if error.code == "unsupported_feature":
            raise UnsupportedVariantError(
                f"{path} uses an unsupported variant of the {format_name} format"
                f"{_format_detail(str(error))}. Export it as text."
            ) from error
        raise _make_damage_error(path, str(error)) from error


def build_from_traces(
    path: Path, traces: Sequence[Trace], options: ReadOptions, one_measurement: bool = True
) -> SignalSet:
    """Select the result among ``traces`` and return it as a signal set.

    With ``one_measurement``, results in different quantities are the same spectrum, and one is
    selected. Otherwise they are different scans, and all are converted to one quantity.
    """
    if not traces:
        raise InputError(f"{path} holds no spectrum. Remove it, or export it again.")
    blocks = [
        Block(name, trace.role, normalize_quantity(trace.quantity) if one_measurement else None)
        for name, trace in zip(_get_unique_names(traces), traces, strict=True)
    ]
    if options.part is None and not any(block.role in (Role.RESULT, Role.RAW) for block in blocks):
        raise InputError(
            f"{path} holds no spectrum of a sample, only '{blocks[0].name}' ({blocks[0].role}). "
            f"Remove the file, or pass `part='{blocks[0].name}'` to read that."
        )
    indices, notes = select_result(path, blocks, options.part)
    selected = [traces[index] for index in indices]
    _validate_common_axis(path, selected, [blocks[index].name for index in indices])
    values = np.vstack([trace.values for trace in selected])
    quantity = selected[0].quantity
    if len({normalize_quantity(trace.quantity) for trace in selected}) > 1:
        stated = [trace.quantity or "an unstated quantity" for trace in selected]
        row_quantities = np.repeat(stated, [len(trace.values) for trace in selected])
        quantity = convert_to_common_quantity(path, values, row_quantities, options.to)
        notes += (f"Spectra of several quantities were converted to {quantity}.",)
    titles = [title for trace in selected for title in trace.titles]
    return build_signal_set(
        path,
        values,
        selected[0].axis,
        options,
        selected[0].x_unit,
        quantity,
        average_repeated_channels=True,
        samples=titles if len(set(filter(None, titles))) == len(values) > 1 else None,
        notes=(*notes, *selected[0].notes),
    )


def _validate_integrity(path: Path, file: openreadout.File) -> tuple[str, ...]:
    """Raise if data are missing, which would otherwise be silent. Return notes on the rest."""
    findings = file.check()["findings"]
    for finding in findings:
        if finding["severity"] == "error" or _DATA_LOSS_CODES.search(finding["code"]):
            raise _make_damage_error(path, finding["message"], "trunc" in finding["code"])
    return tuple(
        f"{path}: {finding['message']}." for finding in findings if finding["code"] == "incomplete"
    )


def _make_damage_error(path: Path, message: str, is_truncated: bool = False) -> InputError:
    problem = "truncated" if is_truncated else "damaged"
    return InputError(f"{path} is {problem}{_format_detail(message)}. Copy or export it again.")


def _format_detail(message: str) -> str:
    """Return the cause in a message of openreadout, without its prefix and its advice."""
    detail = re.sub(r"^[\w-]+: (corrupt file|unsupported feature): ", "", message)
    detail = re.sub(r" \((hint: .*|truncated file\?\))", "", detail, flags=re.DOTALL)
    is_presentable = detail.isprintable() and not re.search("openreadout|`", detail, re.IGNORECASE)
    return f": {detail[:200]}" if is_presentable else ""


def _read_channels(path: Path, file: openreadout.File, description: Any) -> Iterator[Trace]:
    """Yield a trace for each column of values that ``description`` lists."""
    properties = description["extra"]
    channels = description["channels"]
    sweep_count = description["sweep_count"]
    point_count = description["sample_count"]
    if "axis" not in properties or not sweep_count:
        return
    validate_size(path, sweep_count * len(channels), point_count)
    axis_description = properties["axis"]
    axis_index = axis_description.get("channel") if axis_description.get("irregular") else None
    columns = {
        index: np.empty((sweep_count, point_count))
        for index in range(len(channels))
        if index != axis_index
    }
    axis = np.empty(0)
    for sweep in range(sweep_count):
        rows = file.read_trace(description["index"], sweep)
        if rows.shape != (len(channels), point_count):
            raise _make_damage_error(path, f"a spectrum does not have {point_count} points")
        if axis_index is not None:
            if sweep and not np.array_equal(axis, rows[axis_index]):
                raise InputError(f"{path} has spectra on different axes. Export them separately.")
            axis = rows[axis_index]
        for index, values in columns.items():
            values[sweep] = rows[index]
    if axis_index is None:
        first, step = (np.array(axis_description.get(key), float) for key in ("first", "step"))
        with np.errstate(all="ignore"):
            axis = first + step * np.arange(point_count)

    is_raman = axis_description.get("quantity") == RAMAN_SHIFT
    x_unit = RAMAN_SHIFT if is_raman else axis_description.get("unit")
    for index, values in columns.items():
        name = description.get("name") or "spectrum"
        yield Trace(
            name if len(columns) == 1 else f"{name} {channels[index]['name']}",
            _get_role(properties),
            axis,
            values,
            x_unit,
            _get_quantity(properties, channels[index]),
            properties.get("spectrum_titles", ()),
            properties | {"channel_name": channels[index]["name"]},
        )


def _get_role(properties: dict[str, Any]) -> Role:
    if "INTERFEROGRAM" in properties.get("data_type", "").upper():
        return Role.AUXILIARY
    if properties.get("spectrum_role") in ("reference", "background"):
        return Role.REFERENCE
    return _QUANTITY_ROLES.get(properties.get("y_quantity", ""), Role.RESULT)


def _get_quantity(properties: dict[str, Any], channel: Any) -> str | None:
    quantity = properties.get("y_quantity")
    unit = channel.get("unit")
    if unit == "%" and quantity in ("transmittance", "reflectance"):
        return f"{quantity}_percent"
    # For these generic quantities the unit is more specific.
    has_specific_unit = quantity == "intensity" and find_quantity(unit or "", allow_symbols=True)
    if quantity in (None, "voltage") or has_specific_unit:
        return unit or quantity
    return quantity


def _get_unique_names(traces: Sequence[Trace]) -> Iterator[str]:
    counts = Counter[str]()
    for trace in traces:
        key = trace.name.casefold()
        counts[key] += 1
        yield trace.name if counts[key] == 1 else f"{trace.name} #{counts[key]}"


def _validate_common_axis(path: Path, traces: Sequence[Trace], names: Sequence[str]) -> None:
    first = traces[0]
    for name, trace in zip(names[1:], traces[1:], strict=True):
        is_same_unit = normalize_x_unit(trace.x_unit) == normalize_x_unit(first.x_unit)
        if not (is_same_unit and np.array_equal(trace.axis, first.axis)):
            raise InputError(
                f"{path} has spectra on different axes: '{names[0]}' has {len(first.axis)} "
                f"channels, and '{name}' has {len(trace.axis)} at other positions. Select one "
                "with `part`, or export each spectrum to its own file."
            )
