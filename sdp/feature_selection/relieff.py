"""ReliefF for any number of classes."""

from typing import ClassVar, Self

import numpy as np
from scipy.spatial.distance import cdist
from sklearn.utils import gen_batches

from sdp.constraints import POSITIVE_INTEGER, SEED, Constraints
from sdp.feature_selection.base import Selector, make_top_mask
from sdp.preprocessing.scale_factors import compute_ranges

_MAX_BATCH_VALUES = 2**19


class ReliefF(Selector):
    """Scores a variable by its difference to the nearest misses, minus that to the nearest hits.

    Misses are weighted by their class's prior. A class with too few scans contributes all of them.
    Scans of the same specimen are not hits, since they would reward specimen-specific features.

    Args:
        keep: Variables to keep.
        neighbours: Nearest scans taken from each class.
        draws: Scans to sample, with replacement. The default takes each scan once.
        random_state: Seed of the sample.

    Attributes:
        scores_: The weight of each variable.
    """

    __metadata_request__fit: ClassVar = {"groups": True}
    _parameter_constraints: ClassVar[Constraints] = {
        "keep": [POSITIVE_INTEGER],
        "neighbours": [POSITIVE_INTEGER],
        "draws": [POSITIVE_INTEGER, None],
        "random_state": SEED,
    }
    scores_: np.ndarray

    def __init__(
        self,
        keep: int = 30,
        neighbours: int = 5,
        draws: int | None = None,
        random_state: int | None = 0,
    ) -> None:
        self.keep = keep
        self.neighbours = neighbours
        self.draws = draws
        self.random_state = random_state

    def fit(self, X: np.ndarray, y: np.ndarray, groups: np.ndarray | None = None) -> Self:
        """Score and select the variables. ``groups`` has each row's specimen id."""
        X, y = self._validate_training_data(X, y)
        X = X / compute_ranges(X)
        groups = np.arange(len(y)) if groups is None else np.asarray(groups)
        row_weights = np.full(len(y), 1 / len(y))
        if self.draws:
            rng = np.random.default_rng(self.random_state)
            row_weights = rng.multinomial(self.draws, row_weights) / self.draws
        sampled_rows = np.flatnonzero(row_weights)
        priors = np.bincount(y) / len(y)
        batch_size = max(1, _MAX_BATCH_VALUES // max(self.neighbours * X.shape[1], len(y)))

        self.scores_ = np.zeros(X.shape[1])
        for class_id, prior in enumerate(priors):
            members, member_groups = X[y == class_id], groups[y == class_id]
            for batch in gen_batches(len(sampled_rows), batch_size):
                rows = sampled_rows[batch]
                is_hit = y[rows] == class_id
                distances = cdist(X[rows], members, "cityblock")
                distances[is_hit[:, None] & (groups[rows, None] == member_groups)] = np.inf
                nearest = np.argsort(distances, axis=1, kind="stable")[:, : self.neighbours]
                is_found = np.isfinite(np.take_along_axis(distances, nearest, axis=1))
                totals = row_weights[rows] * np.where(is_hit, -1, prior / (1 - priors[y[rows]]))
                weights = is_found * (totals / np.maximum(is_found.sum(axis=1), 1))[:, None]
                self.scores_ += np.tensordot(weights, np.abs(members[nearest] - X[rows, None]))
        self.support_ = make_top_mask(self.scores_, self.keep)
        return self
