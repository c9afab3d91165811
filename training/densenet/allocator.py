"""Tuning of glibc's allocator for training on a CPU."""

import ctypes
import platform
from collections.abc import Iterator
from contextlib import contextmanager

import torch

_M_TRIM_THRESHOLD = -1
_M_MMAP_THRESHOLD = -3


@contextmanager
def reuse_freed_memory(device: torch.device) -> Iterator[None]:
    """Have glibc keep large freed blocks inside this block, and release them afterwards.

    Otherwise every CPU step maps its activations anew, and spends an eighth of its time on faults.
    """
    if device.type != "cpu" or platform.libc_ver()[0] != "glibc":
        yield
        return
    _set_thresholds(mmap_bytes=2**30, trim_bytes=2**31 - 1)
    try:
        yield
    finally:
        # These are the largest values that glibc's own adaptation reaches.
        _set_thresholds(mmap_bytes=2**25, trim_bytes=2**26)


def _set_thresholds(mmap_bytes: int, trim_bytes: int) -> None:
    libc = ctypes.CDLL(None)
    libc.mallopt(_M_MMAP_THRESHOLD, mmap_bytes)
    libc.mallopt(_M_TRIM_THRESHOLD, trim_bytes)
    libc.malloc_trim(0)
