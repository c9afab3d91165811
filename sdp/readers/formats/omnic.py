"""Thermo OMNIC files: a spectrum (.spa), a group (.spg), a series (.srs) or a map."""

from pathlib import Path

from sdp.readers.formats.traces import build_from_traces, load_traces
from sdp.readers.options import ReadOptions
from sdp.signals import SignalSet


def read_omnic(path: Path, options: ReadOptions) -> SignalSet:
    """Read all sample spectra. Those of a group are converted to one quantity."""
    traces = load_traces(path, path.read_bytes(), "OMNIC", "spa")
    return build_from_traces(path, traces, options, one_measurement=False)
