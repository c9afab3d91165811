"""Which variables a linear model uses: standardised coefficients, and the VIP of PLS."""

import warnings
from typing import NamedTuple

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, OneToOneFeatureMixin, is_outlier_detector
from sklearn.feature_selection import SelectorMixin

from baselines.ensemble import ViewBlend, get_predictor
from baselines.linear_model.base import LinearPathModel
from baselines.linear_model.pls import BasePLS
from baselines.metrics import encode_as_columns
from baselines.svm.linear import LinearSVM
from sdp.pipeline import Chain
from sdp.task import Task
from training.comparison.trials import Trial

_COLUMNS = ["method", "fold", "view", "variable", "coefficient", "vip"]


class Importance(NamedTuple):
    """The importance of each input variable of one fitted linear model.

    Attributes:
        fold: The fold whose model this is.
        view: For a blend of views, the best one, whose model this is. Otherwise empty.
        channels: Each variable's channel index, or None if the variables are derived features.
        coefficients: Each coefficient times its variable's standard deviation. In classification,
            the root mean square of those over the model's outputs.
        vip: The variable importance in projection, if the model is PLS.
    """

    fold: int
    view: str
    channels: np.ndarray | None
    coefficients: np.ndarray
    vip: np.ndarray | None


def compute_importance(trial: Trial) -> Importance | None:
    """Return the importances of a trial's predictor, or None if that is not a linear model."""
    chains, view = [trial.model.chain], ""
    predictor = get_predictor(chains[0])
    if isinstance(predictor, ViewBlend):
        view, member = next(iter(predictor.members_.items()))
        chains.append(member)
        predictor = get_predictor(member)
    if not isinstance(predictor, LinearPathModel | LinearSVM):
        return None

    signals = trial.signals.take(~trial.split.test).take(chains[0].training_mask_)
    X = signals.values
    for chain in chains:
        X = chain.prepare(X, **chain.select_metadata(signals.metadata))
    coefficients = predictor.weights_ * X.std(axis=0)[:, None]
    y = signals.y
    if signals.task == Task.REGRESSION:
        coefficients = coefficients[:, 0]
    else:
        y = np.unique(y, return_inverse=True)[1]
        if isinstance(predictor, LinearPathModel):
            # A term that all class scores share does not affect the prediction.
            coefficients -= coefficients.mean(axis=1, keepdims=True)
        coefficients = np.sqrt(np.mean(coefficients**2, axis=1))
    vip = None
    if isinstance(predictor, BasePLS):
        component_count = int(predictor.best_params_["components"])
        vip = compute_vip(X, encode_as_columns(y, signals.task), component_count)
    channels = _trace_channels(chains, len(signals.axis))
    return Importance(trial.split.name, view, channels, coefficients, vip)


def compute_vip(X: np.ndarray, Y: np.ndarray, component_count: int) -> np.ndarray:
    """Return each variable's importance in projection, in PLS on centred ``X`` and ``Y``.

    It is the root mean square of the variable's weights, with each component weighted by the sum
    of squares of ``Y`` that it explains, and is scaled so that its mean square is 1.
    """
    from ikpls.numpy import PLS

    X, Y = X - X.mean(axis=0), Y - Y.mean(axis=0)
    model = PLS(algorithm=1, center_X=False, center_Y=False, scale_X=False, scale_Y=False)
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", ".* is close to zero")
        # ikpls stops at an absolute tolerance, so both matrices get unit variance.
        model.fit(X / (X.std() or 1.0), Y / (Y.std() or 1.0), component_count)
    explained = (model.T**2).sum(axis=0) * (model.Q**2).sum(axis=0)
    return np.sqrt(X.shape[1] * model.W**2 @ explained / (explained.sum() or 1.0))


def tabulate_importances(importances: dict[str, Importance], axis: np.ndarray) -> pd.DataFrame:
    """Return a row for each method and variable, which is named by its axis value or its index."""
    tables = [
        pd.DataFrame(
            {
                "method": method,
                "fold": item.fold,
                "view": item.view,
                "variable": get_positions(item, axis),
                "coefficient": item.coefficients.astype(np.float32),
                "vip": np.nan if item.vip is None else item.vip.astype(np.float32),
            }
        )
        for method, item in importances.items()
    ]
    return pd.concat(tables) if tables else pd.DataFrame(columns=_COLUMNS)


def get_positions(importance: Importance, axis: np.ndarray) -> np.ndarray:
    """Return each variable's value on ``axis`` or, for derived features, its index."""
    if importance.channels is None:
        return np.arange(len(importance.coefficients))
    return axis[importance.channels]


def _trace_channels(chains: list[Chain], channel_count: int) -> np.ndarray | None:
    """Return the channel of each variable that reaches the predictor, unless a step mixes them."""
    channels = np.arange(channel_count)
    steps: list[BaseEstimator] = [step for chain in chains for step in chain.steps_[:-1]]
    for step in steps:
        if isinstance(step, SelectorMixin):
            channels = channels[step.get_support()]
        elif not isinstance(step, OneToOneFeatureMixin) and not is_outlier_detector(step):
            return None
    return channels
