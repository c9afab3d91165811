import numpy as np
from scipy.optimize import check_grad

from baselines import BPNetwork
from baselines.neural_network import _compute_loss_and_gradient


def test_bp_network_learns_xor():
    X = np.random.default_rng(0).uniform(-1, 1, (400, 2))
    y = X.prod(axis=1) > 0
    assert BPNetwork().fit(X[:200], y[:200]).score(X[200:], y[200:]) > 0.9


def test_gradient_matches_finite_differences():
    rng = np.random.default_rng(0)
    shapes = [(3, 4), (4,), (4, 2), (2,)]
    X = rng.normal(size=(9, 3))
    Y = rng.random((9, 2))

    def evaluate_weights(weights):
        parts = zip(np.split(weights, [12, 16, 24]), shapes, strict=True)
        return _compute_loss_and_gradient([part.reshape(shape) for part, shape in parts], X, Y, 0.3)

    error = check_grad(
        lambda weights: evaluate_weights(weights)[0],
        lambda weights: evaluate_weights(weights)[1],
        rng.normal(size=26),
    )
    assert error < 1e-4
