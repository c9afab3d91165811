"""Simulated binary files, written from the formats' descriptions."""

import io
import struct

import h5py
import numpy as np
from instruments import AXIS, SCAN, SCANS, format_columns
from scipy.io import savemat

OPUS_SAMPLE, OPUS_REFERENCE, OPUS_RESULT = 1, 2, 3
OPUS_SINGLE_BEAM, OPUS_ABSORBANCE, OPUS_TRANSMITTANCE, OPUS_RAMAN, OPUS_MATCH = 1, 4, 5, 10, 22


def save_to_bytes(save, *args, **kwargs):
    file = io.BytesIO()
    save(file, *args, **kwargs)
    return file.getvalue()


def _pack_floats(values):
    return np.asarray(values, "<f4").tobytes()


def make_opus(*blocks):
    """Return an OPUS file of blocks (role, data kind, values[, derivative order])."""
    entries = []
    for role, kind, values, *derivative_order in blocks:
        block_type = 3 | role << 2 | kind << 10 | sum(derivative_order) << 17
        stored = np.float32(values)
        numbers = {
            "FXV": AXIS[0],
            "LXV": AXIS[-1],
            "CSF": 1,
            "MNY": min(stored),
            "MXY": max(stored),
        }
        status = struct.pack("<4sHHi", b"NPT", 0, 2, len(values))
        status += b"".join(struct.pack("<4sHHd", k.encode(), 1, 4, v) for k, v in numbers.items())
        status += struct.pack("<4sHH4s4sHH", b"DXU", 3, 2, b"WN", b"END", 0, 0)
        entries += [(block_type, _pack_floats(values)), (block_type | 1 << 4, status)]
    directory, offset = b"", 24 + 12 * len(entries)
    for block_type, body in entries:
        directory += struct.pack("<III", block_type, len(body) // 4, offset)
        offset += len(body)
    header = b"\n\n\xfe\xfe" + struct.pack("<dIII", 920622, 24, len(entries), len(entries))
    return header + directory + b"".join(body for _, body in entries)


def make_omnic(*spectra, x_code=1):
    """Return an OMNIC file of spectra (title, y unit code, values). Several make a group."""
    records = []
    for index, (title, y_code, values) in enumerate(spectra):
        header = struct.pack("<4xIIIff", len(values), x_code, y_code, AXIS[0], AXIS[-1])
        records += [(2, index, header.ljust(200, b"\0")), (3, index, _pack_floats(values))]
        if len(spectra) > 1:
            records.append((107, index, title.encode().ljust(260, b"\0")))
    table, offset = b"", 304 + 16 * len(records)
    for key, index, body in records:
        table += struct.pack("<BxIIH4x", key, offset, len(body), index)
        offset += len(body)
    header = struct.pack("<30s264sH8x", b"Spectral Data File", spectra[0][0].encode(), len(records))
    return header + table + b"".join(body for *_, body in records)


def make_spc(scans=SCANS, x_code=3, y_code=2, labels=b"", axis_per_subfile=False):
    flags = 0x04 if len(scans) > 1 else 0
    flags |= 0x20 if labels else 0
    flags |= 0xC4 if axis_per_subfile else 0
    subfile_axis = AXIS if axis_per_subfile else []
    point_count = 0 if axis_per_subfile else len(AXIS)
    header = struct.pack(
        "<BcBbIddIBB", flags, b"K", 0, -128, point_count, *AXIS[[0, -1]], len(scans), x_code, y_code
    )
    content = (header.ljust(218, b"\0") + labels).ljust(512, b"\0")
    for index, values in enumerate(scans):
        content += struct.pack("<BbH12xI12x", 0, -128, index, len(subfile_axis))
        content += _pack_floats(subfile_axis) + _pack_floats(values)
    return content


def _pack_perkin_elmer_block(block_id, body):
    return struct.pack("<Hi", block_id, len(body)) + body


def _pack_text(text):
    return struct.pack("<H", len(text)) + text.encode()


def make_perkin_elmer(y_unit="A"):
    members = {
        35698: struct.pack("<Hdd", 0x751D, AXIS[0], AXIS[-1]),
        35700: struct.pack("<Hd", 0x751B, AXIS[1] - AXIS[0]),
        35701: struct.pack("<HI", 0x752B, len(AXIS)),
        35703: struct.pack("<H", 0x7523) + _pack_text("cm-1"),
        35704: struct.pack("<H", 0x7523) + _pack_text(y_unit),
        35708: struct.pack("<HI", 0x7516, SCAN.nbytes) + SCAN.tobytes(),
    }
    body = b"".join(_pack_perkin_elmer_block(*member) for member in members.items())
    header = b"PEPE2D constant interval DataSet file".ljust(44, b"\0")
    return header + _pack_perkin_elmer_block(120, body)


def make_perkin_elmer_image(scans=SCANS):
    steps_and_limits = 1, 1, AXIS[1] - AXIS[0], AXIS[0], AXIS[-1], 0, 0, 0, 0, 0
    geometry = _pack_text("") + struct.pack("<10d3i", *steps_and_limits, len(scans), 1, len(AXIS))
    geometry += b"".join(map(_pack_text, ["Y", "X", "cm-1", "A"]))
    blocks = [(5100, geometry), *((5105, _pack_floats(values)) for values in scans)]
    header = b"PEPEDataSet - 4DConst3DInterval".ljust(44, b"\0")
    return header + b"".join(_pack_perkin_elmer_block(*block) for block in blocks)


def make_perkin_elmer_text(y_unit="A"):
    header = ["PE UV       SUBTECH     SPECTRUM    ASCII       PEDS        4.00", "oak.asc"]
    graph = ["nm", y_unit, 1.0, 0.0, AXIS[0], 4.0, len(AXIS), 8, SCAN.max(), SCAN.min()]
    lines = [
        *header,
        "#HDR",
        -1,
        -1,
        "#GR",
        *graph,
        "#DATA",
        format_columns(AXIS, SCAN, separator="\t"),
    ]
    return "\n".join(map(str, lines))


def make_jws(values=SCAN, channel_code=3):
    header = bytearray(0x740)
    struct.pack_into("<8s24s6s", header, 0, b"L~S ", b"SPECMAN", b"R2.0.0")
    struct.pack_into("<Hiddd", header, 0x82, 1, len(AXIS), AXIS[0], AXIS[-1], AXIS[1] - AXIS[0])
    struct.pack_into("<II", header, 0xA0, 0x1000_0103, channel_code)
    struct.pack_into("<q", header, 0xC8, 4 * len(AXIS))
    return bytes(header) + _pack_floats(values)


def make_wdf(scans=SCANS, stored_count=None):
    """Return a WiRE file, of a measurement interrupted after ``stored_count`` scans if set."""

    def pack_block(name, body, block_id=0):
        return struct.pack("<4siq", name, block_id, 16 + len(body)) + body

    header = bytearray(pack_block(b"WDF1", bytes(496), block_id=1))
    counts = len(AXIS), len(scans), stored_count or len(scans), 1, 1, len(AXIS)
    struct.pack_into("<IQQIII", header, 0x3C, *counts)
    struct.pack_into("<I", header, 0x84, 2 if len(scans) > 1 else 1)
    struct.pack_into("<If", header, 0x98, 6, 18788)
    axis_block = pack_block(b"XLST", struct.pack("<II", 1, 1) + _pack_floats(AXIS[::-1]))
    return bytes(header) + pack_block(b"DATA", _pack_floats(scans[:, ::-1])) + axis_block


def make_wav(samples, data_size=None, riff_size=None, format_code=1):
    """Return a mono 16-bit file at 8 kHz, whose header may state other sizes than it has."""
    data = np.asarray(samples, "<i2").tobytes()
    data_size = len(data) if data_size is None else data_size
    riff_size = 36 + len(data) if riff_size is None else riff_size
    header = struct.pack("<4sI8sI", b"RIFF", riff_size, b"WAVEfmt ", 16)
    header += struct.pack("<HHIIHH4sI", format_code, 1, 8000, 16000, 2, 16, b"data", data_size)
    return header + data


def make_cell(rows, shape=None):
    """Return a MATLAB cell array of the items in ``rows``."""
    items = np.fromiter((item for row in rows for item in row), dtype=object)
    return items.reshape(shape or (len(rows), len(rows[0])))


def make_matlab(variables, string_name=None):
    """Return a version 7 file. With ``string_name``, add a ``string`` object of that name."""

    def pack_element(element_type, body):
        return struct.pack("<II", element_type, len(body)) + body + bytes(-len(body) % 8)

    content = save_to_bytes(savemat, variables, do_compression=True)
    if string_name is None:
        return content
    reference = pack_element(6, struct.pack("<II", 13, 0)) + pack_element(5, b"\6\0\0\0\1\0\0\0")
    reference += pack_element(1, b"") + pack_element(6, struct.pack("<6I", 0xDD << 24, 2, *[1] * 4))
    names = b"".join(pack_element(1, name.encode()) for name in (string_name, "MCOS", "string"))
    flags = pack_element(6, struct.pack("<II", 17, 0))
    return content + pack_element(14, flags + names + pack_element(14, reference))


def make_matlab_hdf5(variables):
    """Return a version 7.3 file of arrays, text, cell arrays and structs."""

    def write(group, name, value):
        if isinstance(value, dict):
            item, matlab_class = group.create_group(name), "struct"
            for field, field_value in value.items():
                write(item, field, field_value)
        elif isinstance(value, np.ndarray) and value.dtype == object:
            targets = file.require_group("#refs#")
            references = [write(targets, str(len(targets)), x).ref for x in value.T.flat]
            data = np.array(references, h5py.ref_dtype).reshape(value.T.shape)
            item = group.create_dataset(name if group != targets else str(len(targets)), data=data)
            matlab_class = "cell"
        elif isinstance(value, str):
            data = np.array([list(map(ord, value))], "<u2").T
            item, matlab_class = group.create_dataset(name, data=data), "char"
        else:
            item, matlab_class = group.create_dataset(name, data=np.atleast_2d(value).T), "double"
        item.attrs["MATLAB_class"] = np.bytes_(matlab_class)
        if not isinstance(value, dict) and not item.size:
            item.attrs["MATLAB_empty"] = 1
        return item

    buffer = io.BytesIO()
    with h5py.File(buffer, "w", userblock_size=512) as file:
        for name, value in variables.items():
            write(file, name, value)
    return b"MATLAB 7.3 MAT-file".ljust(124) + b"\0\2IM" + buffer.getvalue()[128:]
