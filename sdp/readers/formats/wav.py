"""WAV files."""

import io
import struct
import warnings
from pathlib import Path

import numpy as np
from scipy.io import wavfile

from sdp.exceptions import InputError
from sdp.readers.options import validate_byte_count

_BYTE_ORDERS = {b"RIFF": "<", b"RF64": "<", b"RIFX": ">"}
_RIFF_HEADER_SIZE = 12
_CHUNK_HEADER_SIZE = 8
_BLOCK_ALIGN_OFFSET = 12
# A program that cannot seek back writes a size near 2**31 or 2**32, or 0, in place of the length.
_PLACEHOLDER_SIZES = (range(0x7FFF_0000, 0x8000_0001), range(0xFFFF_0000, 2**32))
_MAX_CHUNK_COUNT = 1000


def read_wav(path: Path) -> tuple[np.ndarray, int]:
    """Return the samples, scaled to a full scale of 1, and the sample rate.

    Of several channels the loudest is returned: a mean would cancel out-of-phase microphones.
    """
    validate_byte_count(path, path.stat().st_size)
    content = _rebuild_with_exact_sizes(path, path.read_bytes())
    try:
        with warnings.catch_warnings(action="ignore", category=wavfile.WavFileWarning):
            sample_rate, stored = wavfile.read(io.BytesIO(content))
    except (ValueError, TypeError, struct.error, UnboundLocalError, ZeroDivisionError) as error:
        raise InputError(
            f"{path} does not hold PCM or float samples. Save it as an uncompressed WAV file."
        ) from error
    if not stored.size or sample_rate <= 0 or not np.isfinite(stored).all():
        raise InputError(f"{path} holds no valid samples. Record it again.")
    if stored.ndim > 1:
        with np.errstate(all="ignore"):
            stored = max(stored.T, key=lambda channel: channel.var(dtype=float))
    samples = stored.astype(float)
    if stored.dtype.kind in "iu":
        samples /= 2 ** (8 * stored.itemsize - 1)
    if stored.dtype.kind == "u":
        samples -= 1
    return samples, sample_rate


def _rebuild_with_exact_sizes(path: Path, content: bytes) -> bytes:
    """Return a WAV file of only the format and the data, with sizes that match its length.

    SciPy allocates the size that a header states, and cannot read a streamed file.
    """
    if content[:4] not in _BYTE_ORDERS or content[8:_RIFF_HEADER_SIZE] != b"WAVE":
        raise InputError(f"{path} is not a WAV file. Check its extension, or convert it.")
    order = _BYTE_ORDERS[content[:4]]
    try:
        chunks = _find_chunks(content, order)
        (format_start, format_size), (data_start, data_size) = chunks[b"fmt "], chunks[b"data"]
        (frame_size,) = struct.unpack_from(f"{order}H", content, format_start + _BLOCK_ALIGN_OFFSET)
        if b"ds64" in chunks:
            (data_size,) = struct.unpack_from("<8xQ", content, chunks[b"ds64"][0])
    except (KeyError, struct.error) as error:
        raise InputError(f"{path} is truncated or damaged in its header. Copy it again.") from error

    available_size = len(content) - data_start
    (riff_size,) = struct.unpack_from(f"{order}I", content, 4)
    is_unfinished = data_size == 0 and riff_size + _CHUNK_HEADER_SIZE != len(content)
    if is_unfinished or any(data_size in sizes for sizes in _PLACEHOLDER_SIZES):
        data_size = available_size
    if data_size > available_size:
        raise InputError(
            f"{path} is truncated: its header states {data_size:,} bytes of samples, and it has "
            f"{available_size:,}. Copy it again."
        )
    data_size -= data_size % max(frame_size, 1)

    def pack_header(name: bytes, size: int) -> bytes:
        return struct.pack(f"{order}4sI", name, size)

    format_chunk = content[format_start : format_start + format_size + format_size % 2]
    header = b"WAVE" + pack_header(b"fmt ", format_size) + format_chunk
    header += pack_header(b"data", data_size)
    riff_header = pack_header(b"RIFX" if order == ">" else b"RIFF", len(header) + data_size)
    return b"".join([riff_header, header, memoryview(content)[data_start:][:data_size]])


def _find_chunks(content: bytes, order: str) -> dict[bytes, tuple[int, int]]:
    """Return the start and stated size of each chunk, by name, up to the data chunk."""
    chunks = {}
    offset = _RIFF_HEADER_SIZE
    for _ in range(_MAX_CHUNK_COUNT):
        name, size = struct.unpack_from(f"{order}4sI", content, offset)
        chunks[name] = offset + _CHUNK_HEADER_SIZE, size
        if name == b"data":
            break
        offset += _CHUNK_HEADER_SIZE + size + size % 2
    return chunks
