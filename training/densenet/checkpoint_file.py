"""Reading a Lightning checkpoint safely."""

import pickle
from pathlib import Path
from typing import Any

import torch

from sdp.exceptions import InputError


def read_checkpoint(path: Path) -> dict[str, Any]:
    """Return the tensors and the text of a checkpoint, without running any code from it."""
    try:
        return torch.load(path, map_location="cpu", weights_only=True)
    except (pickle.UnpicklingError, RuntimeError, OSError, EOFError, KeyError, IndexError) as error:
        raise InputError(
            f"{path} is damaged, or is not a checkpoint of sdp-lightning. "
            "A model made by 'sdp train' goes to 'sdp predict'."
        ) from error
