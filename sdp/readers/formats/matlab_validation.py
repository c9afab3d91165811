"""Checks of a MATLAB file's size and structure, before a library decodes it.

The decoders trust the file: a damaged type code crashes SciPy's, and a false size exhausts memory.
"""

import math
import struct
import zlib
from collections.abc import Iterator
from pathlib import Path

from sdp.exceptions import InputError
from sdp.readers.options import validate_byte_count

_HEADER_SIZE = 128
_TAG_SIZE = 8
# Element types.
_MATRIX = 14
_COMPRESSED = 15
_DATA_TYPES = {*range(1, 8), 9, 12, 13, 16, 17, 18}
# Array classes, and the number of elements of each data class if it is not complex.
_CELL = 1
_STRUCT = 2
_OBJECT = 3
_ELEMENT_COUNTS = {4: 4, 5: 6} | dict.fromkeys(range(6, 16), 4)
_COMPLEX_FLAG = 0x800


def validate_version_5(path: Path) -> None:
    """Raise ValueError or a decoding error if a file of versions 5 to 7 is damaged."""
    content = memoryview(path.read_bytes())
    order = "<" if bytes(content[_HEADER_SIZE - 2 : _HEADER_SIZE]) == b"IM" else ">"
    total_size = 0
    for element_type, body in _split_elements(content[_HEADER_SIZE:], order):
        if element_type == _COMPRESSED:
            tag = zlib.decompressobj().decompress(body, _TAG_SIZE)
            element_type, size = struct.unpack(f"{order}II", tag)
            validate_byte_count(path, total_size + size)
            body = memoryview(zlib.decompressobj().decompress(body, _TAG_SIZE + size))[_TAG_SIZE:]
        total_size += len(body)
        if element_type != _MATRIX:
            raise ValueError(f"variable of type {element_type}")
        _validate_matrix(body, order)


def validate_hdf5(path: Path) -> None:
    """Raise if a file of version 7.3 is too large uncompressed, or refers to another file."""
    import h5py

    links: dict[str, object] = {}
    with h5py.File(path, "r") as file:
        file.visititems_links(links.__setitem__)
        items = [file[name] for name, link in links.items() if isinstance(link, h5py.HardLink)]
        datasets = [item for item in items if isinstance(item, h5py.Dataset)]
        if len(items) < len(links) or any(data.external or data.is_virtual for data in datasets):
            raise InputError(f"{path} links to data outside itself. Save it again from MATLAB.")
        validate_byte_count(path, sum(dataset.nbytes for dataset in datasets))


def _split_elements(content: memoryview, order: str) -> Iterator[tuple[int, memoryview]]:
    """Yield the type and the body of each element."""
    offset = 0
    while offset < len(content):
        element_type, size = struct.unpack_from(f"{order}II", content, offset)
        start = offset + _TAG_SIZE
        if element_type >> 16:
            # An element of up to 4 bytes has its size in the type's upper half.
            size, element_type = divmod(element_type, 2**16)
            start, offset = offset + 4, start
        else:
            offset = start + size + (0 if element_type == _COMPRESSED else -size % 8)
        if start + size > len(content):
            raise ValueError("element beyond the end")
        yield element_type, content[start : start + size]


def _validate_matrix(body: memoryview, order: str) -> None:
    if not (elements := list(_split_elements(body, order))):
        return
    children = [child for element_type, child in elements if element_type == _MATRIX]
    if not {element_type for element_type, _ in elements} <= {_MATRIX, *_DATA_TYPES}:
        raise ValueError("unknown element type")
    flags, _ = struct.unpack(f"{order}II", elements[0][1])
    array_class = flags & 0xFF
    if array_class in _ELEMENT_COUNTS:
        expected_count = _ELEMENT_COUNTS[array_class] + bool(flags & _COMPLEX_FLAG)
        if children or len(elements) != expected_count or not elements[1][1]:
            raise ValueError("array with missing or extra elements")
    elif array_class in (_CELL, _STRUCT, _OBJECT):
        shape = struct.unpack(f"{order}{len(elements[1][1]) // 4}I", elements[1][1])
        if math.prod(shape) > max(len(children), 1):
            raise ValueError("array with missing items")
    for child in children:
        _validate_matrix(child, order)
