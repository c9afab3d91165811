"""Text exports of Avantes AvaSoft."""

from pathlib import Path

from sdp.exceptions import InputError
from sdp.readers.column_scans import build_from_columns, read_export
from sdp.readers.options import ReadOptions
from sdp.readers.roles import Block, Role
from sdp.signals import SignalSet
from sdp.units import find_quantity, find_x_unit

# Any other column is named after the measurement mode, and is the result.
_ROLES = {
    "dark": Role.DARK,
    "ref": Role.REFERENCE,
    "reference": Role.REFERENCE,
    "sample": Role.RAW,
    "samples": Role.RAW,
    "photon counts": Role.AUXILIARY,
}


def read_avantes(path: Path, options: ReadOptions) -> SignalSet:
    """Read the result of the measurement mode or, in scope mode, the sample's counts."""
    block = read_export(path, options)
    if (index := block.find_line(r"Wave\b")) is None:
        raise InputError(f"{path} has no 'Wave' column above its numbers. Export it again.")
    names, units, *_ = map(block.split_column_names, [*block.lines_above[index : index + 2], ""])
    columns: dict[int, Block] = {}
    for column in range(1, block.width):
        # In a series of scans, only the first column has a name.
        if not names[column] and columns:
            columns[column] = columns[column - 1]
            continue
        role = _ROLES.get(names[column].lower(), Role.RESULT)
        quantity = find_quantity(f"{names[column]} {units[column]}")
        is_counts = not quantity and names[column].lower().startswith(("scope", "sample"))
        columns[column] = Block(names[column], role, "counts" if is_counts else quantity)
    return build_from_columns(block, columns, options, find_x_unit(units[0]))
