"""Spectra Vista (SVC) ``.sig`` files."""

import re
from pathlib import Path

import numpy as np

from sdp.exceptions import InputError
from sdp.readers.column_scans import build_from_columns, read_export
from sdp.readers.options import ReadOptions
from sdp.readers.roles import Block, Role
from sdp.signals import SignalSet
from sdp.units import find_quantity

_REMOVED_OVERLAP = re.compile(r"Overlap: Remove @ ?(\d{3,4}) ?, ?(\d{3,4})")


def read_sig(path: Path, options: ReadOptions) -> SignalSet:
    """Read the reflectance. Where detectors overlap, the channels of both are kept."""
    block = read_export(path, options)
    if block.width != 4:
        raise InputError(
            f"{path} has {block.width} columns, not wavelength, reference, target and reflectance. "
            "Export it again."
        )
    signal_quantity = find_quantity(block.fields.get_text("units"))
    columns = {
        1: Block("Reference", Role.REFERENCE, signal_quantity),
        2: Block("Target", Role.RAW, signal_quantity),
        3: Block("Reflectance", Role.RESULT, "reflectance_percent"),
    }
    match = _REMOVED_OVERLAP.search("\n".join(block.lines_above))
    joins = tuple(map(float, match.groups())) if match else ()
    has_overlap = (np.diff(block.values[:, 0]) < 0).any()
    notes = ("Where detectors overlap, the channels of both were kept.",) if has_overlap else ()
    return build_from_columns(block, columns, options, "nm", notes=notes, joins=joins)
