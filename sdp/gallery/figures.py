"""The figure of spectra by class."""

import math

import numpy as np
from matplotlib.figure import Figure

from sdp.gallery.axis_labels import format_axis_label, format_quantity_label, get_axis_limits
from sdp.signals import SignalSet
from sdp.utils.plotting import CLASS_COLOR_COUNT, PAGE_WIDTH, create_panels, wrap_text

_MAX_LINE_COUNT = 30
_COLUMN_COUNT = 3
# Each repeat of the colours has the next style.
_LINE_STYLES = ("solid", "dashed", "dotted")
_PANEL_SIZE = PAGE_WIDTH / _COLUMN_COUNT, 1.6


def plot_spectra(
    signals: SignalSet, class_rows: dict[str, np.ndarray], channel_mask: np.ndarray | None = None
) -> Figure:
    """Return a figure with a panel of scans for each class, and a panel of the class means.

    Args:
        signals: The scans. A panel shows an evenly spaced sample of at most 30.
        class_rows: The row indices of each class to plot, by label.
        channel_mask: The selected channels, which are shaded unless all are selected.
    """
    figure, axes = create_panels(len(class_rows) + 1, _COLUMN_COUNT, _PANEL_SIZE, share_y=True)
    for index, (label, rows) in enumerate(class_rows.items()):
        values = signals.values[rows]
        color = f"C{index}"
        sampled_values = values[:: math.ceil(len(rows) / _MAX_LINE_COUNT)]
        axes[index].plot(signals.axis, sampled_values.T, color, lw=0.4, alpha=0.7)
        title = f"{label} (n\N{NO-BREAK SPACE}=\N{NO-BREAK SPACE}{len(rows)})"
        axes[index].set_title(wrap_text(title, 0.85 * _PANEL_SIZE[0]), size=8)
        line_style = _LINE_STYLES[index // CLASS_COLOR_COUNT % len(_LINE_STYLES)]
        axes[-1].plot(signals.axis, values.mean(axis=0), color, lw=0.7, ls=line_style)
    axes[-1].set_title("Means", size=8)
    title = "Waveforms" if signals.is_waveform else "Spectra"
    if channel_mask is not None and not channel_mask.all():
        title += f"; grey marks the {channel_mask.sum()} channels kept of {len(channel_mask)}"
        spans = _compute_spans(signals.axis, channel_mask)
        for ax in axes:
            ax.broken_barh(spans, (0, 1), transform=ax.get_xaxis_transform(), fc="0.88", zorder=0)
    limits = get_axis_limits(signals)
    for ax in axes:
        ax.set_xlim(limits)
        ax.tick_params(labelsize=7)
    figure.suptitle(title, x=0.01, ha="left", size=9, weight="bold")
    figure.supxlabel(format_axis_label(signals), size=9)
    figure.supylabel(format_quantity_label(signals), size=9)
    return figure


def _compute_spans(axis: np.ndarray, channel_mask: np.ndarray) -> list[tuple[float, float]]:
    """Return the start and the width on ``axis`` of each run of selected channels."""
    edges = np.r_[axis[0], (axis[1:] + axis[:-1]) / 2, axis[-1]]
    bounds = edges[np.flatnonzero(np.diff(np.r_[0, channel_mask, 0]))].reshape(-1, 2)
    return [(start, end - start) for start, end in bounds]
