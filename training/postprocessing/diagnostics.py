"""What is measured of each scan, besides the method's scores."""

from collections.abc import Callable
from typing import NamedTuple, Self

import numpy as np


class Diagnostics(NamedTuple):
    """Arrays with one row a scan, or one row a group of scans.

    Attributes:
        neighbor_distances: See ``NoveltyScores``.
        nonconformities: See ``NoveltyScores``.
        scale_deviations: See ``ScaleReferences.compute_deviations``.
        shape_scores: The log probabilities of the gain-invariant classifier. There are no columns
            if the model has none.
    """

    neighbor_distances: np.ndarray
    nonconformities: np.ndarray
    scale_deviations: np.ndarray
    shape_scores: np.ndarray

    @classmethod
    def concatenate(cls, parts: list[Self]) -> Self:
        """Return the rows of all ``parts``."""
        return cls(*map(np.concatenate, zip(*parts, strict=True)))

    def map_rows(self, function: Callable[[np.ndarray], np.ndarray]) -> Self:
        """Apply ``function``, which selects, masks or averages a matrix's rows, to every array."""
        matrix = function(np.column_stack(self))
        scale_end = 2 + self.scale_deviations.shape[1]
        return type(self)(matrix[:, 0], matrix[:, 1], matrix[:, 2:scale_end], matrix[:, scale_end:])
