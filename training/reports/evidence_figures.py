"""The figures and tables that compare a specimen with a model's references."""

import base64
from typing import NamedTuple

import numpy as np
from matplotlib.colors import to_hex
from matplotlib.figure import Figure

from baselines.preprocessing.band_filling import BandFilling
from sdp.gallery.axis_labels import label_axes
from sdp.gallery.patterns import get_dot_colors, get_dot_diameter, locate_dots
from sdp.grouping import find_central_indices
from sdp.patterns.renderer import BANDED_PATTERN
from sdp.preprocessing.derivatives import get_uneven_positions
from sdp.signals import SignalSet
from sdp.utils.plotting import use_plot_style
from training.model import Model
from training.postprocessing.claims import find_claimed_class
from training.postprocessing.occlusion import compute_band_effects, select_strongest_bands
from training.postprocessing.verdicts import Verdict
from training.reports.evidence_calibration import CalibrationView
from training.reports.evidence_findings import Result, format_number
from training.reports.pages import encode_figure

_NEIGHBOR_COUNT = 5
_BAND_COUNT = 5
_REFERENCE_PATTERN_COUNT = 5
_MAX_PLOTTED_SCANS = 20
# Width and height in inches.
_WIDE_SIZE, _NARROW_SIZE = (7.6, 2.3), (3.9, 2.6)
# Left, bottom, right and top, in inches. An automatic layout would double the time.
_MARGINS = (0.7, 0.43, 0.2, 0.15)
# The colours differ for colour-blind readers, and the line styles on a grey print.
_GROUP_STYLES = (("#0072b2", "dashed"), ("#d55e00", "dotted"))


class ReferenceGroup(NamedTuple):
    """References that are plotted as one range: their description, indices and style."""

    name: str
    indices: np.ndarray
    color: str
    line_style: str


class Comparison(NamedTuple):
    """A specimen beside the references. An invalid one has only a spectrum.

    Attributes:
        groups: The references in the spectrum.
        spectrum: The data URL of the scans over the range of each group.
        narrow_spectrum: The same for a phone, if it was requested.
        patterns: The caption and the data URL of each dot pattern, the specimen's first.
        neighbors: The name, the label and the distance of the nearest references.
        bands: The limits and the effect of the most influential bands.
    """

    groups: list[ReferenceGroup]
    spectrum: str
    narrow_spectrum: str | None
    patterns: list[tuple[str, str]]
    neighbors: list[tuple[str, str, float]]
    bands: list[tuple[float, float, float]]


