"""The kind of prediction that a data set or an estimator is for."""

from enum import StrEnum

import numpy as np


class Task(StrEnum):
    """Classification or regression. Code branches on this value, never on the dtype of ``y``."""

    CLASSIFICATION = "classification"
    REGRESSION = "regression"


def encode_y(y: np.ndarray, classes: np.ndarray | None) -> np.ndarray:
    """Return the index of each label in the sorted ``classes``, or ``y`` if there are none."""
    return y if classes is None else np.searchsorted(classes, y)
