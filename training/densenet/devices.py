"""Selection of the device that runs the network."""

import logging
import re
from functools import cache

import torch

from sdp.exceptions import InputError

DEVICE_NAMES = ("auto", "cpu", "cuda", "mps")
_ARCHITECTURE_PATTERN = re.compile(r"(sm|compute)_(\d+)(\d)([a-z]?)")
_LOGGER = logging.getLogger(__name__)


def resolve_device(name: str = "auto") -> torch.device:
    """Return the device for ``auto``, ``cpu``, ``cuda`` or ``mps``, or for Lightning's ``gpu``.

    ``auto`` is CUDA if that is usable, and otherwise the CPU. It never selects Apple's MPS, which
    has computed wrong gradients for channels-last networks.

    Raises:
        InputError: The name is unknown, or the requested device is unusable.
    """
    if name == "gpu":
        name = "mps" if torch.backends.mps.is_available() else "cuda"
    if name not in DEVICE_NAMES:
        raise InputError(f"The device must be one of {', '.join(DEVICE_NAMES)}, got {name!r}.")
    if name == "auto":
        return _select_default_device()
    if name == "cuda":
        _check_cuda()
    if name == "mps" and not torch.backends.mps.is_available():
        raise InputError(
            f"Device 'mps' is unavailable: torch {torch.__version__} finds no Apple GPU. "
            "Use device 'cpu' or 'auto'."
        )
    return torch.device(name)


def _select_default_device() -> torch.device:
    if not torch.cuda.is_available():
        return torch.device("cpu")
    problem = _find_cuda_problem()
    if problem:
        _warn_once(f"Using the CPU, because {problem}.")
        return torch.device("cpu")
    return torch.device("cuda")


def _check_cuda() -> None:
    problem = _find_cuda_problem()
    if problem:
        raise InputError(f"Device 'cuda' is unavailable: {problem}. Use device 'cpu' or 'auto'.")


def _find_cuda_problem() -> str | None:
    """Return the reason why the current CUDA device is unusable, or None.

    This launches no kernel, so that each DDP rank does not allocate a context on the first GPU.
    """
    if not torch.cuda.is_available():
        return f"torch {torch.__version__} finds no CUDA device"
    try:
        major, minor = torch.cuda.get_device_capability()
    except RuntimeError as error:
        return f"CUDA failed to initialise ({str(error).splitlines()[0]})"
    architectures = torch.cuda.get_arch_list()
    # ROCm builds list architectures such as gfx90a, which have no compute capability.
    matches = [match for name in architectures if (match := _ARCHITECTURE_PATTERN.fullmatch(name))]
    if not matches or any(_is_compatible(match, (major, minor)) for match in matches):
        return None
    return (
        f"torch {torch.__version__} has no kernels for this GPU, of compute capability "
        f"{major}.{minor} (it is built for {', '.join(architectures)}; "
        "https://pytorch.org/get-started/locally lists other builds)"
    )


def _is_compatible(architecture: re.Match[str], capability: tuple[int, int]) -> bool:
    """Apply CUDA's rules for binaries (``sm_80``), PTX (``compute_80``) and ``sm_90a``."""
    kind, major, minor, suffix = architecture.groups()
    target = int(major), int(minor)
    if suffix == "a":
        return capability == target
    if kind == "compute" and not suffix:
        return capability >= target
    return capability[0] == target[0] and capability >= target


@cache
def _warn_once(message: str) -> None:
    _LOGGER.warning(message)
