import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from scipy.special import softmax
from sklearn.metrics import log_loss

from baselines.calibration import TailCalibration, fit_tail_calibration
from baselines.metrics import fit_temperature


def simulate_scores(distribution, seed):
    """Return linear scores of two classes at -2 and 2, the classes, and the true posteriors."""
    rng = np.random.default_rng(seed)
    y = np.arange(4000) % 2
    x = 4 * y - 2 + distribution.rvs(len(y), random_state=rng)
    posteriors = softmax(distribution.logpdf(x[:, None] - [-2, 2]), axis=1)
    return np.c_[-x, x] / 10, y, posteriors


def test_heavy_tailed_scores_get_a_lower_test_loss_than_by_temperature_scaling():
    scores, y, _ = simulate_scores(stats.t(1.5), seed=0)
    test_scores, test_y, _ = simulate_scores(stats.t(1.5), seed=1)
    calibration = fit_tail_calibration(softmax(scores, axis=1), y)
    actual = calibration.transform(softmax(test_scores, axis=1))
    scaled = softmax(fit_temperature(scores, y).inverse_temperature * test_scores, axis=1)
    assert log_loss(test_y, actual) < 0.9 * log_loss(test_y, scaled)


def test_gaussian_scores_get_their_true_posteriors():
    scores, y, expected = simulate_scores(stats.norm(scale=2), seed=0)
    probabilities = softmax(scores, axis=1)
    actual = fit_tail_calibration(probabilities, y).transform(probabilities)
    np.testing.assert_allclose(actual, expected, atol=0.03)


def test_rows_without_probabilities_are_ignored():
    scores, y, _ = simulate_scores(stats.t(2), seed=0)
    probabilities = softmax(scores, axis=1)
    expected = fit_tail_calibration(probabilities[100:], y[100:])
    probabilities[:100] = np.nan
    assert fit_tail_calibration(probabilities, y) == expected


@pytest.mark.parametrize("probabilities", [np.full((6, 2), 0.5), np.eye(2)[np.arange(6) % 2]])
def test_tied_and_certain_probabilities_stay_finite(probabilities):
    calibration = fit_tail_calibration(probabilities, np.arange(6) % 2)
    np.testing.assert_allclose(calibration.transform(probabilities), probabilities, atol=0.1)


@given(st.integers(0, 1000), st.floats(0.01, 100), st.floats(0.1, 10))
def test_order_of_the_classes_is_kept(seed, margin_scale, exponent):
    probabilities = np.random.default_rng(seed).dirichlet(np.ones(5), 8)
    actual = TailCalibration(margin_scale, exponent).transform(probabilities)
    np.testing.assert_array_equal(actual.argsort(axis=1), probabilities.argsort(axis=1))
    np.testing.assert_allclose(actual.sum(axis=1), 1)
