"""The paper's figures, drawn for any signal set."""

import math
from collections.abc import Iterator
from dataclasses import replace
from itertools import batched, product
from pathlib import Path
from typing import Protocol, runtime_checkable

import numpy as np
import pandas as pd
import torch
from matplotlib.figure import Figure
from PIL import Image
from sklearn.base import BaseEstimator
from sklearn.feature_selection import SelectorMixin

from sdp.gallery.figures import plot_spectra
from sdp.gallery.patterns import (
    PatternPanel,
    locate_dots,
    make_color_key,
    plot_pattern_grid,
)
from sdp.grouping import find_central_indices, get_first_indices
from sdp.model_selection import make_subsample_mask
from sdp.patterns.augmentation import Augmentation, sample_augmentation_parameters
from sdp.patterns.renderer import DotPattern
from sdp.pipeline import Chain
from sdp.signals import SignalSet
from sdp.utils.files import sanitize_file_name
from sdp.utils.plotting import (
    DEFAULT_DPI,
    FigureFormat,
    render_figure,
    use_plot_style,
    write_figure,
)
from sdp.utils.progress import track_progress

_LAGS = (1, 5, 10, 15)
_GAINS = (10, 15, 20)
_COLUMN_COUNT = 5
_MAX_CLASS_COLUMN_COUNT = 6
_AUGMENTED_CLASS_COUNT = 3
_TARGET_RANGE_COUNT = 5
# Fitting on more scans is much slower, and barely changes the banded patterns.
_MAX_BANDED_FIT_COUNT = 1000


@runtime_checkable
class BandProjection(Protocol):
    """A fitted step whose output a banded pattern draws."""

    def bins_channels(self) -> bool:
        """Return whether the best view's values stand for equal intervals of the channels."""


