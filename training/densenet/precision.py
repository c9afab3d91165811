"""Floating-point precision of training and prediction."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from threading import Lock
from typing import Any, Literal

import torch

type Precision = Literal["bf16-mixed", "16-mixed", "32-true"]


def select_training_precision(device: torch.device) -> Precision:
    """Return mixed precision if the device has it natively; emulated, it is slower than fp32."""
    if device.type == "cuda":
        is_native = torch.cuda.is_bf16_supported(including_emulation=False)
        return "bf16-mixed" if is_native else "16-mixed"
    if device.type == "cpu" and torch.cpu.get_capabilities().get("avx512_bf16"):
        return "bf16-mixed"
    return "32-true"


@contextmanager
def full_precision(device: torch.device) -> Iterator[None]:
    """Disable autocast, and TF32 and bf16 inside float32 convolutions and matrix products.

    The caller's settings are restored on exit.
    """
    with _IEEE_MODE, torch.autocast(device.type, enabled=False):
        yield


class _IeeeMode:
    """A reference-counted context, because torch's settings are shared by all threads."""

    def __init__(self) -> None:
        self._lock = Lock()
        self._user_count = 0
        self._cleanup = ExitStack()

    def __enter__(self) -> None:
        with self._lock:
            if self._user_count == 0:
                self._override_settings()
            self._user_count += 1

    def __exit__(self, *exception: object) -> None:
        with self._lock:
            self._user_count -= 1
            if self._user_count == 0:
                self._cleanup.close()

    def _override_settings(self) -> None:
        backends: Any = torch.backends
        operations = [
            backends.cuda.matmul,
            backends.cudnn.conv,
            backends.mkldnn.matmul,
            backends.mkldnn.conv,
        ]
        for operation in operations:
            self._cleanup.callback(_restore_precision, operation, operation.fp32_precision)
        # Lightning reads this older setting, whose getter raises if it contradicts the newer ones.
        with suppress(RuntimeError):
            matmul_precision = torch.get_float32_matmul_precision()
            self._cleanup.callback(torch.set_float32_matmul_precision, matmul_precision)
            torch.set_float32_matmul_precision("highest")
        for operation in operations:
            operation.fp32_precision = "ieee"


def _restore_precision(operation: Any, precision: str) -> None:
    """Restore ``fp32_precision``, by inheritance from its backend if that gives the same value."""
    operation.fp32_precision = "none"
    if operation.fp32_precision != precision:
        operation.fp32_precision = precision


_IEEE_MODE = _IeeeMode()
