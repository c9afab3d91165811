"""A linear map from one instrument's scans to another's."""

from dataclasses import dataclass, replace
from typing import Any, Literal, Self

import numpy as np

from sdp.records import register_record

type TransformKind = Literal["offset", "spectral space", "piecewise", "direct"]


@register_record
@dataclass(frozen=True, eq=False)
class InstrumentTransform:
    """Maps scans of the source instrument to those of the target instrument, on one axis.

    Attributes:
        kind: ``offset``, chemotools' ``spectral space`` or ``piecewise`` transform, or ``direct``
            standardisation with a ridge penalty, without which it would amplify the noise.
        size: The number of components, the half window, or the penalty.
        source_mean: The mean source scan.
        target_mean: The mean target scan.
        components: For ``direct``, the right singular vectors of the source scans.
        weights: For ``direct``, the target spectrum of each component.
        transformer: The fitted chemotools transform, for its two kinds.
    """

    kind: TransformKind
    size: float
    source_mean: np.ndarray
    target_mean: np.ndarray
    components: np.ndarray | None = None
    weights: np.ndarray | None = None
    transformer: Any = None

    @classmethod
    def fit(cls, kind: TransformKind, size: float, source: np.ndarray, target: np.ndarray) -> Self:
        """Fit on ``source`` and ``target``, whose corresponding rows are of the same specimen."""
        from chemotools.adaptation import PiecewiseDirectStandardization, SpectralSpaceTransform

        offset = cls(kind, size, source.mean(axis=0), target.mean(axis=0))
        source, target = source - offset.source_mean, target - offset.target_mean
        if kind == "offset":
            return offset
        if kind == "direct":
            left, singular_values, components = np.linalg.svd(source, full_matrices=False)
            gains = singular_values / (singular_values**2 + size * np.vdot(source, source))
            return replace(
                offset, components=components, weights=gains[:, None] * (left.T @ target)
            )
        if kind == "piecewise":
            transformer = PiecewiseDirectStandardization(size, 1, scale=False, storage="band")
        else:
            transformer = SpectralSpaceTransform(min(size, len(source) - 1))
        # chemotools calls the instrument that is mapped to the source.
        return replace(offset, transformer=transformer.fit(source, X_source=target))

    def transform(self, values: np.ndarray) -> np.ndarray:
        """Return the scans as the target instrument would have measured them."""
        values = values - self.source_mean
        if self.components is not None and self.weights is not None:
            values = values @ self.components.T @ self.weights
        elif self.transformer is not None:
            values = self.transformer.transform(values)
        return values + self.target_mean
