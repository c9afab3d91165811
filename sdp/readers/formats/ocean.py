"""Text exports of Ocean Optics software: OOIBase32, SpectraSuite, OceanView and Jaz."""

import re
from pathlib import Path

from sdp.exceptions import InputError
from sdp.readers.column_scans import build_from_columns, read_export_lines
from sdp.readers.numeric_block import NumericBlock, parse_numeric_block
from sdp.readers.options import ReadOptions
from sdp.readers.roles import Block, Role
from sdp.signals import SignalSet

_BEGIN_MARKER = re.compile(r">>> ?Begin [\w ]*Spectral Data", re.IGNORECASE)
_END_MARKER = re.compile(r">>> ?End", re.IGNORECASE)
_ROLES = {"D": Role.DARK, "R": Role.REFERENCE, "S": Role.RAW, "P": Role.RESULT}
# OOIBase32 and Jaz state the processing mode in the extension.
_QUANTITIES = {
    ".absorbance": "absorbance",
    ".transmission": "transmittance_percent",
    ".reflection": "reflectance_percent",
    ".irradiance": "irradiance",
    ".scope": "counts",
}


def read_ocean(path: Path, options: ReadOptions) -> SignalSet:
    """Read the processed spectrum."""
    lines = read_export_lines(path, options)
    if sum(1 for line in lines if ">" in line and _BEGIN_MARKER.search(line)) > 1:
        raise InputError(f"{path} holds several exports. Save each in its own file.")
    # An irradiance file continues with its calibration.
    end = next(
        (i for i, line in enumerate(lines) if ">" in line and _END_MARKER.search(line)), None
    )
    block = parse_numeric_block(path, lines if end is None else lines[: end + 1])

    names = block.split_column_names(block.lines_above[-1]) if block.lines_above else [""]
    is_jaz = names[0].upper() == "W"
    if not is_jaz:
        names = ["W", "P"] if block.width == 2 else [f"column {i + 1}" for i in range(block.width)]
    columns = {}
    for column, name in enumerate(names[1:], start=1):
        role = _ROLES.get(name.upper(), Role.UNKNOWN)
        is_processed = role in (Role.RESULT, Role.UNKNOWN)
        columns[column] = Block(name, role, _find_quantity(block) if is_processed else "counts")
    x_unit = "nm" if is_jaz else block.fields.get_x_unit()
    return build_from_columns(block, columns, options, x_unit)


def _find_quantity(block: NumericBlock) -> str | None:
    if block.find_line("Jaz Absolute Irradiance") is not None:
        return "irradiance"
    return block.fields.get_quantity() or _QUANTITIES.get(block.path.suffix.lower())
