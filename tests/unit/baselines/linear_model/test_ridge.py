import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from sklearn.linear_model import Ridge

from baselines.linear_model.ridge import fit_kernel_path, fit_linear_path
from sdp.task import Task

CHANNEL_COUNTS = st.sampled_from([3, 20, 70])


@given(st.integers(0, 99), CHANNEL_COUNTS)
def test_regression_path_matches_scikit_learn_ridge(seed, channel_count):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(30, channel_count))
    X -= X.mean(axis=0)
    y = rng.normal(5, 1, 30)
    path = fit_linear_path(X, y, Task.REGRESSION, np.array([0.01]))
    expected = Ridge(0.01 * np.vdot(X, X)).fit(X, y).predict(X)
    np.testing.assert_allclose((X @ path.weights + path.intercepts).ravel(), expected)


@given(st.integers(0, 99), CHANNEL_COUNTS, st.sampled_from(Task))
def test_kernel_path_with_a_linear_kernel_matches_linear_path(seed, channel_count, task):
    rng = np.random.default_rng(seed)
    X, X_test = rng.normal(3, 1, (2, 31, channel_count))
    y = rng.random(31) if task == Task.REGRESSION else np.arange(31) % 4
    mean = X.mean(axis=0)
    penalties = np.array([0.1, 1e-3])
    primal = fit_linear_path(X - mean, y, task, penalties)
    dual = fit_kernel_path(X @ X.T, y, task, penalties)
    expected = (X_test - mean) @ primal.weights + primal.intercepts
    np.testing.assert_allclose(X_test @ X.T @ dual.weights + dual.intercepts, expected, atol=1e-6)
