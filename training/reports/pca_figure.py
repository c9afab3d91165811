"""The PCA score plot of ``sdp inspect``."""

import math

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from sklearn.decomposition import PCA

from sdp.quality import find_outliers
from sdp.screening import find_invalid_scans
from sdp.signals import SignalSet
from sdp.utils.plotting import CLASS_COLOR_COUNT, create_panels, measure_text_width, wrap_text

_MAX_COMPONENT_COUNT = 3
_MARKERS = "os^Dv"
_MAX_CLASS_COUNT = CLASS_COLOR_COUNT * len(_MARKERS)
_LEGEND_ROW_COUNT = 20
_MAX_NAMED_OUTLIERS = 20
_MAX_VECTOR_POINTS = 5000
# In inches.
_PANEL_SIZE = (4.4, 3.9)
_MAX_NAME_WIDTH = 2.2


def plot_pca_scores(signals: SignalSet) -> Figure | None:
    """Plot the valid scans' scores by class or target, with the outliers named.

    Spectra are only mean-centred. Waveforms are replaced with their magnitude spectra.

    Returns:
        The figure, or None if the scans vary in fewer than two dimensions.
    """
    is_outlier = np.zeros(len(signals), bool) if signals.is_waveform else find_outliers(signals)
    values = np.abs(np.fft.rfft(signals.values)) if signals.is_waveform else signals.values
    is_valid = find_invalid_scans(signals) == ""
    signals, values, is_outlier = signals[is_valid], values[is_valid], is_outlier[is_valid]
    component_count = min(_MAX_COMPONENT_COUNT, len(values) - 1, values.shape[1])
    if component_count < 2 or not np.ptp(values, axis=0).any():
        return None
    pca = PCA(component_count, svd_solver="randomized", random_state=0)
    scores = pca.fit_transform(values)
    titles = [f"PC{i + 1} ({ratio:.1%})" for i, ratio in enumerate(pca.explained_variance_ratio_)]
    figure, axes = create_panels(component_count - 1, size=_PANEL_SIZE)
    for component, ax in enumerate(axes, start=1):
        points = scores[:, [0, component]]
        _draw_points(ax, points, signals)
        _mark_outliers(ax, points[is_outlier])
        ax.set(xlabel=titles[0], ylabel=titles[component])
        ax.margins(0.08)
    _add_key(figure, axes, signals)
    _name_outliers(figure, signals.samples[is_outlier].tolist())
    figure.suptitle(f"PCA scores of {len(signals)} scans")
    return figure


def _draw_points(ax: Axes, points: np.ndarray, signals: SignalSet) -> None:
    x, y = points.T
    is_rasterized = len(points) > _MAX_VECTOR_POINTS
    if signals.targets is not None:
        ax.scatter(x, y, s=16, c=signals.targets, lw=0, rasterized=is_rasterized)
        return
    class_rows = signals.class_rows
    if len(class_rows) > _MAX_CLASS_COUNT:
        class_rows = {"all": np.arange(len(points))}
    for index, rows in enumerate(class_rows.values()):
        # The offset gives each class its own pair of a colour and a marker.
        marker = _MARKERS[(index + index // CLASS_COLOR_COUNT) % len(_MARKERS)]
        ax.scatter(
            x[rows],
            y[rows],
            16,
            f"C{index}",
            marker=marker,
            lw=0,
            alpha=0.85,
            rasterized=is_rasterized,
        )


def _mark_outliers(ax: Axes, points: np.ndarray) -> None:
    ax.plot(*points.T, "o", ms=9, mfc="none", mec="black", mew=0.8)
    for number, point in enumerate(points[:_MAX_NAMED_OUTLIERS], start=1):
        ax.annotate(str(number), tuple(point), (5, 4), textcoords="offset points", weight="bold")


def _add_key(figure: Figure, axes: list[Axes], signals: SignalSet) -> None:
    collections = list(axes[0].collections)
    if signals.targets is not None:
        figure.colorbar(collections[0], ax=axes, label="Target")
    elif signals.labels is not None and len(collections) == len(signals.class_rows):
        names = [wrap_text(name, _MAX_NAME_WIDTH, max_lines=1) for name in signals.class_rows]
        column_count = math.ceil(len(names) / _LEGEND_ROW_COUNT)
        figure.legend(
            collections, names, loc="outside right center", ncols=column_count, fontsize=8
        )
        column_width = max(map(measure_text_width, names)) + 0.5
        figure.set_figwidth(figure.get_figwidth() + column_count * column_width)


def _name_outliers(figure: Figure, names: list[str]) -> None:
    """List the outliers by number below the panels, where long names cannot overlap."""
    entries = [f"{i}:\N{NO-BREAK SPACE}{name}" for i, name in enumerate(names, start=1)]
    text = ", ".join(entries[:_MAX_NAMED_OUTLIERS]) or "none"
    if len(entries) > _MAX_NAMED_OUTLIERS:
        text += f", and {len(entries) - _MAX_NAMED_OUTLIERS} more"
    text = wrap_text(
        f"Outliers: {text}", 0.9 * figure.get_figwidth(), max_lines=_MAX_NAMED_OUTLIERS
    )
    figure.supxlabel(text, size=8)
    figure.set_figheight(figure.get_figheight() + 0.14 * len(text.splitlines()))
