"""PerkinElmer files: a spectrum (.sp), an image (.fsm), and the text form of a spectrum (.asc)."""

import math
import struct
from pathlib import Path

from sdp.exceptions import InputError
from sdp.readers.builder import build_signal_set
from sdp.readers.column_scans import read_export_lines
from sdp.readers.formats.traces import build_from_traces, load_traces
from sdp.readers.header_fields import validate_point_count
from sdp.readers.numeric_block import parse_numeric_block
from sdp.readers.options import ReadOptions
from sdp.readers.text import SEPARATORS
from sdp.signals import SignalSet

_HEADER_SIZE = 44
# An image starts with this block: its id, size and name, ten floats, then width, height and points.
_GEOMETRY_BLOCK = 5100
_GEOMETRY_START = struct.Struct("<HiH")
_IMAGE_SHAPE = struct.Struct("<80x3I")
# Line offsets from '#GR'.
_X_UNIT_OFFSET = 1
_Y_UNIT_OFFSET = 2
_POINT_COUNT_OFFSET = 7


def read_perkin_elmer(path: Path, options: ReadOptions) -> SignalSet:
    """Read a binary file. Each pixel of an image is a scan."""
    content = path.read_bytes()
    if b"4D" in content[:_HEADER_SIZE]:
        _validate_image_size(path, content)
    return build_from_traces(path, load_traces(path, content, "PerkinElmer", "sp"), options)


def read_perkin_elmer_text(path: Path, options: ReadOptions) -> SignalSet:
    """Read the x and y pairs below '#DATA', with the units and point count below '#GR'."""
    lines = read_export_lines(path, options)
    fields = [line.strip(f'{SEPARATORS} "') for line in lines]
    try:
        graph_index = fields.index("#GR")
        data_index = fields.index("#DATA")
        x_unit, y_unit = (fields[graph_index + n] for n in (_X_UNIT_OFFSET, _Y_UNIT_OFFSET))
        point_count = int(fields[graph_index + _POINT_COUNT_OFFSET])
    except (ValueError, IndexError) as error:
        raise InputError(
            f"{path} is truncated or damaged: it needs a '#GR' section with a point count, and a "
            "'#DATA' section. Export it again."
        ) from error
    validate_point_count(path, sum(map(bool, fields[data_index + 1 :])), point_count)
    # Empty lines in place of the header keep the line numbers in messages valid.
    points = parse_numeric_block(path, [""] * data_index + lines[data_index:]).values
    if points.shape != (point_count, 2):
        raise InputError(
            f"{path} is damaged: its '#DATA' section must be {point_count} pairs of x and y. "
            "Export it again."
        )
    # Fluorescence files leave the unit empty.
    if not y_unit and any(field.startswith("PE FL") for field in fields[:graph_index]):
        y_unit = "intensity"
    return build_signal_set(path, points[:, 1], points[:, 0], options, x_unit, y_unit)


def _validate_image_size(path: Path, content: bytes) -> None:
    """Raise if the file cannot hold the stated image. openreadout would abort allocating it."""
    try:
        block_id, _, name_length = _GEOMETRY_START.unpack_from(content, _HEADER_SIZE)
        offset = _HEADER_SIZE + _GEOMETRY_START.size + name_length
        shape = _IMAGE_SHAPE.unpack_from(content, offset)
    except struct.error as error:
        raise InputError(f"{path} is truncated in its header. Copy it again.") from error
    if block_id == _GEOMETRY_BLOCK and not 0 < 4 * math.prod(shape) <= len(content):
        raise InputError(
            f"{path} is truncated or damaged: it states {shape[0]} x {shape[1]} spectra of "
            f"{shape[2]} points in {len(content):,} bytes. Copy it again."
        )
