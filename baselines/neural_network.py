"""The back-propagation network of the ultrasound paper."""

from typing import ClassVar, override

import numpy as np
from scipy.optimize import OptimizeResult, minimize

from baselines.base import Classifier
from baselines.metrics import encode_as_columns
from baselines.parallel import open_thread_pool
from sdp.constraints import NON_NEGATIVE_NUMBER, POSITIVE_INTEGER, SEED, Constraints
from sdp.preprocessing.scale_factors import compute_deviations

# The hidden weights, the hidden biases, the output weights and the output biases.
type Layers = list[np.ndarray]


class BPNetwork(Classifier):
    """One hidden tanh layer, trained by L-BFGS on the squared error to one-hot classes.

    Args:
        hidden: Units in the hidden layer.
        max_epochs: The largest number of iterations.
        goal: Mean squared error at which training stops.
        decay: Penalty on the squared weights, relative to the squared error summed over rows.
        random_state: Seed of the initial weights and of the inner folds.

    Attributes:
        mean_: The mean of each variable.
        scale_: The standard deviation of each variable.
        layers_: The weights and the biases of the hidden layer, then of the output layer.
    """

    _parameter_constraints: ClassVar[Constraints] = {
        "hidden": [POSITIVE_INTEGER],
        "max_epochs": [POSITIVE_INTEGER],
        "goal": [NON_NEGATIVE_NUMBER],
        "decay": [NON_NEGATIVE_NUMBER],
        "random_state": SEED,
    }
    mean_: np.ndarray
    scale_: np.ndarray
    layers_: Layers

    def __init__(
        self,
        hidden: int = 15,
        max_epochs: int = 300,
        goal: float = 1e-6,
        decay: float = 0.1,
        random_state: int | None = 0,
    ) -> None:
        self.hidden = hidden
        self.max_epochs = max_epochs
        self.goal = goal
        self.decay = decay
        self.random_state = random_state

    @override
    def _fit(self, X: np.ndarray, y: np.ndarray, groups: np.ndarray) -> None:
        self.mean_ = X.mean(axis=0)
        self.scale_ = compute_deviations(X)
        X = (X - self.mean_) / self.scale_
        Y = encode_as_columns(y, self.task)
        # With weight decay the optimum lies in the row space, which may be far smaller.
        basis = np.linalg.qr(X.T)[0] if len(X) < X.shape[1] else None
        if basis is not None:
            X = X @ basis
        folds = self._make_folds(y, groups)
        subsets = [np.arange(len(y)), *(train for train, _ in folds)]
        with open_thread_pool() as pool:
            networks = list(pool.map(lambda rows: self._train_layers(X[rows], Y[rows]), subsets))
        scores = np.full_like(Y, np.nan)
        for layers, (_, validation) in zip(networks[1:], folds, strict=True):
            _, scores[validation] = _compute_activations(layers, X[validation])
        self.layers_ = networks[0]
        if basis is not None:
            self.layers_[0] = basis @ self.layers_[0]
        self._set_cv_results(scores, y)

    @override
    def _compute_scores(self, X: np.ndarray) -> np.ndarray:
        _, outputs = _compute_activations(self.layers_, (X - self.mean_) / self.scale_)
        return outputs

    def _train_layers(self, X: np.ndarray, Y: np.ndarray) -> Layers:
        rng = np.random.default_rng(self.random_state)
        initial_layers = [
            rng.normal(0, 0.5 / np.sqrt(len(self.scale_)), (X.shape[1], self.hidden)),
            rng.normal(0, 0.5, self.hidden),
            rng.normal(0, 0.5 / np.sqrt(self.hidden), (self.hidden, Y.shape[1])),
            Y.mean(axis=0),
        ]
        offsets = np.cumsum([layer.size for layer in initial_layers])[:-1]

        def unpack_layers(vector: np.ndarray) -> Layers:
            parts = zip(np.split(vector, offsets), initial_layers, strict=True)
            return [part.reshape(layer.shape) for part, layer in parts]

        def stop_at_goal(intermediate_result: OptimizeResult) -> None:
            if intermediate_result.fun <= self.goal * Y.size:
                raise StopIteration

        result = minimize(
            lambda vector: _compute_loss_and_gradient(unpack_layers(vector), X, Y, self.decay),
            np.concatenate([layer.ravel() for layer in initial_layers]),
            jac=True,
            method="L-BFGS-B",
            callback=stop_at_goal,
            options={"maxiter": self.max_epochs, "maxfun": 2 * self.max_epochs},
        )
        return unpack_layers(result.x)


def _compute_activations(layers: Layers, X: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    hidden_weights, hidden_biases, output_weights, output_biases = layers
    hidden = np.tanh(X @ hidden_weights + hidden_biases)
    return hidden, hidden @ output_weights + output_biases


def _compute_loss_and_gradient(
    layers: Layers, X: np.ndarray, Y: np.ndarray, decay: float
) -> tuple[float, np.ndarray]:
    hidden_weights, _, output_weights, _ = layers
    hidden, outputs = _compute_activations(layers, X)
    errors = outputs - Y
    hidden_errors = errors @ output_weights.T * (1 - hidden**2)
    loss = np.sum(errors**2) + decay * (np.sum(hidden_weights**2) + np.sum(output_weights**2))
    half_gradients = (
        X.T @ hidden_errors + decay * hidden_weights,
        hidden_errors.sum(axis=0),
        hidden.T @ errors + decay * output_weights,
        errors.sum(axis=0),
    )
    return loss, 2 * np.concatenate([gradient.ravel() for gradient in half_gradients])
