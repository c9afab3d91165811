"""The figure of the augmentation that is applied to spectra, before they are drawn."""

from typing import Literal

import numpy as np
import torch
from matplotlib.figure import Figure

from baselines.metrics import encode_as_columns
from sdp.gallery.gallery import Gallery
from sdp.gallery.patterns import draw_color_key, draw_pattern
from sdp.task import Task
from sdp.utils.plotting import PAGE_WIDTH, wrap_text
from training.densenet.spectral_augmentation import SpectralAugmentation

_CLASS_COUNT = 3
_DRAW_COUNT = 2
_CURVE_WIDTH_RATIO = 1.9


def plot_spectral_augmentation(
    gallery: Gallery, mixup: float | Literal["auto"], noise: float
) -> Figure:
    """Plot the central scans of the first classes and augmented copies, as values and as patterns.

    Args:
        gallery: The gallery of a method, on scans with labels or targets.
        mixup: As in ``SpectralAugmentation``. Each scan is mixed with that of another row.
        noise: As in ``SpectralAugmentation``.
    """
    labels = list(gallery.central_rows)[:_CLASS_COUNT]
    rows = [gallery.central_rows[label] for label in labels]
    value_count = gallery.filtered.shape[1]
    augmentation = SpectralAugmentation(mixup, noise)
    draws = draw_augmented_values(gallery, rows, augmentation)[..., :value_count]
    pattern, key = gallery.pattern, gallery.color_key
    bin_centers = (np.arange(value_count) + 0.5) / value_count
    positions = np.interp(bin_centers, np.linspace(0, 1, len(key.axis)), key.axis)
    if not pattern.banded:
        positions = np.arange(value_count)

    key_height = 0.8 if pattern.banded else 0.2
    figure = Figure((PAGE_WIDTH, 1.4 * len(rows) + 0.7 + key_height), layout="constrained")
    grid = figure.add_gridspec(
        len(rows) + 1,
        _DRAW_COUNT + 2,
        width_ratios=[_CURVE_WIDTH_RATIO] + [1] * (_DRAW_COUNT + 1),
        height_ratios=[1] * len(rows) + [0.1],
    )
    names = ["Original"] + [f"Draw {index + 1}" for index in range(_DRAW_COUNT)]
    for index, (label, row) in enumerate(zip(labels, rows, strict=True)):
        curves = [gallery.filtered[row], *draws[:, index]]
        ax = figure.add_subplot(grid[index, 0])
        ax.plot(positions, curves[0], "k", lw=0.8, zorder=3)
        ax.plot(positions, np.transpose(curves[1:]), lw=0.6)
        ax.set(ylim=(0, 1), xlim=positions[[0, -1]], ylabel="Value (0 to 1)")
        ax.set_title(wrap_text(label, 2.6, max_lines=1), size=8)
        ax.tick_params(labelsize=7)
        for column, values in enumerate(curves):
            pattern_ax = figure.add_subplot(grid[index, column + 1])
            draw_pattern(pattern_ax, pattern, values)
            pattern_ax.set_title("" if index else names[column], size=8)
    ax.set_xlabel(key.label)
    legend_ax = figure.add_subplot(grid[-1, 0])
    legend_ax.legend(ax.lines, names, loc="center", ncols=3, fontsize=8, columnspacing=1)
    legend_ax.set_axis_off()
    if pattern.banded:
        draw_color_key(figure.add_subplot(grid[-1, 1:]), pattern, key)
    alpha = augmentation.mixup_alpha
    operations = [f"mixup with alpha {alpha:g}"] if alpha else []
    if noise:
        operations.append(f"noise {noise:g}")
    title = f"Spectral augmentation ({', '.join(operations)})"
    figure.suptitle(title, x=0.01, ha="left", size=9, weight="bold")
    return figure


def draw_augmented_values(
    gallery: Gallery, rows: list[int], augmentation: SpectralAugmentation
) -> np.ndarray:
    """Fit ``augmentation``, and return seeded copies of ``rows``: (draws, rows, values)."""
    signals = gallery.signals
    y = signals.y
    if signals.task == Task.CLASSIFICATION:
        y = np.unique(y, return_inverse=True)[1]
    values = torch.tensor(gallery.prepared, dtype=torch.float32)
    targets = torch.tensor(encode_as_columns(y, signals.task), dtype=torch.float32)
    augmentation.fit(values, targets)
    generator = torch.Generator().manual_seed(0)
    draws = [augmentation(values[rows], targets[rows], generator)[0] for _ in range(_DRAW_COUNT)]
    return torch.stack(draws).numpy()
