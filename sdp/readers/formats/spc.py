"""Galactic SPC files, and the Shimadzu UVProbe files that share their extension."""

import io
import logging
import struct
from dataclasses import replace
from pathlib import Path

import numpy as np

from sdp.exceptions import InputError
from sdp.readers.formats.traces import (
    Trace,
    UnknownFormatError,
    UnsupportedVariantError,
    build_from_traces,
    load_traces,
)
from sdp.readers.options import ReadOptions
from sdp.readers.roles import Role
from sdp.signals import SignalSet
from sdp.units import RAMAN_SHIFT, find_quantity, find_x_unit

_NEW_FORMAT = b"K"
_OLD_FORMAT = b"M"
_TYPE_CODES_OFFSET = 28
_X_UNITS = {1: "cm-1", 2: "um", 3: "nm", 4: "s", 13: RAMAN_SHIFT, 23: "ms", 24: "us", 25: "ns"}
_QUANTITIES = {
    2: "absorbance",
    3: "kubelka_munk",
    4: "counts",
    5: "volts",
    9: "millivolts",
    10: "log(1/R)",
    12: "intensity",
    128: "transmittance",
    129: "reflectance",
    130: "single_beam",
}
_INTERFEROGRAM = 1


def read_spc(path: Path, options: ReadOptions) -> SignalSet:
    """Read each subfile as a scan."""
    content = path.read_bytes()
    try:
        traces = [_apply_axis_labels(trace) for trace in load_traces(path, content, "SPC", "spc")]
    except UnknownFormatError as error:
        raise InputError(
            f"{path} is neither a Galactic SPC file nor a Shimadzu UVProbe file. Other programs, "
            "such as older Shimadzu software, use .spc for their own formats. Export it as text."
        ) from error
    except UnsupportedVariantError as error:
        if content[1:2] == _OLD_FORMAT:
            raise InputError(
                f"{path} is in the old SPC format, of which only single evenly spaced spectra are "
                "supported. Save it in the new SPC format, or as text."
            ) from error
        if content[1:2] != _NEW_FORMAT:
            raise
        traces = _load_subfiles(path, content)
    return build_from_traces(path, traces, options, one_measurement=False)


def _apply_axis_labels(trace: Trace) -> Trace:
    """Take the units from the custom axis labels, which override the type codes."""
    labels: list[str] = trace.properties.get("axis_labels", [])
    x_label, y_label = [*labels, "", ""][:2]
    return replace(
        trace,
        x_unit=find_x_unit(x_label) or trace.x_unit,
        quantity=find_quantity(y_label) or trace.quantity,
    )


def _load_subfiles(path: Path, content: bytes) -> list[Trace]:
    """Decode the variants that openreadout does not: mixed value types, and an axis a subfile."""
    import spc_io

    logging.getLogger("spc_io").setLevel(logging.ERROR)
    try:
        with np.errstate(all="ignore"):
            spectra = [
                (np.array(subfile.xarray, float), np.array(subfile.yarray, float))
                for subfile in spc_io.SPC.from_bytes_io(io.BytesIO(content))
            ]
    except NotImplementedError as error:
        raise InputError(
            f"{path} uses an unsupported variant of the SPC format. Export it as text."
        ) from error
    except (ValueError, IndexError, OverflowError, struct.error) as error:
        raise InputError(f"{path} is truncated or damaged. Copy it again.") from error
    x_code, y_code = content[_TYPE_CODES_OFFSET : _TYPE_CODES_OFFSET + 2]
    role = Role.AUXILIARY if y_code == _INTERFEROGRAM else Role.RESULT
    units = _X_UNITS.get(x_code), _QUANTITIES.get(y_code)
    return [Trace("subfile", role, axis, values[None], *units) for axis, values in spectra]
