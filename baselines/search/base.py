"""The interface of the grid and swarm searches."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import ClassVar, NamedTuple

import numpy as np
from sklearn.base import BaseEstimator

from sdp.constraints import Constraints

# Maps a batch of points, one a row, to their losses, so that it may evaluate them in parallel.
type Objective = Callable[[np.ndarray], np.ndarray]


class SearchResult(NamedTuple):
    """Every point that a search evaluated, in order, with its loss."""

    points: np.ndarray
    losses: np.ndarray

    @property
    def best_point(self) -> np.ndarray:
        """The point with the lowest loss. A tie goes to the lowest first coordinate."""
        return self.points[np.lexsort((self.points[:, 0], self.losses))[0]]


class Search(BaseEstimator, ABC):
    """Minimises an objective within bounds.

    It is an estimator only so that its parameters can be cloned, set and stored.
    """

    _parameter_constraints: ClassVar[Constraints]

    def minimize(self, objective: Objective, low: np.ndarray, high: np.ndarray) -> SearchResult:
        """Search between the bounds ``low`` and ``high``, and return every evaluation."""
        self._validate_params()
        points, losses = [], []

        def record_evaluations(batch: np.ndarray) -> np.ndarray:
            batch_losses = objective(batch)
            points.append(batch.copy())
            losses.append(batch_losses.copy())
            return batch_losses

        self._search(record_evaluations, np.asarray(low, float), np.asarray(high, float))
        return SearchResult(np.vstack(points), np.concatenate(losses))

    @abstractmethod
    def count_evaluations(self, low: np.ndarray, high: np.ndarray) -> int:
        """Return the expected number of evaluations, for a progress bar."""

    @abstractmethod
    def _search(self, objective: Objective, low: np.ndarray, high: np.ndarray) -> None:
        """Call ``objective`` on the points to evaluate."""
