"""The common preprocessings of a spectrum, by name."""

from typing import ClassVar, Self, override

import numpy as np
from scipy.ndimage import uniform_filter1d
from sklearn.base import OneToOneFeatureMixin, TransformerMixin
from sklearn.utils.validation import check_is_fitted, validate_data

from sdp.base import DataProperties, Step
from sdp.constraints import SEQUENCE, Constraints, require_at_least
from sdp.exceptions import InputError
from sdp.preprocessing.derivatives import POLYNOMIAL_DEGREE, apply_even_filter, apply_uneven_filter
from sdp.preprocessing.scale_factors import compute_deviations

_OPERATIONS = ("raw", "snv", "msc", "log", "local", "smooth", "d1", "d2", "broad-d2", "asinh")
_DERIVATIVE_ORDERS = {"smooth": 0, "d1": 1, "d2": 2, "broad-d2": 2}
_DOUBLE_WINDOW_FILTERS = ("smooth", "broad-d2")
# This makes the median absolute deviation about one standard deviation of Gaussian values.
_SPREAD_FACTOR = 1.5
# For a channel that is constant in most scans.
_MIN_RELATIVE_SPREAD = 0.01
_MAX_MEDIAN_ROW_COUNT = 2000


class AxisAwareStep(Step):
    """A step whose derivatives follow the parameter ``channel_positions``."""

    channel_positions: np.ndarray | None

    @override
    def configure_for_data(self, properties: DataProperties) -> None:
        if properties.channel_positions is not None:
            self.channel_positions = properties.channel_positions


class View(OneToOneFeatureMixin, TransformerMixin, AxisAwareStep):
    """A view of a spectrum: scatter corrections and Savitzky-Golay filters, applied in order.

    Args:
        name: Operations joined by ``+``, such as ``snv+d1``: ``raw`` (none), ``snv``, ``msc``,
            ``log`` (skipped if the training scans are clearly negative anywhere), ``local``
            (division by the local root mean square), ``d1`` and ``d2`` (first and second
            derivative), with twice the window ``smooth`` and ``broad-d2``, and ``asinh``, which
            compresses each channel's deviations from its training median, so outliers count less.
        window: Channels in the derivative's window. The default is a hundredth of the channels,
            but from 7 to 21.
        channel_positions: The axis, if its steps are not all equal. Recipes set it.

    Attributes:
        window_: The window that is used.
        floor_: The value at which ``log`` clips its input, or None if no logarithm is taken.
        reference_: The reference spectrum of ``msc``, or None.
        median_: The median of each channel for ``asinh``, or None.
        spread_: The deviation from it above which ``asinh`` compresses, or None.
    """

    _parameter_constraints: ClassVar[Constraints] = {
        "name": [str],
        "window": [require_at_least(POLYNOMIAL_DEGREE + 1), None],
        "channel_positions": [SEQUENCE, None],
    }
    window_: int
    floor_: float | None
    reference_: np.ndarray | None
    median_: np.ndarray | None
    spread_: np.ndarray | None

    def __init__(
        self,
        name: str = "snv",
        window: int | None = None,
        channel_positions: np.ndarray | None = None,
    ) -> None:
        self.name = name
        self.window = window
        self.channel_positions = channel_positions

    def fit(self, X: np.ndarray, y: np.ndarray | None = None) -> Self:
        """Learn the window, and the statistics of ``log``, ``msc`` and ``asinh``."""
        self._validate_params()
        X = validate_data(self, X, dtype=float)
        operations = self.name.split("+")
        if not set(operations) <= set(_OPERATIONS):
            raise InputError(f"'{self.name}' is not a view. Join any of {_OPERATIONS} with '+'.")
        self.window_ = self.window or int(np.clip(X.shape[1] // 100, 7, 21)) | 1
        self.floor_ = None
        self.reference_ = None
        self.median_ = None
        self.spread_ = None
        if "log" in operations:
            inputs = self._apply_operations(X, operations[: operations.index("log")])
            if inputs.min() > -0.05 * inputs.max() and inputs.mean() > 0:
                self.floor_ = 1e-3 * inputs.mean()
        if "msc" in operations:
            inputs = self._apply_operations(X, operations[: operations.index("msc")])
            self.reference_ = inputs.mean(axis=0)
        if "asinh" in operations:
            sample = X[:: 1 + len(X) // _MAX_MEDIAN_ROW_COUNT]
            inputs = self._apply_operations(sample, operations[: operations.index("asinh")])
            self.median_ = np.median(inputs, axis=0)
            spread = _SPREAD_FACTOR * np.median(np.abs(inputs - self.median_), axis=0)
            self.spread_ = np.maximum(spread, _MIN_RELATIVE_SPREAD * compute_deviations(inputs))
        return self

    def transform(self, X: np.ndarray) -> np.ndarray:
        """Return the preprocessed spectra."""
        check_is_fitted(self)
        X = validate_data(self, X, reset=False, dtype=float)
        return self._apply_operations(X, self.name.split("+"))

    @override
    def get_fitted_summary(self) -> dict[str, str]:
        return {"Preprocessing": self.name}

    def _apply_operations(self, X: np.ndarray, operations: list[str]) -> np.ndarray:
        for operation in operations:
            if operation in _DERIVATIVE_ORDERS:
                X = self._apply_filter(X, operation)
            elif operation in ("snv", "msc"):
                X = self._correct_scatter(X, operation)
            elif operation == "log" and self.floor_ is not None:
                X = np.log(X.clip(min=self.floor_))
            elif operation == "local":
                X = _divide_by_local_rms(X)
            elif operation == "asinh":
                X = np.arcsinh((X - self.median_) / self.spread_)
        return X

    def _apply_filter(self, X: np.ndarray, operation: str) -> np.ndarray:
        window = 2 * self.window_ + 1 if operation in _DOUBLE_WINDOW_FILTERS else self.window_
        order = _DERIVATIVE_ORDERS[operation]
        positions = self.channel_positions
        # After a step that selects channels, the positions no longer describe the columns.
        if positions is None or len(positions) != X.shape[1]:
            return apply_even_filter(X, window, order)
        return apply_uneven_filter(X, positions, window, order)

    def _correct_scatter(self, X: np.ndarray, operation: str) -> np.ndarray:
        # Both corrections would turn a constant row into NaN.
        is_varying = np.ptp(X, axis=1) > 0
        if operation == "snv":
            deviations = np.where(is_varying, X.std(axis=1), np.inf)
            return (X - X.mean(axis=1, keepdims=True)) / deviations[:, None]
        from chemotools.scatter import MultiplicativeScatterCorrection

        corrected = np.zeros_like(X)
        if is_varying.any():
            correction = MultiplicativeScatterCorrection(reference=self.reference_)
            corrected[is_varying] = correction.fit_transform(X[is_varying])
        return corrected


def _divide_by_local_rms(X: np.ndarray) -> np.ndarray:
    power = X**2
    floor = 1e-4 * power.mean(axis=1, keepdims=True) + np.finfo(float).tiny
    # Three moving averages approximate a Gaussian, at a cost that is independent of its width.
    for _ in range(3):
        power = uniform_filter1d(power, X.shape[1] // 12 | 1, axis=1)
    return X / np.sqrt(np.abs(power) + floor)
