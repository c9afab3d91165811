"""A multilayer perceptron in NumPy, so that prediction does not need torch."""

from itertools import pairwise

import numpy as np
from scipy.special import softmax

from sdp.task import Task

# For each layer, a float32 matrix whose last row holds the biases.
type Layers = list[np.ndarray]

BATCH_SIZE = 128
_LEARNING_RATE = 3e-3
_WARM_UP_FRACTION = 0.05
_BETAS = 0.9, 0.99


def compute_outputs(layers: Layers, X: np.ndarray) -> np.ndarray:
    """Return the logits, or one column of standardised targets, in the precision of ``X``."""
    return _run_forward_pass(layers, X)[0][-1]


def train_layers(
    X: np.ndarray,
    Y: np.ndarray,
    task: Task,
    hidden_sizes: list[int],
    step_count: int,
    noise: float,
    decay: float,
    rng: np.random.Generator,
) -> Layers:
    """Train by AdamW, with a warm-up and a cosine decay of the learning rate.

    Args:
        X: Inputs with a mean variance of 1.
        Y: One-hot classes, or one column of standardised targets.
        task: Selects the cross-entropy or the squared error.
        hidden_sizes: The number of units in each hidden layer.
        step_count: The number of batches.
        noise: The deviation of the Gaussian noise that is added to each batch.
        decay: The weight decay.
        rng: The source of the initial weights, the batches and the noise.
    """
    X, Y = X.astype(np.float32), Y.astype(np.float32)
    sizes = [X.shape[1], *hidden_sizes, Y.shape[1]]
    layers = [
        rng.normal(0, (3 * inputs) ** -0.5, (inputs + 1, outputs)).astype(np.float32)
        for inputs, outputs in pairwise(sizes)
    ]
    means = [np.zeros_like(layer) for layer in layers]
    powers = [np.zeros_like(layer) for layer in layers]
    # Sampling from a fixed pool is several times faster than drawing new noise.
    noise_pool = noise * rng.standard_normal((32 * BATCH_SIZE, X.shape[1]), np.float32)
    for step in range(1, step_count + 1):
        rows = rng.integers(len(X), size=BATCH_SIZE)
        batch = X[rows] + noise_pool[rng.integers(len(noise_pool), size=BATCH_SIZE)]
        gradients = compute_gradients(layers, batch, Y[rows], task)
        progress = step / step_count
        rate = _LEARNING_RATE * min(progress / _WARM_UP_FRACTION, np.cos(np.pi * progress / 2) ** 2)
        for state in zip(layers, gradients, means, powers, strict=True):
            _apply_adamw_update(*state, float(rate), decay, step)
    return layers


def compute_gradients(layers: Layers, X: np.ndarray, Y: np.ndarray, task: Task) -> Layers:
    """Return the gradient of the summed cross-entropy, or of half the summed squared error."""
    activations, slopes = _run_forward_pass(layers, X)
    outputs = activations.pop()
    if task == Task.CLASSIFICATION:
        # The floor prevents subnormal probabilities, which are slow.
        outputs = softmax(np.maximum(outputs, outputs.max(axis=1, keepdims=True) - 25), axis=1)
    errors = outputs - Y
    gradients = []
    for index in reversed(range(len(layers))):
        gradients.append(np.vstack([activations[index].T @ errors, errors.sum(axis=0)]))
        if index:
            errors = (errors @ layers[index][:-1].T) * slopes[index - 1]
    return gradients[::-1]


def _run_forward_pass(layers: Layers, X: np.ndarray) -> tuple[list[np.ndarray], list[np.ndarray]]:
    """Return the input and each layer's output, and the derivative of each SiLU activation."""
    activations, slopes = [X], []
    for layer in layers[:-1]:
        sums = activations[-1] @ layer[:-1] + layer[-1]
        gates = 0.5 + 0.5 * np.tanh(0.5 * sums)
        activations.append(sums * gates)
        slopes.append(gates + activations[-1] * (1 - gates))
    activations.append(activations[-1] @ layers[-1][:-1] + layers[-1][-1])
    return activations, slopes


def _apply_adamw_update(
    layer: np.ndarray,
    gradient: np.ndarray,
    mean: np.ndarray,
    power: np.ndarray,
    rate: float,
    decay: float,
    step: int,
) -> None:
    """Update ``layer`` and the moments ``mean`` and ``power`` in place."""
    mean_beta, power_beta = _BETAS
    mean += (1 - mean_beta) * (gradient - mean)
    power += (1 - power_beta) * (gradient * gradient - power)
    correction = (1 - power_beta**step) ** 0.5 / (1 - mean_beta**step)
    layer *= 1 - rate * decay
    layer -= rate * correction * mean / (np.sqrt(power) + 1e-6)
