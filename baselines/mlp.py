"""An ensemble of multilayer perceptrons on whitened spectra, for large data sets."""

import math
from collections.abc import Sequence
from functools import cache
from itertools import repeat
from typing import ClassVar, NamedTuple, override

import numpy as np
from sklearn.utils.extmath import randomized_svd

from baselines.base import Baseline, Classifier, Regressor
from baselines.linear_model.ridge import compute_noise_power, split_signal_and_noise
from baselines.metrics import compute_loss, encode_as_columns
from baselines.parallel import open_thread_pool
from baselines.perceptron import BATCH_SIZE, Layers, compute_outputs, train_layers
from sdp.constraints import NON_NEGATIVE_NUMBER, POSITIVE_INTEGER, SEED, SEQUENCE, Constraints
from sdp.preprocessing.scale_factors import compute_deviations
from sdp.task import Task

_FOLD_COUNT = 5
_MAX_COMPONENT_COUNT = 256
# The cost of a full eigendecomposition grows with the cube of the number of channels.
_MAX_EXACT_CHANNEL_COUNT = 1600
# Whitening equalises the components above this fraction of the total variance.
_WHITENING_FRACTIONS = (1e-2, 1e-4, 1e-6)
# Each of those is tried on this many folds. Shorter trials would favor the strongest whitening.
_TRIAL_FOLD_COUNT = 2
_MAX_STEP_COUNT = 4000


class _Components(NamedTuple):
    """The leading principal axes of the within-class covariance, and their relative variances."""

    axes: np.ndarray
    variances: np.ndarray


class BaseMLP(Baseline):
    """Averages one network for each of five inner folds, which also gives out-of-fold scores.

    The inputs are whitened by the within-class covariance, or in regression by the total
    covariance, as far as validates best.

    Args:
        hidden: The number of units in each hidden layer.
        noise: The deviation of the noise that is added to the whitened inputs in training.
        decay: AdamW's weight decay.
        passes: Passes over the training rows, up to a total of 4,000 batches.
        random_state: Seed of the inner folds, the initial weights, the batches and the noise.

    Attributes:
        mean_: The mean of each channel.
        scale_: The standard deviation of each channel.
        target_mean_: The mean of the targets, or 0 in classification.
        target_scale_: Their standard deviation, or 1 in classification.
        whitening_fraction_: The selected floor of the variances, as a fraction of their total.
        networks_: The layers of each network. The first layer includes the whitening.
    """

    _parameter_constraints: ClassVar[Constraints] = {
        "hidden": [SEQUENCE],
        "noise": [NON_NEGATIVE_NUMBER],
        "decay": [NON_NEGATIVE_NUMBER],
        "passes": [POSITIVE_INTEGER],
        "random_state": SEED,
    }
    mean_: np.ndarray
    scale_: np.ndarray
    target_mean_: float
    target_scale_: float
    whitening_fraction_: float
    networks_: list[Layers]

    def __init__(
        self,
        hidden: Sequence[int] = (256, 256),
        noise: float = 0.4,
        decay: float = 0.05,
        passes: int = 40,
        random_state: int | None = 0,
    ) -> None:
        self.hidden = hidden
        self.noise = noise
        self.decay = decay
        self.passes = passes
        self.random_state = random_state

    @override
    def get_fitted_summary(self) -> dict[str, str]:
        return {"Whitening fraction": f"{self.whitening_fraction_:.0e}"}

    @override
    def _fit(self, X: np.ndarray, y: np.ndarray, groups: np.ndarray) -> None:
        self.mean_ = X.mean(axis=0)
        self.scale_ = compute_deviations(X)
        X = (X - self.mean_) / self.scale_
        is_regression = self.task == Task.REGRESSION
        self.target_mean_ = float(y.mean()) if is_regression else 0.0
        self.target_scale_ = float(compute_deviations(y)) if is_regression else 1.0
        Y = (encode_as_columns(y, self.task) - self.target_mean_) / self.target_scale_
        no_rows = np.arange(0)
        folds = self._make_folds(y, groups, _FOLD_COUNT) or [(np.arange(len(y)), no_rows)]
        seeds = np.random.SeedSequence(self.random_state).spawn(len(folds))
        components = [_find_components(X[train], y[train], self.task) for train, _ in folds]

        @cache
        def train_network(index: int, whitening_fraction: float) -> Layers:
            train, _ = folds[index]
            axes, variances = components[index]
            projection = axes / np.sqrt(variances + whitening_fraction)
            inputs = X[train] @ projection
            scale = inputs.std() or 1.0
            step_count = min(self.passes * len(train) / BATCH_SIZE, _MAX_STEP_COUNT)
            first, *others = train_layers(
                inputs / scale,
                Y[train],
                self.task,
                list(self.hidden),
                math.ceil(step_count),
                self.noise,
                self.decay,
                np.random.default_rng(seeds[index]),
            )
            return [np.vstack([projection @ first[:-1] / scale, first[-1]], dtype="f4"), *others]

        def cross_validate(whitening_fraction: float, fold_count: int) -> np.ndarray:
            scores = np.full_like(Y, np.nan)
            for index, (_, validation) in enumerate(folds[:fold_count]):
                network = train_network(index, whitening_fraction)
                scores[validation] = self._run_network(network, X[validation])
            return scores

        with open_thread_pool() as pool:
            trials = pool.map(cross_validate, _WHITENING_FRACTIONS, repeat(_TRIAL_FOLD_COUNT))
            losses = [compute_loss(scores, y, self.task) for scores in trials]
            fraction = self.whitening_fraction_ = _WHITENING_FRACTIONS[np.argmin(losses)]
            self.networks_ = list(pool.map(train_network, range(len(folds)), repeat(fraction)))
        self._set_cv_results(cross_validate(fraction, len(folds)), y)

    @override
    def _compute_scores(self, X: np.ndarray) -> np.ndarray:
        X = (X - self.mean_) / self.scale_
        return np.mean([self._run_network(network, X) for network in self.networks_], axis=0)

    def _run_network(self, network: Layers, X: np.ndarray) -> np.ndarray:
        return compute_outputs(network, X) * self.target_scale_ + self.target_mean_


class MLPClassifier(Classifier, BaseMLP):
    """An ensemble of multilayer perceptrons on spectra that are whitened within classes."""


class MLPRegressor(Regressor, BaseMLP):
    """An ensemble of multilayer perceptrons on whitened spectra, to predict a target."""


def _find_components(X: np.ndarray, y: np.ndarray, task: Task) -> _Components:
    signal, noise = split_signal_and_noise(X - X.mean(axis=0), y, task)
    if X.shape[1] <= _MAX_EXACT_CHANNEL_COUNT:
        variances, axes = np.linalg.eigh(noise.T @ noise)
    else:
        _, deviations, rows = randomized_svd(noise, _MAX_COMPONENT_COUNT, random_state=0)
        variances, axes = deviations**2, rows.T
    variances = variances.clip(min=0) / compute_noise_power(signal, noise)
    return _Components(axes[:, -_MAX_COMPONENT_COUNT:], variances[-_MAX_COMPONENT_COUNT:])
