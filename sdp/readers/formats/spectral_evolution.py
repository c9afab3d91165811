"""Spectral Evolution ``.sed`` files."""

import re
from dataclasses import replace
from pathlib import Path

from sdp.exceptions import InputError
from sdp.readers.column_scans import build_from_columns, read_export
from sdp.readers.header_fields import validate_point_count
from sdp.readers.options import ReadOptions
from sdp.readers.roles import Block, Role
from sdp.signals import SignalSet

# Patterns for the start of a column's name, in order of precedence.
_SIGNAL_QUANTITIES = {"irrad": "irradiance", "rad": "radiance", "": "counts"}
_RESULT_QUANTITIES = {
    r"reflect.*%": "reflectance_percent",
    r"reflect": "reflectance_fraction",
    r"transm.*%": "transmittance_percent",
    r"transm": "transmittance_fraction",
    r"tgt\W+ref.*%": "reflectance_percent",
    r"tgt\W+ref": "reflectance_fraction",
    r"abs|\W*log": "absorbance",
}


def read_sed(path: Path, options: ReadOptions) -> SignalSet:
    """Read the reflectance or, if the file has none, the target's signal."""
    block = read_export(path, options)
    names = block.split_column_names(block.lines_above[-1]) if block.lines_above else []
    axis_column = next((i for i, name in enumerate(names) if name.lower() == "wvl"), None)
    if axis_column is None:
        raise InputError(f"{path} has no 'Wvl' column above its numbers. Export it again.")
    validate_point_count(path, len(block.values), block.fields.get_number("channels"))
    columns = {i: _describe_column(name) for i, name in enumerate(names) if i != axis_column}
    # The software can write one ratio in several forms.
    for pattern, quantity in _RESULT_QUANTITIES.items():
        if matches := [i for i in columns if re.match(pattern, names[i], re.IGNORECASE)]:
            columns[matches[0]] = replace(columns[matches[0]], role=Role.RESULT, quantity=quantity)
            break
    return build_from_columns(block, columns, options, "nm", block.values[:, axis_column])


def _describe_column(name: str) -> Block:
    key = name.lower()
    if signal := re.search(r"\((ref|target)", key):
        role = Role.REFERENCE if signal[1] == "ref" else Role.RAW
        return Block(name, role, _find_quantity(key, _SIGNAL_QUANTITIES))
    quantity = _find_quantity(key, _RESULT_QUANTITIES)
    return Block(name, Role.AUXILIARY if quantity or "chan" in key else Role.UNKNOWN, quantity)


def _find_quantity(key: str, quantities: dict[str, str]) -> str | None:
    return next((quantities[pattern] for pattern in quantities if re.match(pattern, key)), None)
