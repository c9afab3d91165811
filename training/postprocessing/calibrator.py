"""What a model keeps in order to give verdicts, for either task."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd

from sdp.grouping import average_by_group, encode_groups, get_first_indices
from sdp.screening import ScanScreen
from sdp.signals import SignalSet
from sdp.task import Task
from training.postprocessing.conformal import count_required_specimens
from training.postprocessing.diagnostics import Diagnostics
from training.postprocessing.label_issues import LabelIssue
from training.postprocessing.novelty import NoveltyDetector
from training.postprocessing.references import ReferenceLibrary
from training.postprocessing.scale import ScaleReferences, compute_scale_limits
from training.postprocessing.selection import compute_extrapolation_factor
from training.postprocessing.thresholds import Thresholds, compute_novelty_limits

# Thresholds for a mean of this many times more scans still apply.
_SCAN_COUNT_TOLERANCE = 1.5


@dataclass(frozen=True, eq=False, kw_only=True)
class Calibrator(ABC):
    """Turns any method's raw scores into verdicts. ``fit_calibrator`` makes one.

    Attributes:
        level: The fraction of new specimens that candidate sets and intervals cover.
        is_waveform: Whether the scans are waveforms, whose amplitude is not checked.
        references: One scan of each training specimen.
        reference_spacing: The median distance from a reference to its nearest neighbor.
        novelty_detector: Detects out-of-distribution scans.
        screen: Detects failed measurements.
        thresholds: The calibration of single scans, of recordings and of specimens.
        validation_metrics: The out-of-fold accuracy or RMSE, by unit: ``scan`` or ``specimen``.
        label_issues: The training specimens that their out-of-fold scores contradict.
    """

    task: ClassVar[Task]
    level: float
    is_waveform: bool
    references: ReferenceLibrary
    reference_spacing: float
    novelty_detector: NoveltyDetector
    screen: ScanScreen
    thresholds: list[Thresholds]
    validation_metrics: dict[str, float]
    label_issues: list[LabelIssue]

    @property
    def specimen_count(self) -> int:
        """The number of specimens that had out-of-fold scores."""
        return self.thresholds[0].specimen_count

    @cached_property
    def reference_views(self) -> list[np.ndarray]:
        """The novelty detector's views of the references."""
        return self.novelty_detector.transform(self.references.values.astype(float))

    @cached_property
    def scale_references(self) -> ScaleReferences:
        """The shapes and the levels of the references."""
        return ScaleReferences(self.references.values)

    def calibrate(self, signals: SignalSet, scores: np.ndarray, diagnostics: Diagnostics) -> Self:
        """Return a copy whose thresholds and metrics come from these out-of-fold results."""
        y, rows = self.encode_y(signals.y), np.arange(len(signals))
        units = {
            "impact": rows,
            "scan": signals.recording_indices if signals.has_impacts else rows,
            "specimen": signals.groups,
        }
        reported_units = ["scan"] if signals.specimens is None else ["scan", "specimen"]
        thresholds, metrics = [], {}
        for unit, keys in units.items():
            unit_ids = encode_groups(keys, y)
            thresholds.append(
                self._fit_thresholds(unit_ids, scores, diagnostics, y, signals.groups)
            )
            means = average_by_group(scores, unit_ids)
            is_scored = ~np.isnan(means[:, 0])
            if unit in reported_units and is_scored.any():
                unit_y = y[get_first_indices(unit_ids)]
                metrics[unit] = self._compute_metric(means[is_scored], unit_y[is_scored])
        return replace(self, thresholds=thresholds, validation_metrics=metrics)

    def widen(self, other: Self) -> Self:
        """Return a copy whose thresholds are as wide as those of ``other`` too."""
        thresholds = [item.widen(other.get_thresholds(item.scan_count)) for item in self.thresholds]
        return replace(self, thresholds=thresholds)

    def get_thresholds(self, scan_count: float) -> Thresholds:
        """Return the thresholds for a prediction that averages ``scan_count`` scans."""
        max_count = _SCAN_COUNT_TOLERANCE * scan_count
        suitable = [item for item in self.thresholds if 1 < item.scan_count <= max_count]
        return suitable[-1] if suitable and scan_count > 1 else self.thresholds[0]

    def get_notes(self) -> list[str]:
        """Return warnings about the coverage that cannot be guaranteed."""
        count, required_count = self.specimen_count, count_required_specimens(self.level)
        if not count:
            return ["No specimen could be held out, so nothing can be identified."]
        if count >= required_count:
            return []
        return [
            f"{count} held-out specimens are too few for a {100 * self.level:g}% level, which "
            f"needs {required_count}. The coverage is about {100 * count // (count + 1)}%."
        ]

    def compute_diagnostics(self, values: np.ndarray) -> Diagnostics:
        """Return the diagnostics of new scans."""
        return Diagnostics(
            *self.novelty_detector.compute_scores(values, self.reference_views),
            self.scale_references.compute_deviations(values),
            self._compute_shape_scores(values),
        )

    def compute_relative_distances(self, values: np.ndarray) -> np.ndarray:
        """Return each scan's distance to each reference, in units of ``reference_spacing``."""
        distances = self.novelty_detector.compute_distances(values, self.reference_views)
        return distances / self.reference_spacing

    @abstractmethod
    def encode_y(self, y: np.ndarray) -> np.ndarray:
        """Return the class indices of labels, or targets unchanged."""

    @abstractmethod
    def assign_verdicts(
        self,
        scores: np.ndarray,
        diagnostics: Diagnostics,
        thresholds: Thresholds,
        required_candidates: np.ndarray | bool = False,
    ) -> pd.DataFrame:
        """Return the columns ``prediction``, ``confidence``, ``verdict``, ``reason`` and others.

        Args:
            scores: Raw scores, one row a prediction.
            diagnostics: The diagnostics of the same rows.
            thresholds: The thresholds for the number of scans that each row averages.
            required_candidates: For each row, a mask of the classes that must be candidates.
        """

    @abstractmethod
    def _conformalize(
        self, scores: np.ndarray, y: np.ndarray, groups: np.ndarray
    ) -> tuple[Any, np.ndarray]:
        """Return ``Thresholds.conformal`` and ``Thresholds.min_claim_margins``."""

    @abstractmethod
    def _compute_metric(self, scores: np.ndarray, y: np.ndarray) -> float:
        """Return the accuracy or the RMSE."""

    def _compute_shape_scores(self, values: np.ndarray) -> np.ndarray:
        return np.empty((len(values), 0))

    def _fit_thresholds(
        self,
        unit_ids: np.ndarray,
        scores: np.ndarray,
        diagnostics: Diagnostics,
        y: np.ndarray,
        groups: np.ndarray,
    ) -> Thresholds:
        indices = get_first_indices(unit_ids)
        y, groups = y[indices], groups[indices]
        scores = average_by_group(scores, unit_ids)
        diagnostics = diagnostics.map_rows(lambda rows: average_by_group(rows, unit_ids))
        conformal, min_claim_margins = self._conformalize(scores, y, groups)
        factor = compute_extrapolation_factor(y, groups, ~np.isnan(scores[:, 0]))
        max_distance, max_nonconformity = compute_novelty_limits(diagnostics, groups, factor)
        return Thresholds(
            scan_count=float(np.median(np.bincount(unit_ids))),
            specimen_count=len(set(groups[~np.isnan(scores[:, 0])])),
            conformal=conformal,
            max_neighbor_distance=max_distance,
            max_nonconformity=max_nonconformity + self.novelty_detector.threshold_offset,
            max_scale_deviations=compute_scale_limits(
                diagnostics.scale_deviations, groups, self.task, self.is_waveform
            ),
            min_claim_margins=min_claim_margins,
        )
