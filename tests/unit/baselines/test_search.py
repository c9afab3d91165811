import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from niapy import problems
from niapy.algorithms.basic import ArtificialBeeColonyAlgorithm, ParticleSwarmAlgorithm
from niapy.task import Task
from scipy.stats import mannwhitneyu

from baselines import BeeColony, Grid, ParticleSwarm

SEED_COUNT = 15


def create_particle_swarms(seed):
    return ParticleSwarm(20, 50, random_state=seed), ParticleSwarmAlgorithm(20, seed=seed)


def create_bee_colonies(seed):
    reference = ArtificialBeeColonyAlgorithm(30, limit=100, seed=seed)
    return BeeColony(30, 33, random_state=seed), reference


@pytest.mark.slow
@pytest.mark.parametrize(
    "problem_class", [problems.Sphere, problems.Rastrigin, problems.Ackley, problems.Rosenbrock]
)
@pytest.mark.parametrize("create_searches", [create_particle_swarms, create_bee_colonies])
def test_swarm_matches_niapy_and_outperforms_random_search(create_searches, problem_class):
    problem = problem_class(dimension=2)

    def evaluate_points(points):
        return np.array([problem.evaluate(point) for point in points])

    losses = []
    reference_losses = []
    random_losses = []
    for seed in range(SEED_COUNT):
        search, reference = create_searches(seed)
        result = search.minimize(evaluate_points, problem.lower, problem.upper)
        losses.append(result.losses.min())
        reference_losses.append(reference.run(Task(problem, max_evals=len(result.losses)))[1])
        rng = np.random.default_rng(seed)
        random_points = rng.uniform(problem.lower, problem.upper, result.points.shape)
        random_losses.append(evaluate_points(random_points).min())
    assert np.median(losses) <= 2 * np.median(reference_losses)
    assert mannwhitneyu(losses, random_losses, alternative="less").pvalue < 0.001


@given(st.sampled_from([ParticleSwarm(5, 6), BeeColony(6, 4, runs=2), Grid(0.7)]), st.floats(0, 9))
def test_search_respects_its_bounds_and_evaluation_count(search, width):
    low, high = np.array([-3, 1]), np.array([2, 1 + width])
    result = search.minimize(lambda points: points.sum(axis=1), low, high)
    assert len(result.points) == search.count_evaluations(low, high)
    assert ((low <= result.points) & (result.points <= high)).all()
    assert result.best_point.sum() == min(result.losses)


def test_bee_colony_reinitializes_a_source_after_limit_failed_trials():
    search = BeeColony(4, 10, limit=3)
    low, high = np.zeros(2), np.ones(2)
    result = search.minimize(lambda points: np.ones(len(points)), low, high)
    assert len(result.points) > search.count_evaluations(low, high)


def test_grid_selects_the_lowest_first_coordinate_on_a_tie():
    def evaluate_points(points):
        return (points[:, 0] < 2) + abs(points[:, 1] - 1)

    result = Grid(0.5).minimize(evaluate_points, [-5, -5], [5, 5])
    assert len(result.points) == 21 * 21
    assert result.best_point.tolist() == [2, 1]


@given(st.floats(0, 16), st.floats(0, 14))
def test_coarse_to_fine_grid_finds_the_full_grids_optimum_of_a_paraboloid(first, second):
    def compute_losses(points):
        return ((points - [first, second]) ** 2).sum(axis=1)

    bounds = np.zeros(2), np.array([16.0, 14.0])
    full = Grid().minimize(compute_losses, *bounds)
    refined = Grid(coarse_to_fine=True).minimize(compute_losses, *bounds)
    assert refined.losses.min() == pytest.approx(full.losses.min())
    assert len(refined.points) <= 0.4 * len(full.points)
