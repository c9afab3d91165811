"""JASCO Spectra Manager files (.jws)."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from sdp.readers.formats.traces import build_from_traces, load_traces
from sdp.readers.options import ReadOptions
from sdp.readers.roles import Role
from sdp.signals import SignalSet

_INVALID_POINT = -float(np.finfo(np.float32).smallest_normal)


def read_jws(path: Path, options: ReadOptions) -> SignalSet:
    """Read the first channel. Others monitor it, as the voltage in circular dichroism does."""
    traces = [
        replace(
            trace,
            role=Role.AUXILIARY if index and trace.role is Role.RESULT else trace.role,
            values=np.where(trace.values == _INVALID_POINT, np.nan, trace.values),
        )
        for index, trace in enumerate(load_traces(path, path.read_bytes(), "JASCO", "jws"))
    ]
    return build_from_traces(path, traces, options)
