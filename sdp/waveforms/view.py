"""Views of waveforms that do not require them to be aligned sample by sample."""

import math
from typing import ClassVar, Self

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy.ndimage import uniform_filter1d
from sklearn.base import TransformerMixin
from sklearn.utils.validation import check_is_fitted, validate_data

from sdp.base import Step
from sdp.constraints import Constraints, require_one_of
from sdp.waveforms.statistics import compute_power_spectrum

WAVEFORM_VIEWS = ("levels", "spectrum", "envelope")
_FILTER_COUNT = 16
_TAP_COUNT = 9
_DILATION_COUNT = 12
_QUANTILE_COUNT = 20
_CURVE_POINT_COUNT = 256
_CHUNK_SIZE = 16
_MAX_FIT_ROW_COUNT = 64


class WaveView(TransformerMixin, Step):
    """A preprocessing of waveforms, on a scale that is logarithmic for large amplitudes.

    Args:
        name: ``spectrum`` (smoothed power), ``envelope``, or ``levels``: quantiles of the output
            of short random filters, with dilations from one sample to an eighth of the waveform.
            The quantiles are invariant to shifts in time.

    Attributes:
        filters_: The random filters, one a row.
        knee_: For each curve, the magnitude at which the scale changes from linear to logarithmic.
    """

    _parameter_constraints: ClassVar[Constraints] = {"name": [require_one_of(*WAVEFORM_VIEWS)]}
    filters_: np.ndarray
    knee_: np.ndarray

    def __init__(self, name: str = "levels") -> None:
        self.name = name

    def fit(self, X: np.ndarray, y: np.ndarray | None = None) -> Self:
        """Generate the filters, and estimate ``knee_`` from a sample of the rows."""
        self._validate_params()
        X = validate_data(self, X, dtype=float)
        filters = np.random.default_rng(0).normal(size=(_FILTER_COUNT, _TAP_COUNT))
        self.filters_ = (filters - filters.mean(axis=1, keepdims=True)).astype(np.float32)
        sampled_rows = X[:: math.ceil(len(X) / _MAX_FIT_ROW_COUNT)]
        magnitudes = np.abs(self._compute_curves(sampled_rows)).mean(axis=(0, 2))
        knee_fraction = 0.1 if self.name == "levels" else 1e-4
        self.knee_ = np.where(magnitudes > 0, magnitudes, 1.0) * knee_fraction
        return self

    def transform(self, X: np.ndarray) -> np.ndarray:
        """Return the view of each waveform."""
        check_is_fitted(self)
        X = validate_data(self, X, reset=False, dtype=float)
        return np.arcsinh(self._compute_curves(X) / self.knee_[:, None]).reshape(len(X), -1)

    def _compute_curves(self, X: np.ndarray) -> np.ndarray:
        """Return the unscaled view, of shape (waveforms, curves, points)."""
        from scipy.signal import hilbert

        X = X - np.median(X, axis=1, keepdims=True)
        if self.name == "levels":
            chunks = np.split(X.astype(np.float32), range(_CHUNK_SIZE, len(X), _CHUNK_SIZE))
            return np.vstack([self._compute_quantiles(chunk) for chunk in chunks]).astype(float)
        if self.name == "spectrum":
            _, curves = compute_power_spectrum(X)
        else:
            curves = np.abs(hilbert(X, 2 * X.shape[1]))[:, : X.shape[1]]
        step = max(1, curves.shape[1] // _CURVE_POINT_COUNT)
        return uniform_filter1d(curves, 6 * step + 1, axis=1)[:, None, ::step]

    def _compute_quantiles(self, X: np.ndarray) -> np.ndarray:
        length = X.shape[1]
        ranks = (np.linspace(0, 1, _QUANTILE_COUNT + 2)[1:-1] * length).astype(int)
        dilations = np.geomspace(1, max(1, length // 8), _DILATION_COUNT).astype(int)
        quantiles = []
        for dilation in np.unique(dilations):
            padding = _TAP_COUNT // 2 * dilation
            padded = np.pad(X, ((0, 0), (padding, padding)))
            taps = np.ascontiguousarray(sliding_window_view(padded, length, axis=1)[:, ::dilation])
            quantiles.append(np.sort(self.filters_ @ taps)[..., ranks])
        return np.hstack(quantiles)
