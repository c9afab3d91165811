"""Exponential smoothing along a spectrum."""

from typing import ClassVar, Self

import numpy as np
from scipy.signal import lfilter
from sklearn.base import OneToOneFeatureMixin, TransformerMixin
from sklearn.utils.validation import check_is_fitted, validate_data

from sdp.base import Step
from sdp.constraints import POSITIVE_NUMBER, Constraints


class ExponentialSmoothing(OneToOneFeatureMixin, TransformerMixin, Step):
    """Replaces each channel with an exponentially weighted mean of it and the preceding ones.

    Args:
        span: The current channel has the weight ``2 / (span + 1)``.
    """

    _parameter_constraints: ClassVar[Constraints] = {"span": [POSITIVE_NUMBER]}

    def __init__(self, span: int = 15) -> None:
        self.span = span

    def fit(self, X: np.ndarray, y: np.ndarray | None = None) -> Self:
        """Validate the parameters and ``X``. The step is stateless."""
        self._validate_params()
        validate_data(self, X)
        return self

    def transform(self, X: np.ndarray) -> np.ndarray:
        """Return the smoothed spectra, each starting at its own first value."""
        check_is_fitted(self)
        X = validate_data(self, X, reset=False, dtype=float)
        weight = 2 / (self.span + 1)
        return lfilter([weight], [1, weight - 1], X, zi=(1 - weight) * X[:, :1])[0]
