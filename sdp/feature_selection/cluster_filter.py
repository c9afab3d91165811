"""The paper's cluster filter: channels that vary little within classes and much between them."""

from typing import ClassVar, Literal, Self

import numpy as np

from sdp.constraints import POSITIVE_INTEGER, POSITIVE_NUMBER, SEQUENCE, Constraints, require_one_of
from sdp.exceptions import InputError
from sdp.feature_selection.base import Selector, make_top_mask


class ClusterFilter(Selector):
    """Keeps the channels with the highest ratio of between-class to within-class deviation.

    With ``thresholds`` it applies the paper's two rules instead. They are not the default, because
    the number of channels that they keep is unpredictable.

    Args:
        keep: Channels to keep.
        max_share: Largest fraction of all channels to keep.
        thresholds: The paper's (g1, g2). A channel is kept if, for every class, its deviation is in
            the lowest g1 of that class's range, and its between-class deviation is above the
            lowest g2 of that range.
        between: For ``thresholds``, take the between-class deviation of the class ``means``, as
            the paper intends, or of the class ``deviations``, as it states.
    """

    _parameter_constraints: ClassVar[Constraints] = {
        "keep": [POSITIVE_INTEGER],
        "max_share": [POSITIVE_NUMBER],
        "thresholds": [SEQUENCE, None],
        "between": [require_one_of("means", "deviations")],
    }

    def __init__(
        self,
        keep: int = 255,
        max_share: float = 0.5,
        thresholds: tuple[float, float] | None = None,
        between: Literal["means", "deviations"] = "means",
    ) -> None:
        self.keep = keep
        self.max_share = max_share
        self.thresholds = thresholds
        self.between = between

    def fit(self, X: np.ndarray, y: np.ndarray) -> Self:
        """Select the channels."""
        X, y = self._validate_training_data(X, y)
        class_rows = [X[y == class_id] for class_id in range(y.max() + 1)]
        means = np.array([rows.mean(axis=0) for rows in class_rows])
        deviations = np.array([rows.std(axis=0) for rows in class_rows])
        if self.thresholds is None:
            # The floor keeps rounding noise in a constant channel from ranking first.
            floor = 1e-9 * np.abs(X).max() or 1.0
            scores = means.std(axis=0) / (deviations.mean(axis=0) + floor)
            count = max(1, min(self.keep, int(self.max_share * X.shape[1])))
            self.support_ = make_top_mask(scores, count)
            return self

        within, between = self.thresholds
        separations = (means if self.between == "means" else deviations).std(axis=0)
        is_compact = (deviations <= _interpolate_range(deviations, within)).all(axis=0)
        self.support_ = is_compact & (separations >= _interpolate_range(separations, between))
        if not self.support_.any():
            raise InputError(
                f"The filter's thresholds {within} and {between} keep no channel. Raise the first, "
                "lower the second, or omit both to keep a fixed number of channels."
            )
        return self


def _interpolate_range(values: np.ndarray, fraction: float) -> np.ndarray:
    """Return the value at ``fraction`` of the range from the lowest channel to the highest."""
    low, high = values.min(axis=-1, keepdims=True), values.max(axis=-1, keepdims=True)
    return (1 - fraction) * low + fraction * high
