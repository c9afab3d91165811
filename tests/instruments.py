"""Simulated instrument files, written from the formats' descriptions."""

import struct
from pathlib import Path

import numpy as np

AXIS = 1000 + 4.0 * np.arange(40)
SCAN = np.round(0.5 + 0.3 * np.sin(np.arange(40) / 5), 6)
SCANS = np.round(SCAN * [[1], [0.9], [1.1]], 6)


def make_asd(values=SCAN, version=b"as7", data_type=1, reference=None, has_reference=True):
    """Return an ASD file whose counts are ``values`` times ``reference``."""
    header = bytearray(version.ljust(484, b"\0"))
    struct.pack_into("<B4xffB4xH", header, 186, data_type, 1000, 4, 2, len(values))
    struct.pack_into("<ff", header, 444, 1040, 1100)
    if version == b"ASD":
        return bytes(header) + values.tobytes()
    reference = np.linspace(100, 900, len(values)) if reference is None else reference
    reference_header = struct.pack("<h16xH", -has_reference, 4) + b"note"
    return bytes(header) + (values * reference).tobytes() + reference_header + reference.tobytes()


def make_jcamp(axis=AXIS, values=SCAN, x_unit="NANOMETERS", y_unit="REFLECTANCE", **records):
    """Return a JCAMP-DX block. ``records`` are added, or replace the defaults."""
    records = {
        "TITLE": "simulated",
        "JCAMP-DX": "4.24",
        "DATA_TYPE": "INFRARED SPECTRUM",
        "XUNITS": x_unit,
        "YUNITS": y_unit,
        "XFACTOR": 1,
        "YFACTOR": 1,
        "FIRSTX": axis[0],
        "LASTX": axis[-1],
        "NPOINTS": len(axis),
    } | records
    header = "".join(f"##{name.replace('_', ' ')}={value}\n" for name, value in records.items())
    return f"{header}##XYDATA=(X++(Y..Y))\n{format_columns(axis, values, separator=' ')}##END=\n"


def format_columns(*numbers, separator=",", header=""):
    """Return ``header``, then delimited text with a column for each vector of ``numbers``."""
    rows = (separator.join(f"{x:.6f}" for x in row) for row in zip(*numbers, strict=True))
    return header + "\n".join(rows) + "\n"


def write_file(name, content, encoding="utf-8"):
    """Write bytes or text to the path ``name``, creating its directories, and return the path."""
    path = Path(name)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content if isinstance(content, bytes) else content.encode(encoding))
    return path
