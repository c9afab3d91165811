"""The figures of hyperparameter searches, feature selectors and class trees."""

import textwrap
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, NullLocator, PercentFormatter, StrMethodFormatter

from baselines.feature_selection.base import EliminationSelector
from baselines.feature_selection.top_ranked import TopRanked
from baselines.svm.rbf import BaseSVM
from baselines.svm.tree import TreeSVM
from sdp.feature_selection.relieff import ReliefF
from sdp.utils.plotting import PAGE_WIDTH, create_panels, fix_label_positions
from training.comparison.trials import Trial
from training.reports.figures import CaptionedFigure
from training.reports.hyperparameters import iterate_reported_steps

_MAX_BAR_COUNT = 30


def plot_steps(trials: list[Trial], channel_names: np.ndarray) -> Iterator[CaptionedFigure]:
    """Yield the steps' figures. Curves have a line for each fold; the rest show the first."""
    fold_steps = (iterate_reported_steps(trial.model.chain) for trial in trials)
    for steps in zip(*fold_steps, strict=True):
        first = steps[0]
        if isinstance(first, BaseSVM) and len(first.search_history_) > 1:
            caption = (
                "Hyperparameter search in each fold, and the loss surface of the first fold. "
                "A star marks its optimum."
            )
            yield CaptionedFigure("search", caption, _plot_search(steps))
        if isinstance(first, ReliefF | TopRanked):
            names = trials[0].model.chain.get_variable_names(channel_names, until=first)
            caption = "ReliefF weights in the first fold. Selected features are blue."
            yield CaptionedFigure("relieff", caption, _plot_weights(first, names))
        if isinstance(first, TopRanked):
            caption = "Inner cross-validation in each fold, on top-ranked and on random features."
            yield CaptionedFigure("feature-counts", caption, _plot_feature_counts(steps))
        if isinstance(first, EliminationSelector):
            caption = "Feature elimination in each fold. A dot marks the selected iteration."
            yield CaptionedFigure("elimination", caption, _plot_elimination(steps))
        if isinstance(first, TreeSVM):
            caption = "The class tree of the first fold. Each node is one SVM."
            yield CaptionedFigure("tree", caption, _plot_tree(first))


def _plot_search(models: Sequence[BaseSVM]) -> Figure:
    # The default comparison has this figure, and fixed margins halve its time.
    figure = Figure((PAGE_WIDTH, 2.8))
    left, right, color_bar = (
        figure.add_axes((x, 0.17, width, 0.73))
        for x, width in ((0.1, 0.32), (0.53, 0.33), (0.88, 0.018))
    )
    for model in models:
        best_losses = np.minimum.accumulate(model.search_history_[:, 2])
        left.plot(np.arange(1, len(best_losses) + 1), best_losses, lw=1, drawstyle="steps-post")
    left.set(title="Convergence", xlabel="Evaluations", ylabel="Best inner loss")

    history = models[0].search_history_
    log_c, log_gamma = np.log2(history[:, :2]).T
    losses = history[:, 2]
    # The highest losses share one color, which leaves the contrast to the region of the optimum.
    colors: dict[str, Any] = {
        "vmin": losses.min(),
        "vmax": np.quantile(losses, 0.8),
        "cmap": "viridis_r",
    }
    # Collinear points cannot be triangulated.
    if np.linalg.matrix_rank(np.c_[log_c - log_c[0], log_gamma - log_gamma[0]]) == 2:
        right.tripcolor(log_c, log_gamma, losses, shading="gouraud", rasterized=True, **colors)
    points = right.scatter(log_c, log_gamma, 9, losses, edgecolors="w", linewidths=0.3, **colors)
    best_index = np.lexsort((log_c, losses))[0]
    right.plot(log_c[best_index], log_gamma[best_index], "r*", ms=11)
    suffix = " (scaled to the data)" if models[0].relative_gamma else ""
    right.set(title="Loss surface", xlabel="log₂ C", ylabel=f"log₂ gamma{suffix}")
    figure.colorbar(points, cax=color_bar, label="Inner loss", ticks=MaxNLocator(3))
    left.ticklabel_format(axis="y", scilimits=(-2, 4))
    color_bar.ticklabel_format(axis="y", scilimits=(-3, 4))
    fix_label_positions(left, 0.52)
    fix_label_positions(right, 0.42)
    return figure


