"""What case reports and the server's page read from a model's calibrator."""

from typing import NamedTuple

import numpy as np

from sdp.exceptions import InputError
from sdp.grouping import average_by_group
from sdp.signals import SignalSet
from sdp.task import Task
from training.model import Model
from training.postprocessing.calibrator import Calibrator
from training.postprocessing.predictions import discard_outliers
from training.postprocessing.regression import RegressionCalibrator
from training.postprocessing.scan_scores import ScanScores

_SCALE_CHECK_NAMES = ("Log gain difference", "Offset difference", "Negative fraction difference")


class NoveltyCheck(NamedTuple):
    """A score of a specimen. Above its threshold, the verdict is ``unknown``."""

    name: str
    score: float
    threshold: float

    @property
    def is_exceeded(self) -> bool:
        """Whether the score is above the threshold."""
        return self.score > self.threshold


class CalibrationView:
    """A model's references, thresholds and validation metrics.

    Attributes:
        references: One scan of each training specimen, with its label or target.
        level: The coverage of candidate sets and prediction intervals.

    Raises:
        InputError: The model has no calibrator.
    """

    def __init__(self, model: Model) -> None:
        if model.calibrator is None:
            raise InputError("This model has no reference scans. Make one with 'sdp train'.")
        self._calibrator: Calibrator = model.calibrator
        self.level = model.calibrator.level
        library, spec = model.calibrator.references, model.input_spec
        is_regression = model.task == Task.REGRESSION
        self.references = SignalSet(
            library.values,
            spec.axis,
            library.specimen_names,
            labels=None if is_regression else library.y,
            targets=library.y if is_regression else None,
        )

    @property
    def target_range(self) -> tuple[float, float] | None:
        """The lowest and the highest training target, or None in classification."""
        calibrator = self._calibrator
        return calibrator.target_range if isinstance(calibrator, RegressionCalibrator) else None

    def describe_validation(self) -> str:
        """Return a sentence with the cross-validated metrics."""
        calibrator = self._calibrator
        if not calibrator.validation_metrics:
            return "None: no training specimen could be held out."
        is_regression = calibrator.task == Task.REGRESSION
        name, value_format = ("RMSECV", ".3g") if is_regression else ("Accuracy", ".1%")
        metrics = calibrator.validation_metrics.items()
        values = ", ".join(f"{value:{value_format}} by {unit}" for unit, value in metrics)
        return (
            f"{name} {values}, on {calibrator.specimen_count} held-out specimens that were also "
            "used for tuning."
        )

    def compute_distances(self, scans: SignalSet) -> np.ndarray:
        """Return the scans' mean distance to each reference. 1 is the references' spacing."""
        return self._calibrator.compute_relative_distances(scans.values).mean(axis=0)

    def list_checks(self, scores: ScanScores) -> list[list[NoveltyCheck]]:
        """Return the checks of each specimen. One without valid scans has none."""
        calibrator, specimen_ids = self._calibrator, scores.specimen_ids
        scores = discard_outliers(scores, specimen_ids, calibrator)
        assert scores.diagnostics is not None
        means = scores.diagnostics.map_rows(lambda rows: average_by_group(rows, specimen_ids))
        checks = []
        for index, scan_count in enumerate(np.bincount(specimen_ids, scores.is_valid)):
            limits = calibrator.get_thresholds(scan_count)
            log_distances = [means.neighbor_distances[index], limits.max_neighbor_distance]
            distances = np.exp(log_distances) / calibrator.reference_spacing
            rows = [NoveltyCheck("Distance score", *distances)]
            if calibrator.task == Task.CLASSIFICATION:
                novelty = means.nonconformities[index], limits.max_nonconformity
                rows.insert(0, NoveltyCheck("Novelty score", *novelty))
            deviations = means.scale_deviations[index], limits.max_scale_deviations
            rows += map(NoveltyCheck, _SCALE_CHECK_NAMES, *deviations, strict=True)
            checks.append([row for row in rows if np.isfinite([row.score, row.threshold]).all()])
        return checks
