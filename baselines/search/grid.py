"""Search on a grid."""

from typing import ClassVar, override

import numpy as np

from baselines.search.base import Objective, Search, SearchResult
from sdp.constraints import BOOLEAN, POSITIVE_NUMBER, Constraints


class Grid(Search):
    """Evaluates the points of a uniform grid.

    Args:
        step: Distance between adjacent points. In an SVM's log space, 1 is a factor of 2.
        coarse_to_fine: Evaluate only every second point along each axis, and then the neighbors
            of the best. That takes about 40% of the time.
    """

    _parameter_constraints: ClassVar[Constraints] = {
        "step": [POSITIVE_NUMBER],
        "coarse_to_fine": [BOOLEAN],
    }

    def __init__(self, step: float = 2.0, coarse_to_fine: bool = False) -> None:
        self.step = step
        self.coarse_to_fine = coarse_to_fine

    @override
    def count_evaluations(self, low: np.ndarray, high: np.ndarray) -> int:
        self._validate_params()
        counts = self._count_points(low, high)
        if not self.coarse_to_fine:
            return int(counts.prod())
        return int(((counts + 1) // 2).prod() + np.minimum(counts, 3).prod() - 1)

    @override
    def _search(self, objective: Objective, low: np.ndarray, high: np.ndarray) -> None:
        counts = self._count_points(low, high)
        indices = np.array(list(np.ndindex(*counts)))
        points = np.minimum(low + indices * (high - low) / np.maximum(counts - 1, 1), high)
        if not self.coarse_to_fine:
            objective(points)
            return
        is_coarse = (indices % 2 == 0).all(axis=1)
        best_index = SearchResult(indices[is_coarse], objective(points[is_coarse])).best_point
        is_neighbor = np.abs(indices - best_index).max(axis=1) == 1
        if is_neighbor.any():
            objective(points[is_neighbor])

    def _count_points(self, low: np.ndarray, high: np.ndarray) -> np.ndarray:
        return np.round((high - low) / self.step).astype(int) + 1
