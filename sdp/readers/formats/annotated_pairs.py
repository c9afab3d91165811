"""Columns of x and y below header fields: Shimadzu FTIR text, and ECOSTRESS and ASTER spectra."""

from pathlib import Path

from sdp.readers.column_scans import read_export
from sdp.readers.options import ReadOptions
from sdp.readers.tables.column_table import read_column_table
from sdp.signals import SignalSet


def read_annotated_pairs(path: Path, options: ReadOptions) -> SignalSet:
    """Read the spectrum, with the units and the point count that the header states."""
    return read_column_table(read_export(path, options), options)
