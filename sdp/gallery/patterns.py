"""Dot patterns as vector graphics, at the coordinates that the renderer computes."""

import math
from collections.abc import Sequence
from typing import NamedTuple, override

import matplotlib as mpl
import numpy as np
import torch
from matplotlib.axes import Axes
from matplotlib.backend_bases import RendererBase
from matplotlib.backends.backend_agg import RendererAgg
from matplotlib.collections import PathCollection
from matplotlib.colors import ListedColormap, to_rgba_array
from matplotlib.figure import Figure
from matplotlib.patches import Rectangle
from matplotlib.path import Path
from matplotlib.transforms import AffineDeltaTransform
from numpy.typing import ArrayLike

from sdp.gallery.axis_labels import ScanAxes, format_axis_label
from sdp.patterns.renderer import DotPattern
from sdp.utils.plotting import PAGE_WIDTH, create_canvas, measure_text_width, wrap_text

# The lightest part of viridis is omitted, because it is faint on white.
_MAX_COLORMAP_POSITION = 0.92
_REFERENCE_COLOR = "0.78"
# A frame spans the unit disc and this margin, as a fraction of its radius.
_FRAME_MARGIN = 0.05
_MAX_KEY_INTERVAL_COUNT = 12
_BOLD_WIDTH_RATIO = 1.2
# Lengths in inches.
_MAX_CELL_WIDTH = 1.7
_GAP = 0.06
_LINE_HEIGHT = 0.135
_TITLE_HEIGHT = 0.28
_KEY_HEIGHT = 0.95
_MIN_KEY_FIGURE_WIDTH = 4.8


class PatternPanel(NamedTuple):
    """One pattern of a grid.

    Attributes:
        dots: The result of ``locate_dots``.
        title: The text above the pattern.
        reference_dots: Dots that are drawn in grey beneath ``dots``.
    """

    dots: np.ndarray
    title: str = ""
    reference_dots: np.ndarray | None = None


class ColorKey(NamedTuple):
    """What a banded pattern's values stand for: evenly spaced samples of a labelled ``axis``."""

    label: str
    axis: np.ndarray


class _DotCollection(PathCollection):
    """Discs that are drawn at subpixel positions in a PNG, and as markers in a vector format."""

    @override
    def draw(self, renderer: RendererBase) -> None:
        # An edge colour enables markers, which are three times as fast but snap to whole pixels.
        self.set_edgecolor("none" if isinstance(renderer, RendererAgg) else "black")
        super().draw(renderer)


def make_color_key(pattern: DotPattern, scans: ScanAxes | None) -> ColorKey:
    """Return the key of a banded pattern.

    Args:
        pattern: The pattern.
        scans: The scans, if the values are bins of their channels. Otherwise None.
    """
    if scans is None:
        return ColorKey("Index of the projected value", np.arange(pattern.points + 1))
    return ColorKey(format_axis_label(scans), scans.axis)


def locate_dots(pattern: DotPattern, values: ArrayLike) -> np.ndarray:
    """Return the dots of one spectrum in [0, 1], as complex positions in the unit disc."""
    return pattern.compute_dots(torch.tensor(np.ascontiguousarray(values))[None])[0].numpy()


def get_dot_colors(pattern: DotPattern) -> np.ndarray:
    """Return one RGBA row for each dot of a banded pattern, or one black row for a classic one.

    The lightness rises along the axis, so the order survives colour blindness and a grey print.
    """
    if not pattern.banded:
        return to_rgba_array("black")
    colors = mpl.colormaps["viridis"](np.linspace(0, _MAX_COLORMAP_POSITION, pattern.points))
    return np.tile(colors, (2, 1))


def get_dot_diameter(pattern: DotPattern) -> float:
    """Return a dot's diameter in units of the disc's radius.

    For a banded pattern, it is the standard deviation of the Gaussian that the renderer draws.
    """
    if pattern.banded:
        return pattern.dot_size / pattern.image_size
    return 2 * pattern.dot_size / (pattern.image_size - pattern.dot_size)


def draw_pattern(ax: Axes, pattern: DotPattern, values: ArrayLike) -> None:
    """Fill ``ax`` with the pattern of one spectrum in [0, 1]."""
    dots = locate_dots(pattern, values)
    _add_dots(ax, dots, get_dot_diameter(pattern), get_dot_colors(pattern))
    limits = -1 - _FRAME_MARGIN, 1 + _FRAME_MARGIN
    ax.set(xlim=limits, ylim=limits, aspect="equal", xticks=[], yticks=[])
    ax.spines[:].set_visible(False)


