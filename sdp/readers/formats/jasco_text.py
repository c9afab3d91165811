"""Text and CSV exports of JASCO Spectra Manager."""

from pathlib import Path

from sdp.exceptions import InputError
from sdp.readers.column_scans import build_from_columns, read_export
from sdp.readers.options import ReadOptions
from sdp.readers.roles import Block, Role
from sdp.signals import SignalSet
from sdp.units import RAMAN_SHIFT, find_quantity


def read_jasco_text(path: Path, options: ReadOptions) -> SignalSet:
    """Read the channel ``YUNITS``. Further ones, such as the detector voltage, are auxiliary."""
    block = read_export(path, options, has_footer=True)
    fields = block.fields
    columns = {}
    if fields.get_text(f"y{block.width}units"):
        raise InputError(f"{path} has fewer columns than its header states. Export it again.")
    for column in range(1, block.width):
        # A series has several columns of the first channel.
        auxiliary_unit = fields.get_text(f"y{column}units")
        unit = auxiliary_unit or fields.get_text("yunits")
        role = Role.AUXILIARY if auxiliary_unit else Role.RESULT
        columns[column] = Block(unit, role, find_quantity(unit, allow_symbols=True) or unit or None)
    x_unit = fields.get_x_unit()
    if x_unit == "cm-1" and "raman" in fields.get_text("datatype").lower():
        x_unit = RAMAN_SHIFT
    return build_from_columns(block, columns, options, x_unit or fields.get_text("xunits") or None)
