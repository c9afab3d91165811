import numpy as np
import pytest
from scipy.optimize import approx_fprime
from scipy.special import log_softmax

from baselines import MLPClassifier, MLPRegressor
from baselines.perceptron import compute_gradients, compute_outputs
from sdp.task import Task


@pytest.mark.parametrize("task", list(Task))
def test_gradients_equal_finite_differences(task):
    rng = np.random.default_rng(0)
    first, second, last = (rng.normal(size=shape) for shape in [(4, 5), (6, 4), (5, 2)])
    X, Y = rng.normal(size=(6, 3)), np.eye(2)[np.arange(6) % 2]

    def compute_loss(vector):
        outputs = compute_outputs([vector.reshape(first.shape), second, last], X)
        if task == Task.REGRESSION:
            return ((outputs - Y) ** 2).sum() / 2
        return -(Y * log_softmax(outputs, axis=1)).sum()

    gradient = compute_gradients([first, second, last], X, Y, task)[0]
    expected = approx_fprime(first.ravel(), compute_loss)
    np.testing.assert_allclose(gradient.ravel(), expected, rtol=1e-4, atol=1e-4)


def test_networks_learn_an_interaction_that_is_hidden_under_a_large_baseline():
    rng = np.random.default_rng(0)
    factors = rng.normal(size=(900, 2))
    X = np.c_[factors, np.zeros(900)] + 20 * rng.normal(size=(900, 1))
    targets = 1000 + factors.prod(axis=1)
    options = {"hidden": (32,), "noise": 0.05, "passes": 80}
    regressor = MLPRegressor(**options).fit(X[:600], targets[:600])
    classifier = MLPClassifier(**options).fit(X[:600], targets[:600] > 1000)
    assert regressor.score(X[600:], targets[600:]) > 0.7
    assert classifier.score(X[600:], targets[600:] > 1000) > 0.85


def test_out_of_fold_scores_do_not_memorize_specimens():
    rng = np.random.default_rng(0)
    groups = np.arange(60).repeat(4)
    X = rng.normal(size=(60, 40))[groups] + 0.01 * rng.normal(size=(240, 40))
    y = groups % 2
    classifier = MLPClassifier(hidden=(32,), passes=30).fit(X, y, groups)
    assert classifier.score(X, y) > 0.9
    assert np.mean(classifier.out_of_fold_.argmax(axis=1) == y) < 0.7


def test_randomized_components_are_used_for_wide_rows(monkeypatch):
    monkeypatch.setattr("baselines.mlp._MAX_EXACT_CHANNEL_COUNT", 4)
    y = np.arange(200) % 2
    X = np.random.default_rng(0).normal(size=(200, 8)) + 2 * y[:, None]
    assert (
        MLPClassifier(hidden=(16,), passes=100).fit(X[:100], y[:100]).score(X[100:], y[100:]) > 0.9
    )
