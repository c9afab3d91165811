"""The paper's outlier rule."""

from typing import ClassVar, Self, override

import numpy as np
from sklearn.base import OutlierMixin
from sklearn.utils.validation import validate_data

from sdp.base import Step
from sdp.constraints import NON_NEGATIVE_INTEGER, Constraints


class ClassOutliers(OutlierMixin, Step):
    """Marks the training scans that are farthest from their class mean, for a ``Chain`` to drop.

    Args:
        count: Scans to drop from each class. A class never loses more than a fifth of its scans.

    Attributes:
        outliers_: A mask of the training rows to drop.
    """

    _parameter_constraints: ClassVar[Constraints] = {"count": [NON_NEGATIVE_INTEGER]}
    outliers_: np.ndarray

    def __init__(self, count: int = 2) -> None:
        self.count = count

    def fit(self, X: np.ndarray, y: np.ndarray | None = None) -> Self:
        """Find the outliers. Without ``y``, all rows are one class."""
        self._validate_params()
        X = validate_data(self, X)
        y = np.zeros(len(X)) if y is None else np.asarray(y)
        self.outliers_ = np.zeros(len(X), dtype=bool)
        for label in np.unique(y):
            rows = np.flatnonzero(y == label)
            distances = np.linalg.norm(X[rows] - X[rows].mean(axis=0), axis=1)
            farthest = np.argsort(-distances, kind="stable")[: min(self.count, len(rows) // 5)]
            self.outliers_[rows[farthest]] = True
        return self

    def fit_predict(self, X: np.ndarray, y: np.ndarray | None = None) -> np.ndarray:
        """Fit, and return -1 for each outlier and 1 for each other row."""
        return np.where(self.fit(X, y).outliers_, -1, 1)

    @override
    def get_fitted_summary(self) -> dict[str, str]:
        return {"Outliers dropped": str(self.outliers_.sum())}
