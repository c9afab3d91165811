"""Agilent MicroLab ``.asp`` files, and CSV exports of Cary spectrophotometers."""

from pathlib import Path

import numpy as np

from sdp.exceptions import InputError
from sdp.readers.axes import MAX_AXIS_VALUE
from sdp.readers.builder import build_signal_set
from sdp.readers.column_scans import read_export, read_export_lines
from sdp.readers.header_fields import validate_point_count
from sdp.readers.notation import parse_number
from sdp.readers.options import NoScansError, ReadOptions
from sdp.readers.tables.column_table import read_column_table
from sdp.signals import SignalSet

_ASP_HEADER_LENGTH = 6
# The type codes are those of the SPC format.
_ASP_X_UNITS = {1.0: "cm-1", 2.0: "um", 3.0: "nm"}
_ASP_QUANTITIES = {
    2.0: "absorbance",
    3.0: "kubelka_munk",
    128.0: "transmittance",
    129.0: "reflectance",
}


def read_asp(path: Path, options: ReadOptions) -> SignalSet:
    """Read one number a line: count, first x, last x, x type, y type, resolution, then values."""
    numbers = []
    for line_number, line in enumerate(read_export_lines(path, options), start=1):
        if not (cell := line.strip()):
            continue
        if (number := parse_number(cell)) is None:
            raise NoScansError(f"{path}, line {line_number} is not a number. Export it again.")
        numbers.append(number)
    header = numbers[:_ASP_HEADER_LENGTH]
    values = np.array(numbers[_ASP_HEADER_LENGTH:])
    if not len(values) or not (np.abs(header) < MAX_AXIS_VALUE).all():
        raise InputError(f"{path} has no complete header and values. Export it again.")
    count, first_x, last_x, x_type, y_type, _ = header
    validate_point_count(path, len(values), count)
    if len(values) != count:
        raise InputError(f"{path} states {count:g} points and has {len(values)}. Export it again.")
    axis = np.linspace(first_x, last_x, len(values))
    x_unit, quantity = _ASP_X_UNITS.get(x_type), _ASP_QUANTITIES.get(y_type)
    return build_signal_set(path, values, axis, options, x_unit, quantity)


def read_cary(path: Path, options: ReadOptions) -> SignalSet:
    """Read a pair of columns for each scan, without the baselines and the method log below."""
    return read_column_table(read_export(path, options, has_footer=True), options)
