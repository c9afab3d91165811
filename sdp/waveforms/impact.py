"""Features of an impact's sound."""

from typing import ClassVar, Self

import numpy as np
from sklearn.utils.validation import validate_data

from sdp.constraints import (
    BOOLEAN,
    NON_NEGATIVE_INTEGER,
    POSITIVE_INTEGER,
    Constraints,
    require_at_least,
)
from sdp.waveforms.base import WaveformFeatures
from sdp.waveforms.statistics import (
    compute_centroid_and_spread,
    compute_entropy,
    compute_fractions,
    compute_power_spectrum,
    compute_skewness_and_kurtosis,
)

# Smaller fractions of the energy are below the quantisation noise of 16-bit audio.
_MIN_ENERGY_FRACTION = 1e-10


class ImpactFeatures(WaveformFeatures):
    """Time and frequency statistics of a window around each waveform's peak.

    A window that extends beyond the waveform is padded with zeros.

    Args:
        window: Samples in the window.
        before: Samples of the window that precede the peak.
        absolute: Take the maximum and the sum of absolute values, not of signed ones.
        bands: Number of frequency bands whose fraction of the energy, in decibels, is a feature.
            They are evenly spaced in the square root of frequency, so low bands are narrower.

    Attributes:
        feature_names_: The name of each output column.
        has_sample_rate_: Whether frequencies are in hertz, rather than in cycles per sample.
    """

    __metadata_request__fit: ClassVar = {"sample_rate": True}
    __metadata_request__transform: ClassVar = {"sample_rate": True}
    _parameter_constraints: ClassVar[Constraints] = {
        "window": [require_at_least(4)],
        "before": [NON_NEGATIVE_INTEGER],
        "absolute": [BOOLEAN],
        "bands": [POSITIVE_INTEGER],
    }

    def __init__(
        self, window: int = 1024, before: int = 50, absolute: bool = True, bands: int = 24
    ) -> None:
        self.window = window
        self.before = before
        self.absolute = absolute
        self.bands = bands

    def fit(
        self, X: np.ndarray, y: np.ndarray | None = None, sample_rate: np.ndarray | None = None
    ) -> Self:
        """Set the feature names. ``sample_rate`` has each waveform's rate in hertz."""
        self._validate_params()
        if self.before >= self.window:
            raise ValueError(f"before must be less than window={self.window}, got {self.before}.")
        X = validate_data(self, X)
        self.has_sample_rate_ = sample_rate is not None
        self.feature_names_ = list(self._compute_features(X[:1].astype(float), np.ones(1)))
        return self

    def transform(self, X: np.ndarray, sample_rate: np.ndarray | None = None) -> np.ndarray:
        """Return a row of features for each waveform."""
        X, rates = self._prepare_waveforms(X, sample_rate)
        return np.column_stack(list(self._compute_features(X, rates).values()))

    def _extract_windows(self, X: np.ndarray) -> np.ndarray:
        indices = np.abs(X).argmax(axis=1)[:, None] - self.before + np.arange(self.window)
        clipped_indices = indices.clip(0, X.shape[1] - 1)
        return np.take_along_axis(X, clipped_indices, axis=1) * (indices == clipped_indices)

    def _compute_features(self, X: np.ndarray, rates: np.ndarray) -> dict[str, np.ndarray]:
        windows = self._extract_windows(X)
        amplitudes = np.abs(windows) if self.absolute else windows
        skewness, kurtosis = compute_skewness_and_kurtosis(windows)
        frequencies, power = compute_power_spectrum(windows)
        centroid, spread = compute_centroid_and_spread(frequencies, power)
        band_ids = np.minimum((np.sqrt(2 * frequencies) * self.bands).astype(int), self.bands - 1)
        band_fractions = compute_fractions(power) @ np.eye(self.bands)[band_ids]
        decibels = 10 * np.log10(band_fractions + _MIN_ENERGY_FRACTION)
        return {
            "maximum": amplitudes.max(axis=1),
            "sum": amplitudes.sum(axis=1),
            "kurtosis": kurtosis,
            "skewness": skewness * np.sqrt(self.window * (self.window - 1)) / (self.window - 2),
            "variance": windows.var(axis=1, ddof=1),
            "peak frequency": frequencies[power.argmax(axis=1)] * rates,
            "spectral centroid": centroid * rates,
            "spectral spread": spread * rates,
            "spectral entropy": compute_entropy(power),
            **{f"band {index + 1} energy": column for index, column in enumerate(decibels.T)},
        }
