"""The artificial bee colony algorithm."""

from typing import ClassVar, override

import numpy as np

from baselines.search.base import Objective, Search
from sdp.constraints import (
    NON_NEGATIVE_INTEGER,
    POSITIVE_INTEGER,
    SEED,
    Constraints,
    require_at_least,
)


class BeeColony(Search):
    """The artificial bee colony, with its employed, onlooker and scout phases.

    The candidates of one phase are generated together, so that they can be evaluated in parallel.

    Args:
        bees: Half are employed, one at each food source, and half are onlookers.
        cycles: Iterations of the three phases.
        limit: Trials without improvement after which a source is replaced at random.
        runs: Independent colonies, of which the best counts.
        random_state: Seed.
    """

    _parameter_constraints: ClassVar[Constraints] = {
        "bees": [require_at_least(4)],
        "cycles": [NON_NEGATIVE_INTEGER],
        "limit": [POSITIVE_INTEGER],
        "runs": [POSITIVE_INTEGER],
        "random_state": SEED,
    }

    def __init__(
        self,
        bees: int = 16,
        cycles: int = 6,
        limit: int = 100,
        runs: int = 1,
        random_state: int | None = 0,
    ) -> None:
        self.bees = bees
        self.cycles = cycles
        self.limit = limit
        self.runs = runs
        self.random_state = random_state

    @override
    def count_evaluations(self, low: np.ndarray, high: np.ndarray) -> int:
        # The number of scouts is unknown in advance.
        return self.runs * (self.bees // 2) * (1 + 2 * self.cycles)

    @override
    def _search(self, objective: Objective, low: np.ndarray, high: np.ndarray) -> None:
        for rng in np.random.default_rng(self.random_state).spawn(self.runs):
            self._run_colony(objective, low, high, rng)

    def _run_colony(
        self, objective: Objective, low: np.ndarray, high: np.ndarray, rng: np.random.Generator
    ) -> None:
        count = self.bees // 2
        sources = rng.uniform(low, high, (count, len(low)))
        losses = objective(sources)
        trial_counts = np.zeros(count, dtype=int)
        # A coordinate with equal bounds would waste its trials.
        free_axes = np.flatnonzero(high > low) if (high > low).any() else np.arange(len(low))

        def evaluate_neighbors(indices: np.ndarray) -> None:
            partners = (indices + rng.integers(1, count, count)) % count
            axes = rng.choice(free_axes, count)
            differences = sources[indices, axes] - sources[partners, axes]
            points = sources[indices]
            points[np.arange(count), axes] += rng.uniform(-1, 1, count) * differences
            points = np.clip(points, low, high)
            for index, point, loss in zip(indices, points, objective(points), strict=True):
                trial_counts[index] += 1
                if loss < losses[index]:
                    sources[index] = point
                    losses[index] = loss
                    trial_counts[index] = 0

        for _ in range(self.cycles):
            evaluate_neighbors(np.arange(count))
            fitness = np.where(losses >= 0, 1 / (1 + np.abs(losses)), 1 - losses)
            evaluate_neighbors(rng.choice(count, count, p=fitness / fitness.sum()))
            abandoned = trial_counts.argmax()
            if trial_counts[abandoned] >= self.limit:
                sources[abandoned] = rng.uniform(low, high)
                losses[abandoned] = objective(sources[[abandoned]])[0]
                trial_counts[abandoned] = 0
