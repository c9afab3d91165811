"""The base class of the steps that extract named features from waveforms."""

from typing import Any, override

import numpy as np
from sklearn.base import TransformerMixin
from sklearn.utils.validation import check_is_fitted, validate_data

from sdp.base import Step
from sdp.exceptions import InputError


class WaveformFeatures(TransformerMixin, Step):
    """Named features of waveforms. Without a sample rate, the unit of time is one sample.

    Attributes:
        feature_names_: The name of each output column.
        has_sample_rate_: Whether ``fit`` received sample rates, which ``transform`` then requires.
    """

    feature_names_: list[str]
    has_sample_rate_: bool

    @override
    def fit_transform(
        self, X: np.ndarray, y: np.ndarray | None = None, **metadata: Any
    ) -> np.ndarray:
        """Fit and transform ``X``, passing ``metadata`` to both."""
        return self.fit(X, y, **metadata).transform(X, **metadata)

    def get_feature_names_out(self, input_features: Any = None) -> np.ndarray:
        """Return the name of each output column."""
        check_is_fitted(self)
        return np.array(self.feature_names_, dtype=object)

    @override
    def get_fitted_summary(self) -> dict[str, str]:
        return {"Features": str(len(self.feature_names_))}

    def _prepare_waveforms(self, X: np.ndarray, sample_rate: Any) -> tuple[np.ndarray, np.ndarray]:
        """Return the validated waveforms minus their medians, and the sample rate of each."""
        check_is_fitted(self, "has_sample_rate_")
        X = validate_data(self, X, reset=False, dtype=float)
        if self.has_sample_rate_ and sample_rate is None:
            raise InputError("The model was trained with a 'sample_rate' column. Add one.")
        rates = np.broadcast_to(sample_rate if self.has_sample_rate_ else 1.0, len(X))
        return X - np.median(X, axis=1, keepdims=True), rates