def plot_pattern_grid(
    pattern: DotPattern,
    rows: Sequence[Sequence[PatternPanel]],
    row_labels: Sequence[str] = (),
    title: str = "",
    key: ColorKey | None = None,
) -> Figure:
    """Return a figure of patterns that is at most as wide as a journal's page.

    Args:
        pattern: The pattern, which sets the size and the colours of the dots.
        rows: The panels of each row. Rows may differ in length.
        row_labels: The label of each row, if any.
        title: The figure's title, if any.
        key: The colour key, which only a banded pattern shows.
    """
    key = key if pattern.banded else None
    column_count = max(map(len, rows))
    estimated_side = min(_MAX_CELL_WIDTH, PAGE_WIDTH / (column_count + 0.5))
    labels = [wrap_text(label, estimated_side) for label in row_labels]
    left = _GAP + _measure_height(labels)
    pitch = min(_MAX_CELL_WIDTH, (PAGE_WIDTH - left) / column_count)
    side = pitch - _GAP
    # A smaller font keeps more of the long titles on one line.
    title_width = max(measure_text_width(panel.title) for row in rows for panel in row)
    title_size = 8 if title_width <= side else 7
    titles = [[wrap_text(panel.title, side, title_size) for panel in row] for row in rows]
    row_heights = [_measure_height(row_titles) + pitch for row_titles in titles]
    bottoms = (_TITLE_HEIGHT if title else _GAP) + np.cumsum(row_heights) - _GAP
    content_width = max(column_count * pitch, _BOLD_WIDTH_RATIO * measure_text_width(title, 9))
    width = max(left + content_width, _MIN_KEY_FIGURE_WIDTH if key else 0)
    height = bottoms[-1] + (_KEY_HEIGHT if key else _GAP)

    figure, canvas = create_canvas(width, height)
    canvas.text(left, _GAP, title, va="top", weight="bold")
    for label, bottom in zip(labels, bottoms, strict=False):
        alignment = {"ha": "right", "va": "center", "multialignment": "center"}
        canvas.text(left - _GAP, bottom - side / 2, label, alignment, rotation=90, size=8)
    alignment = {"ha": "center", "va": "bottom"}
    for row, row_titles, bottom in zip(rows, titles, bottoms, strict=True):
        for column, (panel, text) in enumerate(zip(row, row_titles, strict=True)):
            center = complex(left + column * pitch + side / 2, bottom - side / 2)
            _draw_panel(canvas, pattern, panel, center, side)
            canvas.text(center.real, bottom - side - 0.02, text, alignment, size=title_size)
    if key:
        key_width = _MIN_KEY_FIGURE_WIDTH - 0.6
        bounds = (width - key_width) / 2 / width, 0.42 / height, key_width / width, 0.11 / height
        draw_color_key(figure.add_axes(bounds), pattern, key)
    return figure


def draw_color_key(ax: Axes, pattern: DotPattern, key: ColorKey) -> None:
    """Fill ``ax`` with the colours of a banded pattern, and the interval that each arm shows."""
    colormap = ListedColormap(get_dot_colors(pattern)[: pattern.points])
    edges = np.linspace(0, pattern.arms, pattern.points + 1)
    ax.pcolormesh(edges, [0, 1], [edges[1:]], cmap=colormap, edgecolors="face", lw=0.3)
    step = math.ceil(pattern.arms / _MAX_KEY_INTERVAL_COUNT)
    ticks = np.arange(0, pattern.arms + 1, step)
    values = np.interp(ticks, np.linspace(0, pattern.arms, len(key.axis)), key.axis)
    decimals = max(0, 2 - math.floor(math.log10(np.ptp(key.axis) or 1)))
    ax.vlines(ticks[1:-1], 0, 1, color="white", lw=1)
    ax.set_xticks(ticks, [f"{value:.{decimals}f}" for value in values], size=8)
    for arm in range(0, pattern.arms, step):
        angle = f"{360 * arm / pattern.arms:.0f}°"
        ax.text(arm + 0.5, 1.15, angle, ha="center", va="bottom", size=8)
    ax.set_title("Arm, anticlockwise from the right. Each runs outwards.", size=8, pad=15)
    ax.set_xlabel(key.label, size=8, labelpad=2)
    ax.set_yticks([])
    ax.spines[:].set_visible(False)


def _measure_height(texts: Sequence[str]) -> float:
    """Return the height in inches of the tallest of ``texts``, with its padding."""
    line_count = max((len(text.splitlines()) for text in texts), default=0)
    return line_count * _LINE_HEIGHT + _GAP if line_count else 0


def _draw_panel(
    canvas: Axes, pattern: DotPattern, panel: PatternPanel, center: complex, side: float
) -> None:
    corner = center.real - side / 2, center.imag - side / 2
    canvas.add_artist(Rectangle(corner, side, side, fill=False, edgecolor="0.8", lw=0.5))
    radius = side / 2 / (1 + _FRAME_MARGIN)
    layers = [(panel.dots, get_dot_colors(pattern))]
    if panel.reference_dots is not None:
        layers.insert(0, (panel.reference_dots, to_rgba_array(_REFERENCE_COLOR)))
    for dots, colors in layers:
        # Augmentation moves some dots out of the image.
        is_inside = np.maximum(abs(dots.real), abs(dots.imag)) <= 1 + 1e-6
        # The canvas's y axis points down.
        positions = center + radius * dots[is_inside].conj()
        visible_colors = colors[is_inside] if len(colors) > 1 else colors
        _add_dots(canvas, positions, radius * get_dot_diameter(pattern), visible_colors)


def _add_dots(ax: Axes, positions: np.ndarray, diameter: float, colors: np.ndarray) -> None:
    """Add discs whose complex ``positions`` and ``diameter`` are in data coordinates."""
    collection = _DotCollection(
        [Path.circle(radius=diameter / 2)],
        offsets=np.c_[positions.real, positions.imag],
        offset_transform=ax.transData,
        facecolors=colors,
        linewidths=0,
        clip_on=False,
        snap=False,
    )
    collection.set_transform(AffineDeltaTransform(ax.transData))  # type: ignore[arg-type]
    ax.add_collection(collection, autolim=False)
