"""Scaling to the range that a dot pattern draws."""

from typing import ClassVar, Literal, Self

import numpy as np
from sklearn.base import OneToOneFeatureMixin, TransformerMixin
from sklearn.utils.validation import check_is_fitted, validate_data

from sdp.base import Step
from sdp.constraints import Constraints, require_one_of


class UnitScaler(OneToOneFeatureMixin, TransformerMixin, Step):
    """Scales spectra to [0, 1] by one minimum and one maximum for all channels.

    Args:
        over: ``spectrum`` uses each spectrum's own extremes. ``training`` uses those of all
            training scans, which keeps the level of the signal, and clips values beyond them.

    Attributes:
        min_: The lowest training value.
        max_: The highest training value.
    """

    _parameter_constraints: ClassVar[Constraints] = {
        "over": [require_one_of("spectrum", "training")]
    }
    min_: float
    max_: float

    def __init__(self, over: Literal["spectrum", "training"] = "spectrum") -> None:
        self.over = over

    def fit(self, X: np.ndarray, y: np.ndarray | None = None) -> Self:
        """Record the extremes of the training scans."""
        self._validate_params()
        X = validate_data(self, X, dtype=float)
        self.min_ = float(X.min())
        self.max_ = float(X.max())
        return self

    def transform(self, X: np.ndarray) -> np.ndarray:
        """Return the scaled spectra. A constant spectrum becomes zeros."""
        check_is_fitted(self)
        X = validate_data(self, X, reset=False, dtype=float)
        is_per_spectrum = self.over == "spectrum"
        low = X.min(axis=1, keepdims=True) if is_per_spectrum else self.min_
        high = X.max(axis=1, keepdims=True) if is_per_spectrum else self.max_
        return np.clip((X - low) / np.where(high > low, high - low, 1), 0, 1)
