"""The base class of the feature selectors."""

from typing import override

import numpy as np
from sklearn.feature_selection import SelectorMixin
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from sdp.base import SupervisedStep


class Selector(SelectorMixin, SupervisedStep):
    """Selects the variables that separate classes, and keeps them in their order.

    Attributes:
        support_: A mask of the selected variables.
    """

    support_: np.ndarray

    def _validate_training_data(
        self, X: np.ndarray, y: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """Validate the parameters and the data, and return ``X`` and the class indices."""
        self._validate_params()
        X, y = validate_data(self, X, y, dtype=float)
        check_classification_targets(y)
        classes, class_ids = np.unique(y, return_inverse=True)
        if len(classes) < 2:
            raise ValueError("Feature selection needs 2 classes, but y has only one class.")
        return X, class_ids

    @override
    def _get_support_mask(self) -> np.ndarray:
        check_is_fitted(self)
        return self.support_


def make_top_mask(scores: np.ndarray, count: int) -> np.ndarray:
    """Return a mask of the ``count`` highest scores. The earlier of two equal scores wins."""
    mask = np.zeros(len(scores), dtype=bool)
    mask[np.argsort(-scores, kind="stable")[:count]] = True
    return mask
