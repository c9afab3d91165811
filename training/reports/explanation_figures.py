"""Figures of Grad-CAM, of the attribution to the axis, and of the network's embedding."""

import math
import textwrap

import matplotlib as mpl
import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from sdp.gallery.axis_labels import format_axis_label, get_axis_limits
from sdp.task import Task
from sdp.utils.plotting import create_panels
from training.data.input_spec import InputSpec
from training.densenet.explanations import GroupExplanation

MAX_PLOTTED_VIEW_COUNT = 3
_MAX_OVERLAY_OPACITY = 0.7
_MAX_LEGEND_ROW_COUNT = 15
_MAX_LEGEND_CLASS_COUNT = 60
_COLOR_COUNT = 10
_MARKERS = "os^vDP"
_PROJECTIONS = {"pca": "Principal component", "tsne": "t-SNE dimension"}


def plot_grad_cam(groups: list[GroupExplanation]) -> Figure:
    """Plot each group's mean pattern of the best views, each beside a copy with its heatmap."""
    view_count = min(len(groups[0].patterns), MAX_PLOTTED_VIEW_COUNT)
    pairs_per_row = 3 if view_count == 1 else view_count
    figure, axes = create_panels(2 * view_count * len(groups), 2 * pairs_per_row, size=(1.7, 1.75))
    colormap = mpl.colormaps["YlOrRd"]
    for index, (left, right) in enumerate(zip(axes[::2], axes[1::2], strict=True)):
        group_index, view_index = divmod(index, view_count)
        group = groups[group_index]
        pattern, heatmap = group.patterns[view_index], group.heatmaps[view_index]
        title = group.name if view_count == 1 else f"{group.name}, view {view_index + 1}"
        left.imshow(pattern.clip(0, 1), cmap="gray", vmin=0, vmax=1)
        left.set_title(textwrap.fill(title, 22))
        right.imshow(pattern.mean(axis=2), cmap="gray", vmin=0, vmax=1)
        right.imshow(colormap(heatmap), alpha=_MAX_OVERLAY_OPACITY * np.sqrt(heatmap))
        right.set_title("Grad-CAM")
    for ax in axes:
        ax.set(xticks=[], yticks=[])
        ax.spines[:].set(visible=True, color="0.85")
    scale = mpl.cm.ScalarMappable(cmap=colormap)
    figure.colorbar(scale, ax=axes, label="Relative evidence", aspect=30, pad=0.02)
    return figure


def plot_attribution(
    table: pd.DataFrame, baseline: np.ndarray, spec: InputSpec, task: Task
) -> Figure:
    """Plot each prediction's rows of ``tabulate_attribution`` over the shape of ``baseline``."""
    groups = table.groupby("prediction", sort=False)
    figure, axes = create_panels(len(groups), size=(4, 2.3), share_y=True)
    scaled_baseline = 0.05 + 0.9 * (baseline - baseline.min()) / (np.ptp(baseline) or 1.0)
    for ax, (name, rows) in zip(axes, groups, strict=True):
        centers, means, deviations = rows["center"], rows["attribution"], rows["attribution_std"]
        ax.plot(spec.axis, scaled_baseline, "0.8", lw=0.8, transform=ax.get_xaxis_transform())
        ax.axhline(0, color="0.5", lw=0.6)
        ax.fill_between(centers, means - deviations, means + deviations, fc="C0", alpha=0.25)
        ax.plot(centers, means, "C0.-", lw=1.2, ms=3)
        ax.set(
            title=textwrap.fill(f"Predicted {name} (n = {rows['scan_count'].iloc[0]})", 45),
            xlabel=format_axis_label(spec),
            xlim=get_axis_limits(spec),
        )
    effect = "Absolute change in prediction" if task == Task.REGRESSION else "Decrease in log odds"
    figure.supylabel(effect, fontsize=9)
    return figure


def plot_embedding(table: pd.DataFrame, task: Task) -> Figure:
    """Plot ``Explanations.embedding``, coloured by its labels or targets, or else by prediction."""
    column = next(name for name in ("label", "target", "prediction") if name in table)
    projections = [name for name in _PROJECTIONS if f"{name}_1" in table]
    figure, axes = create_panels(len(projections), size=(5, 3.8))
    for ax, name in zip(axes, projections, strict=True):
        x, y = table[f"{name}_1"], table[f"{name}_2"]
        if task == Task.REGRESSION:
            ax.scatter(x, y, s=16, c=table[column])
        else:
            _scatter_classes(ax, x, y, table[column])
        ax.set(xlabel=f"{_PROJECTIONS[name]} 1", ylabel=f"{_PROJECTIONS[name]} 2")
    points = axes[0].collections
    if task == Task.REGRESSION:
        figure.colorbar(points[0], ax=axes, label=column)
    elif len(points) <= _MAX_LEGEND_CLASS_COUNT:
        figure.legend(
            points,
            [textwrap.shorten(name, 30, placeholder="...") for name in np.unique(table[column])],
            title=column,
            loc="outside right upper",
            ncols=math.ceil(len(points) / _MAX_LEGEND_ROW_COUNT),
            fontsize=8,
        )
    return figure


def _scatter_classes(ax: Axes, x: pd.Series, y: pd.Series, labels: pd.Series) -> None:
    for index, name in enumerate(np.unique(labels)):
        is_member = labels == name
        marker = _MARKERS[index // _COLOR_COUNT % len(_MARKERS)]
        ax.scatter(x[is_member], y[is_member], s=16, c=f"C{index}", marker=marker, alpha=0.8, lw=0)
