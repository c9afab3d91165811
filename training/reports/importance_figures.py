"""The figures of a linear model's coefficients and VIP."""

from collections.abc import Iterator

import numpy as np
from matplotlib.figure import Figure

from sdp.gallery.axis_labels import format_axis_label, get_axis_limits
from sdp.signals import SignalSet
from sdp.task import Task
from sdp.utils.plotting import PAGE_WIDTH, create_fixed_panel
from training.reports.figures import CaptionedFigure
from training.reports.importance import Importance, get_positions


def plot_importance(importance: Importance, signals: SignalSet) -> Iterator[CaptionedFigure]:
    """Yield the VIP of PLS, and the coefficients of every linear model but PLS-DA."""
    context = f"The model is that of fold {importance.fold}"
    context += f", on the best view, {importance.view}." if importance.view else "."
    if importance.channels is not None:
        context += " The grey line is the mean scan, rescaled."
    else:
        context += " Its variables are derived features, not channels."
    if importance.vip is not None:
        caption = "Variable importance in projection (VIP). Values above 1 exceed the average."
        figure = _plot_values(importance.vip, "VIP", 1, importance, signals)
        yield CaptionedFigure("vip", f"{caption} {context}", figure)
    if signals.task == Task.REGRESSION:
        caption = "Coefficients: the change in the prediction for one standard deviation."
        label = "Coefficient (target unit per SD)"
    elif importance.vip is None:
        caption = "Coefficients per standard deviation, as the root mean square over the classes."
        label = "RMS coefficient (score per SD)"
    else:
        return
    figure = _plot_values(importance.coefficients, label, 0, importance, signals)
    yield CaptionedFigure("coefficients", f"{caption} {context}", figure)


def _plot_values(
    values: np.ndarray, label: str, level: float, importance: Importance, signals: SignalSet
) -> Figure:
    figure, ax = create_fixed_panel(PAGE_WIDTH, 2.6, left=0.75)
    positions = get_positions(importance, signals.axis)
    # A line would bridge the channels that a selector dropped.
    if importance.channels is None or len(positions) == len(signals.axis):
        ax.plot(positions, values, lw=0.8)
    else:
        ax.vlines(positions, 0, values, lw=1)
    ax.axhline(level, color="0.3", lw=0.6, ls="--" if level else "-")
    if importance.channels is None:
        ax.set_xlabel("Feature index")
    else:
        mean = signals.values.mean(axis=0)
        heights = 0.03 + 0.94 * (mean - mean.min()) / (np.ptp(mean) or 1.0)
        ax.plot(signals.axis, heights, "0.75", lw=1, transform=ax.get_xaxis_transform(), zorder=1)
        ax.set(xlabel=format_axis_label(signals), xlim=get_axis_limits(signals))
    ax.set_ylabel(label)
    ax.ticklabel_format(axis="y", scilimits=(-2, 4))
    return figure
