"""CSV exports of Tektronix and Rigol oscilloscopes."""

import re
from dataclasses import replace
from pathlib import Path

import numpy as np

from sdp.exceptions import InputError
from sdp.readers.axes import make_time_axis
from sdp.readers.column_scans import build_from_columns, read_export_lines
from sdp.readers.header_fields import HeaderFields, validate_point_count
from sdp.readers.notation import parse_number
from sdp.readers.numeric_block import NumericBlock, parse_numeric_block
from sdp.readers.options import ReadOptions
from sdp.readers.roles import Block, Role
from sdp.readers.text import split_cells
from sdp.signals import SignalSet
from sdp.units import find_quantity, find_x_unit

_MAX_HEADER_LINES = 100
_CHANNEL_NAME = re.compile(r"(?:X\()?CH ?(\d)\)? ?\(?(m?[VA])?\)?", re.IGNORECASE)
_AUXILIARY_NAME = re.compile(r"D\d+|.*peak detect", re.IGNORECASE)
_MEMORY_HEADER = re.compile(r'"?CH\dV[" ]*([,;\t|]).*tInc', re.IGNORECASE)
_TIME_HEADER = r"TIME\b"
_RECORD_LENGTH = re.compile(r'"?Record Length[" ]*([,;\t|])', re.IGNORECASE)
# The TDS series writes these six columns for each channel: key, value, unit, time, voltage, empty.
_TDS_GROUP_WIDTH = 6
_TDS_TIME_COLUMN = 3
_TDS_VOLTAGE_COLUMN = 4


def read_tektronix(path: Path, options: ReadOptions) -> SignalSet:
    """Read a waveform whose settings stand above the samples or, in the TDS series, beside them."""
    lines = read_export_lines(path, options)
    if any(
        re.match(f'"?{_TIME_HEADER}', line, re.IGNORECASE) for line in lines[:_MAX_HEADER_LINES]
    ):
        block = parse_numeric_block(path, lines)
    else:
        block = _parse_tds_lines(path, lines)
    fields = block.fields
    header_index = block.find_line(_TIME_HEADER)
    if header_index is None:
        raise InputError(f"{path} has no 'TIME' column above its samples. Export it again.")
    # A gated export holds part of the record.
    if re.fullmatch(r"|0\W0*% to 100\W0*%|full.*|off", fields.get_text("gating"), re.IGNORECASE):
        validate_point_count(path, len(block.values), fields.get_number("recordlength"))
    names = block.split_column_names(block.lines_above[header_index])
    columns = _describe_channels(block, names, [fields.get_text("verticalunits")] * block.width)
    # A spectrum that the oscilloscope computed has an axis in hertz.
    x_unit = fields.get_text("horizontalunits") or "s"
    if find_x_unit(x_unit) != "s":
        return build_from_columns(block, columns, options, x_unit)
    return _build_waveform(
        block, columns, options, block.values[:, 0], fields.get_sample_interval()
    )


def read_rigol(path: Path, options: ReadOptions) -> SignalSet:
    """Read a waveform with a column of times, or with a start time and a sample interval."""
    lines = read_export_lines(path, options)
    for index, line in enumerate(lines[:_MAX_HEADER_LINES]):
        if match := _MEMORY_HEADER.match(line):
            lines = _add_sequence_column(lines[index:], match[1])
            break
    block = parse_numeric_block(path, lines)
    if (name_index := block.find_line(r".*(CH ?\d|Increment)")) is None:
        raise InputError(f"{path} has no channel names above its samples. Export it again.")
    name_line, unit_line, *_ = [*block.lines_above[name_index:], ""]
    settings = dict(zip(*map(block.split_text_row, (name_line.lower(), unit_line)), strict=False))

    times = block.values[:, 0]
    interval = None
    if "increment" in settings or "sequence" in unit_line.lower():
        start, interval = (parse_number(settings.get(key, "")) for key in ("start", "increment"))
        if start is None or interval is None or not (abs(start) < 1e9 and 0 < interval < 1e9):
            raise InputError(f"{path} states no valid Start and Increment. Export it again.")
        with np.errstate(over="ignore"):
            times = start + interval * times
    columns = _describe_channels(
        block, block.split_column_names(name_line), block.split_column_names(unit_line)
    )
    return _build_waveform(block, columns, options, times, interval)


def _build_waveform(
    block: NumericBlock,
    columns: dict[int, Block],
    options: ReadOptions,
    times: np.ndarray,
    interval: float | None,
) -> SignalSet:
    axis = make_time_axis(block.path, times, interval)
    signals = build_from_columns(block, columns, options, "s", axis)
    # The rate that is computed from the axis has rounding noise in its last digits.
    sample_rate = float(f"{signals.sample_rate:.8g}")
    return replace(signals, metadata={"sample_rate": np.full(len(signals), sample_rate)})


def _describe_channels(block: NumericBlock, names: list[str], units: list[str]) -> dict[int, Block]:
    """Describe the channels. Their roles are unknown: any may be the pulse, or only its trigger."""
    columns = {}
    for column in range(1, block.width):
        values = block.values[:, column]
        name = names[column]
        unit = units[column]
        if np.isnan(values).all() or np.array_equal(values, block.values[:, 0]):
            continue
        if match := _CHANNEL_NAME.fullmatch(name):
            name = f"CH{match[1]}"
            unit = match[2] or unit
        role = Role.AUXILIARY if _AUXILIARY_NAME.fullmatch(name) else Role.UNKNOWN
        # 'A' is amperes here, not absorbance.
        quantity = find_quantity(unit, allow_symbols=True) if "v" in unit.lower() else None
        columns[column] = Block(name, role, quantity)
    return columns


def _parse_tds_lines(path: Path, lines: list[str]) -> NumericBlock:
    """Parse the layout that has settings in its first columns, as if they stood above."""
    matches = filter(None, map(_RECORD_LENGTH.match, lines[:_MAX_HEADER_LINES]))
    separator = next((match[1] for match in matches), ",")
    head = [split_cells(line, separator) for line in lines[:_MAX_HEADER_LINES]]
    sources = next((cells[1::_TDS_GROUP_WIDTH] for cells in head if cells[0] == "Source"), [])
    samples = []
    for cells in (split_cells(line, separator) for line in lines):
        time = cells[_TDS_TIME_COLUMN : _TDS_TIME_COLUMN + 1]
        samples.append("\t".join(time + cells[_TDS_VOLTAGE_COLUMN::_TDS_GROUP_WIDTH]))
    block = parse_numeric_block(path, samples)
    names = [*sources, *(f"column {i + 1}" for i in range(len(sources), block.width - 1))]
    settings = ["\t".join(cells[:2]) for cells in head]
    return replace(block, lines_above=[*settings, "\t".join(["TIME", *names])])


def _add_sequence_column(lines: list[str], separator: str) -> list[str]:
    """Rewrite the layout ``CH1V,t0 =..., tInc = ...``, which has only voltages, with an index."""
    cells = [cell for cell in split_cells(lines[0], separator) if cell]
    fields = HeaderFields(cells)
    names = [cell for cell in cells if "=" not in cell]
    timing = [fields.get_text("t0"), fields.get_text("tinc")]
    filled_lines = filter(str.strip, "\n".join(lines[1:]).rstrip(f"{separator} \n").split("\n"))
    rows = [f"{index}{separator}{line}" for index, line in enumerate(filled_lines)]
    return [
        separator.join(["X", *names, "Start", "Increment"]),
        separator.join(["Sequence", *[""] * len(names), *timing]),
        *rows,
        "",
    ]
