"""Averaging of adjacent channels."""

import math
from typing import ClassVar, Self

import numpy as np
from sklearn.base import TransformerMixin
from sklearn.utils.validation import check_is_fitted, validate_data

from sdp.base import Step
from sdp.constraints import POSITIVE_INTEGER, Constraints

DEFAULT_MAX_CHANNELS = 512
# A third of the widest derivative window, so that binning removes little that a view has kept.
_MAX_BIN_WIDTH = 7


class ChannelBinning(TransformerMixin, Step):
    """Averages adjacent channels of an oversampled spectrum, in bins of up to 7.

    Args:
        max_channels: The bins are as narrow as gives at most this many.
    """

    _parameter_constraints: ClassVar[Constraints] = {"max_channels": [POSITIVE_INTEGER]}

    def __init__(self, max_channels: int = DEFAULT_MAX_CHANNELS) -> None:
        self.max_channels = max_channels

    def fit(self, X: np.ndarray, y: np.ndarray | None = None) -> Self:
        """Validate the parameters and ``X``. The step is stateless."""
        self._validate_params()
        validate_data(self, X)
        return self

    def transform(self, X: np.ndarray) -> np.ndarray:
        """Return the mean of each bin."""
        check_is_fitted(self)
        return bin_channels(validate_data(self, X, reset=False, dtype=float), self.max_channels)


def bin_channels(X: np.ndarray, max_channels: int) -> np.ndarray:
    """Return the rows as ``ChannelBinning`` transforms them."""
    widths = _compute_bin_widths(X.shape[1], max_channels)
    if len(widths) == X.shape[1]:
        return X
    return np.add.reduceat(X, np.cumsum(widths) - widths, axis=1) / widths


def expand_bin_weights(weights: np.ndarray, channel_count: int, max_channels: int) -> np.ndarray:
    """Return the matrix ``W`` for which ``X @ W == bin_channels(X, max_channels) @ weights``."""
    widths = _compute_bin_widths(channel_count, max_channels)
    return np.repeat(weights / widths[:, None], widths, axis=0)


def _compute_bin_widths(channel_count: int, max_channels: int) -> np.ndarray:
    width = min(math.ceil(channel_count / max_channels), _MAX_BIN_WIDTH)
    return np.diff(np.arange(0, channel_count, width), append=channel_count)
