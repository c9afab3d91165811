"""Renishaw WiRE files (.wdf): a spectrum, a series or a map."""

from pathlib import Path

from sdp.readers.formats.traces import build_from_traces, load_traces
from sdp.readers.options import ReadOptions
from sdp.signals import SignalSet


def read_wdf(path: Path, options: ReadOptions) -> SignalSet:
    """Read every stored spectrum as a scan, in acquisition order."""
    traces = load_traces(path, path.read_bytes(), "Renishaw WiRE", "wdf")
    return build_from_traces(path, traces, options)
