"""The symmetrized dot pattern, rendered in batches on the batch's own device."""

import math
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass

import numpy as np
import torch
from numpy.typing import ArrayLike
from torch import Tensor

from sdp.exceptions import InputError

MAX_INTENSITY = 255
# Larger batches exceed a CPU's cache.
_MAX_CPU_BATCH_DOTS = 2**18
# In a banded pattern, the weight of a dot's position in its radius, and the innermost position.
_POSITION_WEIGHT = 0.7
_INNER_RADIUS = 0.25
_OPACITY = 0.5


@dataclass(frozen=True)
class DotPattern:
    """Draws each value ``u[i]`` at radius ``u[i]`` and angles ``arm +/- gain * u[i + lag]``.

    A banded pattern preserves each value's position on the axis. Each arm gets one interval of the
    values, and a dot's position in that interval sets its colour and most of its radius. Its dots
    are Gaussian, so a shift of less than a pixel is visible and the image is differentiable.

    >>> DotPattern(image_size=64).render(np.random.rand(8, 255)).shape
    torch.Size([8, 64, 64])

    Args:
        lag: Channels between the value that sets a dot's radius and the one that sets its angle.
        gain: Angle in degrees between an arm and the dot of the value 1.
        arms: Number of mirror lines, evenly spaced around the circle.
        image_size: Side of the image in pixels.
        dot_size: Diameter of a dot in pixels.
        banded: Draw the banded pattern instead of the classic one.
        points: Values in one banded pattern.
    """

    lag: int = 10
    gain: float = 15.0
    arms: int = 6
    image_size: int = 224
    dot_size: int = 2
    banded: bool = False
    points: int = 144

    def __post_init__(self) -> None:
        if self.lag < 0 or self.arms < 1 or not 1 <= self.dot_size < self.image_size:
            raise InputError(
                f"{self} cannot be drawn. It requires lag >= 0, arms >= 1 and "
                "1 <= dot_size < image_size."
            )

    @property
    def min_channel_count(self) -> int:
        """The fewest channels of which every one sets a dot's radius or angle."""
        return max(2 * self.lag, 2)

    def validate_channel_count(self, count: int) -> None:
        """Raise if ``count`` channels give no dot, or no whole number of banded patterns."""
        if self.banded and count % self.points:
            raise InputError(
                f"A banded pattern needs a multiple of {self.points} values, got {count}. "
                "End the steps with a BandFilling of as many points."
            )
        if count <= self.lag:
            raise InputError(
                f"{count} channels reach the dot pattern, but a lag of {self.lag} needs at least "
                f"{self.lag + 1}. Let the filter keep more channels, or lower the lag."
            )

    def render(self, values: Tensor | ArrayLike) -> Tensor:
        """Render spectra that are scaled to [0, 1].

        Args:
            values: A tensor or an array with one spectrum a row, or a single spectrum.

        Returns:
            An image for each spectrum, as from ``rasterize``, on the device of ``values``.
        """
        if not isinstance(values, Tensor):
            values = torch.tensor(np.ascontiguousarray(values))
        if values.ndim == 1:
            return self.render(values[None])[0]
        if values.device.type != "cpu":
            return self.rasterize(self.compute_dots(values))
        copy_count = self.image_size if self.banded else self.arms
        batch_size = max(1, _MAX_CPU_BATCH_DOTS // (2 * copy_count * values.shape[1]))
        batches = values.split(batch_size)
        return torch.cat([self.rasterize(self.compute_dots(batch)) for batch in batches])

    def picture(self, values: ArrayLike) -> np.ndarray:
        """Return one spectrum's pattern on a white background, as an 8-bit grey or RGB array."""
        return MAX_INTENSITY - self.render(values).to(torch.uint8).numpy()

    def compute_dots(self, values: Tensor) -> Tensor:
        """Map values (batch, channels) to complex positions in the unit disc (batch, dots)."""
        self.validate_channel_count(values.shape[1])
        values = values.float()
        if self.banded:
            arm_ids, positions = self._compute_band_positions(values.device)
            offsets = _POSITION_WEIGHT * (_INNER_RADIUS + (1 - _INNER_RADIUS) * positions)
            radii = (1 - _POSITION_WEIGHT) * values + offsets
            lagged_values = values.roll(-self.lag, 1)
            arm_ids = arm_ids.repeat(2)[None]
        else:
            radii = values[:, : values.shape[1] - self.lag]
            lagged_values = values[:, self.lag :]
            arm_ids = torch.arange(self.arms, device=values.device)[:, None]
        angles = math.radians(self.gain) * lagged_values
        x, y = radii * angles.cos(), radii * angles.sin()
        mirrored_dots = torch.complex(x.repeat(1, 2), torch.cat([y, -y], dim=1))
        rotations = torch.exp(2j * math.pi / self.arms * arm_ids)
        return (mirrored_dots[:, None, :] * rotations).flatten(1)

    def rasterize(self, dots: Tensor) -> Tensor:
        """Return intensities from 0 (background) to 255, with y pointing up.

        Classic patterns are uint8 (batch, size, size), and banded ones float (..., size, 3).
        """
        return self._rasterize_gaussian(dots) if self.banded else self._rasterize_binary(dots)

    def rasterize_monochrome(self, dots: Tensor) -> Tensor:
        """Return a banded pattern without its colours: float (batch, size, size)."""
        with disable_autocast(dots.device):
            density = self._compute_profiles(-dots.imag).mT @ self._compute_profiles(dots.real)
        return -MAX_INTENSITY * torch.expm1(-_OPACITY * density)

    def _compute_band_positions(self, device: torch.device) -> tuple[Tensor, Tensor]:
        """Return each value's arm, and its position from 0 to 1 in that arm's interval."""
        positions = (torch.arange(self.points, device=device) + 0.5) * self.arms / self.points
        return positions.floor(), positions.frac()

    def _rasterize_gaussian(self, dots: Tensor) -> Tensor:
        size = self.image_size
        _, positions = self._compute_band_positions(dots.device)
        phases = torch.arange(3, device=dots.device) * (2 * math.pi / 3)
        colors = (1 + torch.cos(5 * positions.repeat(2)[:, None] + phases)) / 2
        # A Gaussian is separable, so one matrix product sums all dots.
        columns = self._compute_profiles(dots.real)
        rows = self._compute_profiles(-dots.imag)
        with disable_autocast(dots.device):
            density = rows.mT @ (columns[:, :, None] * colors[..., None]).flatten(2)
        return -MAX_INTENSITY * torch.expm1(-_OPACITY * density).unflatten(2, (3, size)).mT

    def _compute_profiles(self, centers: Tensor) -> Tensor:
        """Return each dot's Gaussian along one image axis."""
        pixels = torch.linspace(-1, 1, self.image_size, device=centers.device)
        distances = (centers[..., None] - pixels) * (self.image_size / self.dot_size)
        # The clamp prevents subnormal floats, which are slow.
        return (distances.square().clamp(max=60) / -2).exp()

    def _rasterize_binary(self, dots: Tensor) -> Tensor:
        size, padding = self.image_size, self.dot_size
        # A dot on the unit circle just fits. Dots outside the image are clamped into the padding.
        radius = (size - self.dot_size) / 2
        padded_size = size + padding + 1
        center = torch.tensor(radius + padding + 0.5)
        corners = torch.add(center, torch.view_as_real(dots).flatten(1), alpha=radius)
        corners.clamp_(0, padded_size - 1).floor_()
        # float32 represents integers exactly only up to 2 ** 24.
        if padded_size**2 > 2**24:
            corners = corners.long()
        indices = corners[:, 0::2].add(corners[:, 1::2], alpha=padded_size).long()
        marks = torch.zeros(len(dots), padded_size**2, dtype=torch.uint8, device=dots.device)
        marks = marks.scatter_(1, indices, MAX_INTENSITY).view(-1, padded_size, padded_size)

        # Dilation by shifted copies has a cost that is independent of the number of dots.
        images = marks.new_zeros(len(dots), size, size)
        for row, column in self._list_dot_pixels():
            top, left = padding - row, padding - column
            images |= marks[:, top : top + size, left : left + size]
        return images.flip(1)

    def _list_dot_pixels(self) -> list[tuple[int, int]]:
        """Return the row and column of each pixel of a round dot, within its bounding box."""
        center = (self.dot_size - 1) / 2
        return [
            (row, column)
            for row in range(self.dot_size)
            for column in range(self.dot_size)
            if math.hypot(row - center, column - center) <= self.dot_size / 2
        ]


def disable_autocast(device: torch.device) -> AbstractContextManager[object]:
    """Return a context in which matrix products on ``device`` keep their inputs' precision."""
    if not torch.amp.is_autocast_available(device.type):
        return nullcontext()
    return torch.autocast(device.type, enabled=False)


BANDED_PATTERN = DotPattern(lag=2, gain=30.0, image_size=64, dot_size=4, banded=True)
