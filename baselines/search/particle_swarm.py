"""Particle swarm optimisation."""

from typing import ClassVar, override

import numpy as np

from baselines.search.base import Objective, Search
from sdp.constraints import (
    NON_NEGATIVE_NUMBER,
    POSITIVE_INTEGER,
    POSITIVE_NUMBER,
    SEED,
    SEQUENCE,
    Constraints,
)


class ParticleSwarm(Search):
    """Particle swarm optimisation with a global best and a linearly decreasing inertia weight.

    Args:
        particles: Size of the swarm.
        generations: Evaluations of each particle.
        own_pull: The cognitive coefficient, c1.
        swarm_pull: The social coefficient, c2.
        inertia: The inertia weight in the first and in the last generation.
        max_speed: The largest step in one generation, as a fraction of the bounds' range.
        random_state: Seed.
    """

    _parameter_constraints: ClassVar[Constraints] = {
        "particles": [POSITIVE_INTEGER],
        "generations": [POSITIVE_INTEGER],
        "own_pull": [NON_NEGATIVE_NUMBER],
        "swarm_pull": [NON_NEGATIVE_NUMBER],
        "inertia": [SEQUENCE],
        "max_speed": [POSITIVE_NUMBER],
        "random_state": SEED,
    }

    def __init__(
        self,
        particles: int = 10,
        generations: int = 10,
        own_pull: float = 1.5,
        swarm_pull: float = 1.5,
        inertia: tuple[float, float] = (0.8, 0.4),
        max_speed: float = 0.2,
        random_state: int | None = 0,
    ) -> None:
        self.particles = particles
        self.generations = generations
        self.own_pull = own_pull
        self.swarm_pull = swarm_pull
        self.inertia = inertia
        self.max_speed = max_speed
        self.random_state = random_state

    @override
    def count_evaluations(self, low: np.ndarray, high: np.ndarray) -> int:
        return self.particles * self.generations

    @override
    def _search(self, objective: Objective, low: np.ndarray, high: np.ndarray) -> None:
        rng = np.random.default_rng(self.random_state)
        max_velocity = self.max_speed * (high - low)
        points = rng.uniform(low, high, (self.particles, len(low)))
        velocities = rng.uniform(-max_velocity, max_velocity, points.shape)
        best_points = points.copy()
        best_losses = objective(points)
        for inertia in np.linspace(*self.inertia, self.generations - 1):
            cognitive_factors, social_factors = rng.random((2, *points.shape))
            velocities = (
                inertia * velocities
                + self.own_pull * cognitive_factors * (best_points - points)
                + self.swarm_pull * social_factors * (best_points[best_losses.argmin()] - points)
            )
            next_points = np.clip(points + velocities.clip(-max_velocity, max_velocity), low, high)
            velocities = next_points - points
            points = next_points
            losses = objective(points)
            is_better = losses < best_losses
            best_points[is_better] = points[is_better]
            best_losses[is_better] = losses[is_better]
