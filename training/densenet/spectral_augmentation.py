"""Augmentation of the spectra, before they are drawn."""

from typing import Literal, override

import torch
from torch import Tensor, nn

from training.densenet.network import convert_to_logits

# The isotropic part of the noise, relative to the correlated part.
_ISOTROPIC_FRACTION = 0.5
# A larger data set needs less regularisation.
_FULL_NOISE_ROW_COUNT = 1000
# Mixup keeps a deep network from memorising a small set of classes, and only slows a large fit.
_AUTO_MIXUP_ALPHA = 0.4
_MAX_AUTO_MIXUP_ROW_COUNT = 2000


class SpectralAugmentation(nn.Module):
    """Mixup, and noise with the within-class covariance, on the logits of the values.

    Its shapes are fixed and it never synchronises with the host, so a CUDA graph can capture it.

    Args:
        mixup: The alpha of the mixing weights' distribution. 0 disables mixup. ``auto`` is 0.4 for
            classes with up to 2,000 rows, and otherwise 0.
        noise: The noise's deviation, as a fraction of the within-class deviation. Above 1,000
            rows, it falls with the square root of their number.

    Attributes:
        mixup_alpha: The alpha in use. For ``auto``, ``fit`` sets it.
    """

    noise_factor: Tensor

    def __init__(self, mixup: float | Literal["auto"], noise: float) -> None:
        super().__init__()
        self.mixup = mixup
        self.mixup_alpha = 0.0 if mixup == "auto" else mixup
        self.noise = noise
        self.register_buffer("noise_factor", torch.zeros(0), persistent=False)

    def fit(self, values: Tensor, targets: Tensor) -> None:
        """Estimate the covariance that one-hot or standardised ``targets`` leave unexplained."""
        if self.mixup == "auto":
            has_classes = targets.shape[1] > 1
            is_small = len(values) <= _MAX_AUTO_MIXUP_ROW_COUNT
            self.mixup_alpha = _AUTO_MIXUP_ALPHA if has_classes and is_small else 0.0
        logits, targets = convert_to_logits(values.cpu().double()), targets.cpu().double()
        logits, targets = logits - logits.mean(dim=0), targets - targets.mean(dim=0)
        residuals = logits - targets @ (torch.linalg.pinv(targets) @ logits)
        variances, directions = torch.linalg.eigh(residuals.T @ residuals / len(residuals))
        variances = variances.clamp(min=0) + _ISOTROPIC_FRACTION**2 * variances.mean()
        strength = self.noise * min(1.0, _FULL_NOISE_ROW_COUNT / len(values)) ** 0.5
        factor = strength * variances.sqrt()[:, None] * directions.T
        self.noise_factor = factor.float().to(self.noise_factor.device)

    @override
    def forward(
        self, values: Tensor, targets: Tensor, generator: torch.Generator | None = None
    ) -> tuple[Tensor, Tensor]:
        """Return augmented ``values``, and ``targets`` (rows, outputs) mixed likewise."""
        logits = convert_to_logits(values)
        if self.mixup_alpha:
            # Jöhnk's construction of a Beta variable, without its rejection step.
            uniform = torch.rand(2, len(values), 1, generator=generator, device=values.device)
            weights = (uniform.clamp(min=1e-12).log() / self.mixup_alpha).softmax(dim=0)[0]
            logits = torch.lerp(logits.roll(1, 0), logits, weights)
            targets = torch.lerp(targets.roll(1, 0), targets, weights)
        if self.noise:
            normal = torch.randn(logits.shape, generator=generator, device=values.device)
            logits = logits + normal @ self.noise_factor
        return logits.sigmoid(), targets
