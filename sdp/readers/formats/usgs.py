"""ASCII files of the USGS spectral library."""

from pathlib import Path
from typing import NoReturn

from sdp.exceptions import InputError
from sdp.readers.column_scans import build_from_columns, read_export
from sdp.readers.options import ReadOptions
from sdp.readers.roles import Block, Role
from sdp.signals import SignalSet

_COLUMNS = {
    1: Block("reflectance", Role.RESULT, "reflectance_fraction"),
    2: Block("standard deviation", Role.DEVIATION),
}
# The library ends at 216 micrometers.
_MAX_MICROMETERS = 300


def read_usgs(path: Path, options: ReadOptions) -> SignalSet:
    """Read the reflectance of a three-column file, as in versions 4 to 6 of the library."""
    block = read_export(path, options)
    # A channel that the instrument lacks has the deletion mark as its wavelength.
    block = block.take_rows(block.values[:, 0] > 0)
    x_unit = "um" if (block.values[:, 0] < _MAX_MICROMETERS).all() else None
    columns = {
        i: _COLUMNS.get(i, Block(f"column {i + 1}", Role.UNKNOWN)) for i in range(1, block.width)
    }
    return build_from_columns(block, columns, options, x_unit)


def reject_values_without_axis(path: Path, options: ReadOptions) -> NoReturn:
    """Raise for a one-column file of version 7, which stores its wavelengths in another file."""
    raise InputError(
        f"{path} holds one column of a USGS spectrum, whose wavelengths and values are separate "
        "files. Save them as the two columns of one file."
    )
