import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from scipy.linalg import solve

from baselines.linalg import solve_ridges


@given(st.integers(0, 99), st.integers(1, 80), st.integers(1, 80), st.integers(1, 4))
def test_solve_ridges_matches_separate_solves_and_preserves_its_input(seed, size, rank, count):
    rng = np.random.default_rng(seed)
    rows = rng.normal(size=(rank, size))
    B = rng.normal(size=(size, 3))
    gram = rows.T @ rows
    ridges = np.geomspace(10, 1e-4, count)
    expected = [solve(gram + ridge * np.eye(size), B, assume_a="pos") for ridge in ridges]
    solutions = solve_ridges(gram, B, ridges)
    np.testing.assert_allclose(solutions, expected, atol=1e-7 * np.abs(expected).max())
    np.testing.assert_array_equal(gram, rows.T @ rows)
