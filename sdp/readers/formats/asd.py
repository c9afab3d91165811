"""Files of ASD spectrometers, versions 1 to 8."""

import re
import struct
from pathlib import Path

import numpy as np

from sdp.exceptions import InputError
from sdp.readers.builder import build_signal_set
from sdp.readers.formats.ratios import divide_by_reference
from sdp.readers.options import ReadOptions
from sdp.readers.roles import Block, Role, select_result
from sdp.signals import SignalSet
from sdp.units import convert_values

SIGNATURE = re.compile(rb"ASD|as[2-8]")
_VERSION_1 = b"ASD"
# The data type, first wavelength, wavelength step, value type and channel count.
_FIELDS = struct.Struct("<B4xffB4xH")
_FIELDS_OFFSET = 186
_JOINS = struct.Struct("<ff")
_JOINS_OFFSET = 444
_VALUES_OFFSET = 484
# The reference flag, two timestamps, and the length of the description that follows.
_REFERENCE_HEADER = struct.Struct("<H16xH")
_VALUE_TYPES = {0: "<f4", 2: "<f8"}
_RAW = 0
# By data type: the quantities that are computed from the reference, and the calibrated ones.
_RELATIVE_QUANTITIES = {1: "reflectance_fraction", 6: "transmittance_fraction", 8: "absorbance"}
_CALIBRATED_QUANTITIES = {2: "radiance", 4: "irradiance"}


def read_asd(path: Path, options: ReadOptions) -> SignalSet:
    """Read the quantity that the header names, or counts if there is no valid reference."""
    content = path.read_bytes()
    if not SIGNATURE.match(content):
        raise InputError(f"{path} is not an ASD file. Check its extension, or copy it again.")
    try:
        data_type, first, step, value_type, count = _FIELDS.unpack_from(content, _FIELDS_OFFSET)
        joins = _JOINS.unpack_from(content, _JOINS_OFFSET)
        values = np.frombuffer(content, _VALUE_TYPES[value_type], count, _VALUES_OFFSET)
        reference = None if content.startswith(_VERSION_1) else _read_reference(content, values)
    except KeyError:
        raise InputError(
            f"{path} has the unsupported value type {value_type}. Export it as text."
        ) from None
    except (struct.error, ValueError) as error:
        raise InputError(f"{path} is truncated. Copy it again.") from error

    notes: tuple[str, ...] = ()
    if reference is None:
        # Version 1 stores the result. Later versions store counts, whatever their data type.
        quantity = (_RELATIVE_QUANTITIES | _CALIBRATED_QUANTITIES).get(data_type, "counts")
    else:
        values, quantity, notes = _compute_result(path, data_type, values, *reference, options.part)
    with np.errstate(all="ignore"):
        axis = first + step * np.arange(count)
    joins = tuple(join for join in joins if first < join < first + step * count)
    return build_signal_set(path, values, axis, options, "nm", quantity, joins=joins, notes=notes)


def _read_reference(content: bytes, counts: np.ndarray) -> tuple[np.ndarray, bool]:
    """Return the block after ``counts``, and whether a reference was measured."""
    offset = _VALUES_OFFSET + counts.nbytes
    flag, description_length = _REFERENCE_HEADER.unpack_from(content, offset)
    offset += _REFERENCE_HEADER.size + description_length
    return np.frombuffer(content, counts.dtype, len(counts), offset), bool(flag)


def _compute_result(
    path: Path,
    data_type: int,
    counts: np.ndarray,
    reference: np.ndarray,
    is_measured: bool,
    part: str | None,
) -> tuple[np.ndarray, str, tuple[str, ...]]:
    """Return the values of the result or of the block named ``part``, their quantity, and notes."""
    if part is not None:
        blocks = [Block("counts", Role.RAW), Block("reference", Role.REFERENCE)]
        (index,), _ = select_result(path, blocks, part)
        return (counts, reference)[index], "counts", ()
    # Without the flag, the block of a raw file holds stale data.
    if data_type == _RAW and is_measured and reference.any():
        quantity = "reflectance_fraction"
    elif data_type in _RELATIVE_QUANTITIES and (is_measured or reference.any()):
        quantity = _RELATIVE_QUANTITIES[data_type]
    elif data_type in _CALIBRATED_QUANTITIES:
        note = f"ASD {_CALIBRATED_QUANTITIES[data_type]} files were read as uncalibrated counts."
        return counts, "counts", (note,)
    else:
        return counts, "counts", ()
    ratio, notes = divide_by_reference(path, counts, reference)
    if quantity == "absorbance":
        ratio = convert_values(ratio, "transmittance_fraction", quantity)
    return ratio, quantity, notes
