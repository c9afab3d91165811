"""The report's figures of metrics, learning curves and residuals."""

from typing import Any, NamedTuple, Protocol, runtime_checkable

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, PercentFormatter

from sdp.utils.plotting import (
    PAGE_WIDTH,
    create_fixed_panel,
    create_panels,
    measure_text_width,
    wrap_text,
)
from training.comparison.metrics import rank_results
from training.comparison.trials import Trial

_CURVE_TITLES = {
    "train_loss": "Training loss",
    "val_loss": "Validation loss",
    "val_accuracy": "Validation accuracy",
}


class CaptionedFigure(NamedTuple):
    """A figure with its caption, and the ``name`` that its file gets."""

    name: str
    caption: str
    figure: Figure


@runtime_checkable
class TrainedNetwork(Protocol):
    """A predictor with learning curves. Checking for it does not import torch.

    Attributes:
        history_: Each metric's value after each epoch, by name.
        best_epoch_: The selected epoch, counted from 1.
    """

    history_: dict[str, list[float]]
    best_epoch_: int


def get_trained_networks(trials: list[Trial]) -> dict[int, TrainedNetwork]:
    """Return the predictors that have a training loss curve, by fold."""
    predictors = {trial.split.name: trial.model.chain.steps_[-1] for trial in trials}
    return {
        fold: predictor
        for fold, predictor in predictors.items()
        if isinstance(predictor, TrainedNetwork) and predictor.history_.get("train_loss")
    }


def plot_scores(results: pd.DataFrame, metric: str, metric_title: str) -> Figure:
    """Plot each method's test ``metric`` with its confidence interval, best on top."""
    ranked = rank_results(results, metric)[::-1]
    names = [wrap_text(name, 2.5, 9, max_lines=1) for name in ranked["method"]]
    left = 0.2 + max(measure_text_width(name, 9) for name in names)
    figure, ax = create_fixed_panel(left + 4, 0.7 + 0.3 * len(ranked), left, top=0.1)
    positions = np.arange(len(ranked))
    ax.hlines(positions, ranked[f"{metric}_low"], ranked[f"{metric}_high"], lw=1.5)
    ax.plot(ranked[metric], positions, "o")
    ax.set_yticks(positions, names)
    unit = "%" if metric == "accuracy" else "target unit"
    ax.set(xlabel=f"{metric_title} ({unit}), with 95% interval", ylim=(-0.6, len(ranked) - 0.4))
    ax.grid(axis="x", color="0.9")
    if metric == "accuracy":
        ax.xaxis.set_major_formatter(PercentFormatter(1, symbol=None))
    return figure


def plot_learning_curves(networks: dict[int, TrainedNetwork]) -> Figure:
    """Plot a curve for each fold, with a dot on the selected epoch."""
    initial_loss = max(network.history_["train_loss"][0] for network in networks.values())
    figure, axes = create_panels(len(_CURVE_TITLES), size=(PAGE_WIDTH / 3, 1.9))
    for ax, (name, title) in zip(axes, _CURVE_TITLES.items(), strict=True):
        for fold, network in networks.items():
            curve = network.history_.get(name)
            if curve:
                epochs = range(1, len(curve) + 1)
                marked = [network.best_epoch_ - 1] if network.best_epoch_ else []
                ax.plot(epochs, curve, "o-", lw=1, ms=5, markevery=marked, label=f"Fold {fold}")
        # One early spike would flatten the rest of a loss curve.
        y_max = 1.03 if name == "val_accuracy" else min(ax.get_ylim()[1], 2 * initial_loss)
        ax.set(ylabel=title, xlabel="Epoch", ylim=(0, y_max))
        ax.xaxis.set_major_locator(MaxNLocator(integer=True))
    axes[-1].yaxis.set_major_formatter(PercentFormatter(1))
    if len(networks) > 1:
        axes[0].legend(fontsize=8)
    return figure


def plot_residuals(predictions: pd.DataFrame, title: str = "") -> Figure:
    """Plot the columns ``prediction`` against ``y_true``, and their difference."""
    figure, (left, right) = create_panels(2, size=(2.6, 2.3))
    measured, predicted = predictions["y_true"], predictions["prediction"]
    style: dict[str, Any] = {"ms": 5, "mew": 0, "alpha": 0.7}
    left.axline((measured.mean(), measured.mean()), slope=1, color="0.6", lw=1)
    left.plot(measured, predicted, ".", **style)
    left.set(xlabel="Measured target", ylabel="Predicted target")
    left.set_title(wrap_text(title, 2, 9, max_lines=1), loc="left", weight="bold")
    right.axhline(0, color="0.6", lw=1)
    right.plot(measured, predicted - measured, ".", **style)
    right.set(xlabel="Measured target", ylabel="Predicted \N{MINUS SIGN} measured")
    return figure
