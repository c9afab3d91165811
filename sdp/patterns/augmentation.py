"""Rotation and cropping, applied to the dots so that augmented images are not resampled."""

import math
from dataclasses import dataclass

import torch
from torch import Tensor

from sdp.exceptions import InputError


def sample_augmentation_parameters(
    count: int, generator: torch.Generator | None = None, device: torch.device | None = None
) -> Tensor:
    """Return ``count`` rows of rotation, zoom, x shift and y shift, each uniform in [-1, 1].

    A row of zeros leaves an image unchanged.
    """
    return torch.rand(count, 4, generator=generator, device=device) * 2 - 1


@dataclass(frozen=True)
class Augmentation:
    """Rotates a pattern, then enlarges a square crop of it to the full image.

    Args:
        rotation: Largest rotation in either direction, in degrees.
        crop: Smallest side of the crop, as a fraction of the image's side.
    """

    rotation: float = 5.0
    crop: float = 0.95

    def __post_init__(self) -> None:
        if not 0 < self.crop <= 1:
            raise InputError(f"crop must be in (0, 1], got {self.crop}.")

    def convert_parameters(self, parameters: Tensor) -> tuple[Tensor, Tensor]:
        """Return each row's rotation in degrees, and its crop as a fraction of the image's side."""
        return self.rotation * parameters[:, 0], 1 - (1 - self.crop) * parameters[:, 1].abs()

    def apply(self, dots: Tensor, parameters: Tensor) -> Tensor:
        """Return each row of complex ``dots``, transformed by its row of ``parameters``."""
        rotation, _, x_shift, y_shift = parameters.float().T[..., None]
        side = self.convert_parameters(parameters.float())[1][:, None]
        center = torch.complex(x_shift, y_shift) * (1 - side)
        return (dots * torch.exp(1j * math.radians(self.rotation) * rotation) - center) / side
