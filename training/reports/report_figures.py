"""The figures of a comparison's report, rendered for its page and as files."""

from collections.abc import Iterator
from typing import NamedTuple

from sdp.task import Task
from sdp.utils.files import sanitize_file_name
from sdp.utils.plotting import FigureFormat, render_figure
from training.comparison.metrics import compute_confusion_matrix
from training.comparison.results import Comparison
from training.reports.confusion import plot_confusion_matrix
from training.reports.figures import (
    CaptionedFigure,
    get_trained_networks,
    plot_learning_curves,
    plot_residuals,
)
from training.reports.importance import Importance
from training.reports.importance_figures import plot_importance
from training.reports.pages import RASTER_DPI, encode_svg
from training.reports.step_figures import plot_steps
from training.reports.sweeps import HEAT_MAP_CAPTION, plot_sweep

FIGURE_DIRECTORY = "figures"


class PageFigure(NamedTuple):
    """A figure's caption, its data URL, and the path of its file relative to the page."""

    caption: str
    url: str
    path: str


class FigureFiles:
    """Renders figures, and keeps the content of their files until the report is written.

    Attributes:
        contents: The content of each file, by its path relative to the page.
    """

    def __init__(self, file_format: FigureFormat, dpi: int) -> None:
        self.file_format = file_format
        self.dpi = dpi
        self.contents: dict[str, bytes] = {}

    def add(self, item: CaptionedFigure, method: str = "") -> PageFigure:
        """Render ``item``, whose file name starts with ``method`` if that is given."""
        svg = render_figure(item.figure, "svg", RASTER_DPI)
        path = self._make_path(f"{sanitize_file_name(method)}-{item.name}" if method else item.name)
        is_svg = self.file_format == "svg"
        self.contents[path] = (
            svg if is_svg else render_figure(item.figure, self.file_format, self.dpi)
        )
        return PageFigure(item.caption, encode_svg(svg), path)

    def _make_path(self, name: str) -> str:
        """Return a path that differs from the others, also on a case-insensitive file system."""
        used_paths = {path.casefold() for path in self.contents}
        path, number = f"{FIGURE_DIRECTORY}/{name}.{self.file_format}", 1
        while path.casefold() in used_paths:
            number += 1
            path = f"{FIGURE_DIRECTORY}/{name}-{number}.{self.file_format}"
        return path


def plot_method(
    comparison: Comparison, method: str, importance: Importance | None
) -> Iterator[CaptionedFigure]:
    """Yield the figures of one method's own section."""
    trials, signals = comparison.trials[method], comparison.signals
    if method in comparison.sweeps:
        yield CaptionedFigure("sweep", HEAT_MAP_CAPTION, plot_sweep(comparison.sweeps[method]))
    networks = get_trained_networks(trials)
    if networks:
        caption = "Learning curves. A dot marks the selected epoch."
        yield CaptionedFigure("learning-curves", caption, plot_learning_curves(networks))
    if importance:
        yield from plot_importance(importance, signals)
    yield from plot_steps(trials, signals.channel_names)


def plot_predictions(comparison: Comparison, method: str) -> CaptionedFigure:
    """Return the confusion matrix of a method's test scans or, in regression, their residuals."""
    if comparison.signals.task == Task.REGRESSION:
        figure = plot_residuals(comparison.get_predictions(method), method)
        return CaptionedFigure("residuals", f"Predictions and residuals of {method}", figure)
    figure = plot_confusion_matrix(compute_confusion_matrix(comparison, method), method)
    return CaptionedFigure("confusion", f"Confusion matrix of {method}", figure)
