import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from baselines.stacking import compute_prior_weights, fit_mixture_weights
from sdp.task import Task


def test_weights_recover_the_mixture_that_generated_the_labels():
    rng = np.random.default_rng(0)
    outputs = rng.dirichlet(np.full(4, 0.2), (3, 5000))
    expected = np.array([0.7, 0.3, 0.0])
    y = rng.multinomial(1, np.tensordot(expected, outputs, 1)).argmax(axis=1)
    weights = fit_mixture_weights(outputs, y, Task.CLASSIFICATION, np.full(3, 1 / 3))
    np.testing.assert_allclose(weights, expected, atol=0.03)


@pytest.mark.parametrize("scale", [1e-9, 1, 1e9])
def test_regression_weights_are_inverse_variances_of_independent_errors(scale):
    rng = np.random.default_rng(0)
    y = scale * rng.normal(size=20_000)
    outputs = y + scale * rng.normal(0, [[1], [2]], (2, len(y)))
    weights = fit_mixture_weights(outputs[..., None], y, Task.REGRESSION, np.full(2, 0.5))
    np.testing.assert_allclose(weights, [0.8, 0.2], atol=0.02)


def test_many_equal_members_cannot_outvote_a_better_one():
    y = np.arange(200) % 2
    is_misjudged = np.arange(200) < 30
    overconfident = np.where(np.eye(2)[y ^ is_misjudged], 0.99, 0.01)
    correct = np.where(np.eye(2)[y], 0.99, 0.01)
    outputs = np.array([*[overconfident] * 12, correct])
    weights = fit_mixture_weights(outputs, y, Task.CLASSIFICATION, np.full(13, 1 / 13))
    np.testing.assert_array_equal(np.tensordot(weights, outputs, 1).argmax(axis=1), y)


@given(st.lists(st.floats(0, 1e6), min_size=1, max_size=8))
def test_unscored_rows_leave_the_prior_weights(losses):
    prior_weights = compute_prior_weights(np.array(losses))
    outputs = np.full((len(losses), 4, 2), np.nan)
    weights = fit_mixture_weights(outputs, np.arange(4) % 2, Task.CLASSIFICATION, prior_weights)
    assert weights.sum() == pytest.approx(1)
    assert weights[np.argmin(losses)] == weights.max()