class ReferenceComparer:
    """Compares specimens with the references of one model."""

    def __init__(self, model: Model) -> None:
        self._model = model
        self._calibration = CalibrationView(model)
        self._references = references = self._calibration.references
        self._reference_names = (
            list(map(format_number, references.y))
            if references.labels is None
            else references.labels.tolist()
        )
        # It is fitted on the references, so that the page of any method has dot patterns.
        self._projection = BandFilling(
            waveforms=model.input_spec.is_waveform,
            channel_positions=get_uneven_positions(references.axis),
            task=model.task.value,
        )
        self._projected_references = self._projection.fit_transform(
            references.values, references.y, references.samples
        )

    def compare(self, result: Result, scans: SignalSet, with_narrow: bool = False) -> Comparison:
        """Return the comparison of the ``scans`` of a specimen, whose prediction is ``result``."""
        groups = self._select_groups(result)
        patterns, neighbors, bands = [], [], []
        with use_plot_style():
            if result["verdict"] != Verdict.INVALID:
                central_index = find_central_indices(scans.values, np.zeros(len(scans), int))
                central_scan = scans.take(central_index)
                distances = self._calibration.compute_distances(scans)
                patterns = self._plot_patterns(central_scan, groups, distances)
                bands = self._find_bands(central_scan)
                neighbors = [
                    (self._references.samples[i], self._reference_names[i], distances[i])
                    for i in np.argsort(distances)[:_NEIGHBOR_COUNT]
                ]
            spectrum = self._plot_spectrum(scans, groups, bands, _WIDE_SIZE)
            narrow = (
                self._plot_spectrum(scans, groups, bands, _NARROW_SIZE) if with_narrow else None
            )
        return Comparison(groups, spectrum, narrow, patterns, neighbors, bands)

    def _select_groups(self, result: Result) -> list[ReferenceGroup]:
        """Return the references of the predicted class and of the claimed one, or else all."""
        labels = self._references.labels
        indices_by_name = {"All references": np.arange(len(self._references))}
        if labels is not None and "prediction" in result:
            claimed = find_claimed_class(result.get("claimed", ""), labels.tolist())
            predicted = result["prediction"]
            role = "identified" if result["verdict"] == Verdict.IDENTIFIED else "nearest"
            # The claimed class keeps its role if it is also the predicted one.
            roles = {predicted: role, claimed: "claimed"}
            indices_by_name = {
                f"{name} ({role})": np.flatnonzero(labels == name)
                for name, role in roles.items()
                if name in labels
            } or indices_by_name
        return [
            ReferenceGroup(*group, *style)
            for group, style in zip(indices_by_name.items(), _GROUP_STYLES, strict=False)
        ]

    def _find_bands(self, scan: SignalSet) -> list[tuple[float, float, float]]:
        baseline = self._references.values.mean(axis=0)
        bands, effects = compute_band_effects(self._model.chain, scan, baseline)
        strongest = select_strongest_bands(effects, _BAND_COUNT)
        return [(*scan.axis[bands[index]], effects[index]) for index in strongest]

    def _plot_spectrum(
        self,
        scans: SignalSet,
        groups: list[ReferenceGroup],
        bands: list[tuple[float, float, float]],
        size: tuple[float, float],
    ) -> str:
        figure = Figure(size)
        left, bottom, right, top = np.divide(_MARGINS, [*size, *size])
        ax = figure.add_axes((left, bottom, 1 - left - right, 1 - bottom - top))
        for group in groups:
            values = self._references.values[group.indices]
            limits = values.min(axis=0), values.max(axis=0)
            ax.fill_between(scans.axis, *limits, fc=group.color, alpha=0.2)
            ax.plot(scans.axis, values.mean(axis=0), c=group.color, ls=group.line_style, lw=1.3)
        ax.plot(scans.axis, scans.values[:_MAX_PLOTTED_SCANS].T, "k", lw=0.7)
        for low, high, _ in bands:
            ax.axvspan(low, high, fc="#e6e8eb", zorder=0)
        label_axes(ax, self._model.input_spec)
        return encode_figure(figure)

    def _plot_patterns(
        self, scan: SignalSet, groups: list[ReferenceGroup], distances: np.ndarray
    ) -> list[tuple[str, str]]:
        """Plot the pattern of ``scan``, of each group's nearest references, and of others."""
        nearest = np.argsort(distances)
        count = 3 if len(groups) == 1 else 2
        members = [nearest[np.isin(nearest, group.indices)] for group in groups]
        others = nearest[~np.isin(nearest, np.concatenate(members))]
        # Further members fill the row where there are no other classes.
        candidates = np.r_[*(indices[:count] for indices in members), others, nearest]
        indices = list(dict.fromkeys(candidates))[:_REFERENCE_PATTERN_COUNT]
        captions = ["This specimen", *(self._reference_names[index] for index in indices)]
        rows = [self._projection.transform(scan.values)[0], *self._projected_references[indices]]
        return list(zip(captions, map(_plot_pattern, rows), strict=True))


def _plot_pattern(values: np.ndarray) -> str:
    """Return the data URL of a pattern. Writing its SVG takes a hundredth of matplotlib's time."""
    dots = locate_dots(BANDED_PATTERN, values[: BANDED_PATTERN.points])
    colors = map(to_hex, get_dot_colors(BANDED_PATTERN))
    radius = get_dot_diameter(BANDED_PATTERN) / 2
    circles = "".join(
        f'<circle cx="{dot.real:.3f}" cy="{-dot.imag:.3f}" r="{radius:.3f}" fill="{color}"/>'
        for dot, color in zip(dots, colors, strict=True)
    )
    svg = f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="-1.05 -1.05 2.1 2.1">{circles}</svg>'
    return "data:image/svg+xml;base64," + base64.b64encode(svg.encode()).decode()