def _plot_weights(selector: ReliefF | TopRanked, names: np.ndarray) -> Figure:
    indices = np.argsort(-selector.scores_, kind="stable")[:_MAX_BAR_COUNT][::-1]
    figure, (ax,) = create_panels(1, size=(6, 0.6 + 0.16 * len(indices)))
    colors = np.where(selector.support_[indices], "C0", "0.7")
    ax.barh(range(len(indices)), selector.scores_[indices], color=colors, tick_label=names[indices])
    ax.set(xlabel="ReliefF weight", ylabel="Variable", ylim=(-0.7, len(indices) - 0.3))
    return figure


def _plot_feature_counts(selectors: Sequence[TopRanked]) -> Figure:
    figure, (left, right) = create_panels(2, size=(PAGE_WIDTH / 2, 2.4))
    for fold, selector in enumerate(selectors):
        left.plot(selector.counts_, selector.accuracies_, ".-", lw=1)
        label = None if fold else "Random features"
        left.plot(
            selector.control_count_, selector.control_accuracy_, f"C{fold % 10}x", label=label
        )
        right.plot(selector.counts_, 1e6 * selector.seconds_, ".-", lw=1)
    left.set(xlabel="Feature count", ylabel="Inner accuracy")
    left.legend()
    _set_percent_ticks(left)
    right.set(xlabel="Feature count", ylabel="Time to classify a scan (µs)", ylim=0)
    return figure


def _plot_elimination(selectors: Sequence[EliminationSelector]) -> Figure:
    figure, (left, middle, right) = create_panels(3, size=(PAGE_WIDTH / 3, 1.9))
    for selector in selectors:
        iterations = np.arange(1, len(selector.counts_) + 1)
        selected = np.flatnonzero(selector.counts_ == selector.support_.sum())[-1:].tolist()
        style = {"marker": "o", "lw": 1, "ms": 5, "markevery": selected}
        left.plot(iterations, selector.counts_, **style)
        middle.plot(iterations, selector.accuracies_, **style)
        right.plot(selector.counts_, selector.accuracies_, **style)
    left.set(xlabel="Iteration", ylabel="Variable count")
    middle.set(xlabel="Iteration", ylabel="Inner accuracy")
    right.set(xlabel="Variable count", ylabel="Inner accuracy", xscale="log")
    right.xaxis.set(major_formatter=StrMethodFormatter("{x:g}"), minor_locator=NullLocator())
    _set_percent_ticks(middle)
    _set_percent_ticks(right)
    return figure


def _plot_tree(model: TreeSVM) -> Figure:
    figure, (ax,) = create_panels(1, size=(6, 0.3 + 0.32 * len(model.classes_)))
    nodes = {tuple(np.flatnonzero(sides).tolist()): sides for sides in model.branches_}
    leaf_count = 0

    def draw_subtree(class_ids: tuple[int, ...], depth: int) -> float:
        """Draw the subtree of ``class_ids``, and return the y coordinate of its root."""
        nonlocal leaf_count
        if len(class_ids) == 1:
            leaf_count += 1
            label = textwrap.shorten(str(model.classes_[class_ids[0]]), 60)
            ax.text(depth + 0.05, leaf_count, label, va="center")
            return leaf_count
        sides = nodes[class_ids]
        top = draw_subtree(tuple(np.flatnonzero(sides == -1)), depth + 1)
        bottom = draw_subtree(tuple(np.flatnonzero(sides == 1)), depth + 1)
        ax.plot([depth + 1, depth, depth, depth + 1], [top, top, bottom, bottom], "C0", lw=1.2)
        return (top + bottom) / 2

    draw_subtree(tuple(range(len(model.classes_))), 0)
    ax.set(title="Class tree", ylim=(leaf_count + 0.5, 0.5))
    ax.set_axis_off()
    return figure


def _set_percent_ticks(ax: Axes) -> None:
    ax.yaxis.set_major_formatter(PercentFormatter(1, decimals=0))