class Gallery:
    """Figures of the dot patterns of a set of scans.

    The steps are fitted on these same scans, so the figures describe the data and are no evidence
    of accuracy.

    Args:
        signals: The scans. Without labels no channel is filtered out.
        steps: The preprocessing, whose last step returns values from 0 to 1.
        pattern: The rendering parameters.
        augmentation: The image augmentation to show, if any.

    Attributes:
        class_rows: The row indices of each class or, in regression, of each range of targets.
        central_rows: For each of those, the row that is nearest to the centroid.
        prefix: The prefix of the figures' file names.
        prepared: The output of the steps, one row a scan.
        filtered: The values that are drawn, which for a banded pattern are those of the best view.
        unfiltered: The same without channel selection.
        channel_mask: The channels that the steps selected.
        color_key: What the colours of a banded pattern stand for.

    Raises:
        InputError: If the steps leave too few channels for ``pattern``.
    """

    def __init__(
        self,
        signals: SignalSet,
        steps: list[BaseEstimator],
        pattern: DotPattern,
        augmentation: Augmentation | None = None,
    ) -> None:
        self.signals = signals
        self.pattern = pattern
        self.augmentation = augmentation
        self.prefix = "banded-" if pattern.banded else ""
        self.color_key = make_color_key(pattern, None)
        Chain(steps).configure_for_signals(signals)
        if pattern.banded:
            self._fit_banded_steps(steps)
        else:
            self._fit_classic_steps(steps)
        if signals.labels is None and signals.targets is not None:
            self.class_rows, self._group_noun = _group_targets(signals.targets), "target range"
        else:
            self.class_rows, self._group_noun = signals.class_rows, "class"
        self.central_rows = {
            label: self._find_central_row(rows) for label, rows in self.class_rows.items()
        }

    def write(
        self,
        output_directory: str | Path,
        file_format: FigureFormat = "png",
        dpi: int = DEFAULT_DPI,
    ) -> list[Path]:
        """Save the figures, and return their paths.

        Args:
            output_directory: The directory of the files. It is created if it is missing.
            file_format: ``png``, or ``svg`` or ``pdf``, in which each dot is a vector shape.
            dpi: Pixels per inch of a PNG.
        """
        with use_plot_style():
            return [
                write_figure(figure, Path(output_directory, self.prefix + name), file_format, dpi)
                for name, figure in self._generate_figures()
            ]

    def write_each(self, output_directory: str | Path, file_format: FigureFormat = "png") -> None:
        """Save each scan's pattern, named by its row, class and sample.

        Args:
            output_directory: The directory of the files. It is created if it is missing.
            file_format: ``png`` for the renderer's own pixels, or ``svg`` or ``pdf`` for a drawing.
        """
        signals = self.signals
        digit_count = len(str(len(signals)))
        Path(output_directory).mkdir(parents=True, exist_ok=True)
        scans = [(row, label) for label, rows in signals.class_rows.items() for row in rows]
        for row, label in track_progress("Drawing", scans):
            name = f"{sanitize_file_name(label)}-{sanitize_file_name(signals.samples[row])}"
            path = Path(output_directory, f"{row + 1:0{digit_count}}-{name}.{file_format}")
            if file_format == "png":
                pixels = self.pattern.picture(self.filtered[row])
                Image.fromarray(pixels).save(path, compress_level=1)
            else:
                with use_plot_style():
                    figure = plot_pattern_grid(self.pattern, [[self._make_panel(row)]])
                    path.write_bytes(render_figure(figure, file_format))

    def _fit_banded_steps(self, steps: list[BaseEstimator]) -> None:
        signals = self.signals
        chain = Chain(steps).configure(points=self.pattern.points)
        is_sampled = make_subsample_mask(signals.y, signals.task, _MAX_BANDED_FIT_COUNT, 0)
        self.prepared = chain.fit_prepare(
            signals.values, signals.y, validation=~is_sampled, **chain.get_fit_params(signals)
        )
        # The first view has the lowest loss.
        self.filtered = self.unfiltered = self.prepared[:, : self.pattern.points]
        self.channel_mask = np.ones(len(signals.axis), dtype=bool)
        projection = chain.steps_[-1]
        has_all_channels = projection.n_features_in_ == len(signals.axis)
        if has_all_channels and isinstance(projection, BandProjection):
            scans = signals if projection.bins_channels() else None
            self.color_key = make_color_key(self.pattern, scans)

    def _fit_classic_steps(self, steps: list[BaseEstimator]) -> None:
        unfiltered_steps = [step for step in steps if not isinstance(step, SelectorMixin)]
        chain = Chain(steps if len(self.signals.class_rows) > 1 else unfiltered_steps)
        chain.require_channel_count(self.pattern.min_channel_count)
        self.prepared = self.filtered = self._fit_chain(chain)
        self.unfiltered = self._fit_chain(Chain(unfiltered_steps))
        self.pattern.validate_channel_count(self.filtered.shape[1])
        names = self.signals.channel_names
        self.channel_mask = np.isin(names, chain.get_variable_names(names))

    def _fit_chain(self, chain: Chain) -> np.ndarray:
        signals = self.signals
        labels = np.full(len(signals), "all") if signals.labels is None else signals.labels
        return chain.fit_prepare(signals.values, labels, **chain.get_fit_params(signals))

    def _generate_figures(self) -> Iterator[tuple[str, Figure]]:
        if not self.pattern.banded:
            yield "spectra", plot_spectra(self.signals, self.class_rows, self.channel_mask)
            yield "lag-gain", self._plot_lags_and_gains()
        yield "across-classes", self._plot_across_classes()
        yield "within-classes", self._plot_within_classes()
        if not self.channel_mask.all():
            yield "filter-on-off", self._plot_filter_effect()
        if self.augmentation:
            yield "augmentation", self._plot_augmentation(self.augmentation)

    def _plot_lags_and_gains(self) -> Figure:
        lags = [lag for lag in _LAGS if lag < self.filtered.shape[1]] or [0]
        columns = list(product(list(self.central_rows.items())[:2], _GAINS))
        panels = [
            [
                PatternPanel(
                    locate_dots(replace(self.pattern, lag=lag, gain=gain), self.filtered[row]),
                    f"{label}, gain\N{NO-BREAK SPACE}{gain}°" if lag == lags[0] else "",
                )
                for (label, row), gain in columns
            ]
            for lag in lags
        ]
        row_labels = [f"Lag {lag}" for lag in lags]
        return plot_pattern_grid(self.pattern, panels, row_labels, "Lag and gain")

    def _plot_across_classes(self) -> Figure:
        panels = [self._make_panel(row, label) for label, row in self.central_rows.items()]
        title = f"The scan nearest to the centroid of each {self._group_noun}"
        return self._plot_grid(title, _arrange_in_rows(panels), [])

    def _plot_within_classes(self) -> Figure:
        panels = [
            [
                self._make_panel(row, self.signals.samples[row])
                for row in self._select_examples(rows)
            ]
            for rows in self.class_rows.values()
        ]
        return self._plot_grid(f"Scans of each {self._group_noun}", panels, list(self.class_rows))

    def _plot_filter_effect(self) -> Figure:
        panels, row_labels = [], []
        for batch in _arrange_in_rows(list(self.central_rows.items())):
            panels.append(
                [
                    PatternPanel(locate_dots(self.pattern, self.unfiltered[row]), label)
                    for label, row in batch
                ]
            )
            panels.append([self._make_panel(row) for _, row in batch])
            row_labels.append(f"All {len(self.channel_mask)} channels")
            row_labels.append(f"{self.channel_mask.sum()} kept")
        return self._plot_grid("Without and with the filter", panels, row_labels)

    def _plot_augmentation(self, augmentation: Augmentation) -> Figure:
        labels = list(self.central_rows)[:_AUGMENTED_CLASS_COUNT]
        generator = torch.Generator().manual_seed(0)
        panels = []
        for label in labels:
            original = self._make_panel(self.central_rows[label], "Original")
            parameters = sample_augmentation_parameters(_COLUMN_COUNT - 1, generator)
            augmented = augmentation.apply(torch.from_numpy(original.dots)[None], parameters)
            angles, sides = augmentation.convert_parameters(parameters)
            draws = zip(augmented.numpy(), angles.tolist(), sides.tolist(), strict=True)
            panels.append(
                [original]
                + [
                    PatternPanel(dots, f"{angle:+z.1f}°, crop {side:.1%}", original.dots)
                    for dots, angle, side in draws
                ]
            )
        return self._plot_grid(
            "Random rotation and crop, over the original in grey", panels, labels
        )

    def _plot_grid(
        self, title: str, panels: list[list[PatternPanel]], row_labels: list[str]
    ) -> Figure:
        title = f"{title} (lag {self.pattern.lag}, gain {self.pattern.gain:g}°)"
        return plot_pattern_grid(self.pattern, panels, row_labels, title, self.color_key)

    def _make_panel(self, row: int, title: str = "") -> PatternPanel:
        return PatternPanel(locate_dots(self.pattern, self.filtered[row]), title)

    def _find_central_row(self, rows: np.ndarray) -> int:
        """Return the one of ``rows`` that is nearest to their centroid."""
        return rows[find_central_indices(self.filtered[rows], np.zeros(len(rows), dtype=int))[0]]

    def _select_examples(self, rows: np.ndarray) -> np.ndarray:
        """Return one figure row of scans: the first of each specimen, then any repeat scans."""
        first_indices = get_first_indices(self.signals.groups[rows])
        return np.r_[rows[first_indices], np.delete(rows, first_indices)][:_COLUMN_COUNT]


def _arrange_in_rows[T](items: list[T]) -> list[list[T]]:
    """Split ``items`` into as few rows as fit the page, with a last row that is nearly full."""
    row_count = math.ceil(len(items) / _MAX_CLASS_COLUMN_COUNT)
    return [list(row) for row in batched(items, math.ceil(len(items) / row_count), strict=False)]


def _group_targets(targets: np.ndarray) -> dict[str, np.ndarray]:
    """Return the row indices of each quantile range of ``targets``, by a label with its bounds."""
    edges = np.quantile(targets, np.arange(1, _TARGET_RANGE_COUNT) / _TARGET_RANGE_COUNT)
    groups = pd.Series(targets).groupby(np.searchsorted(edges, targets))
    return {f"{group.min():g} to {group.max():g}": group.index.to_numpy() for _, group in groups}
