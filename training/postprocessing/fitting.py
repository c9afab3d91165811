"""Fitting a calibrator to training scans and their out-of-fold scores."""

from dataclasses import replace
from typing import Any

import numpy as np

from sdp.exceptions import InputError
from sdp.model_selection import make_subsample_mask
from sdp.screening import ScanScreen
from sdp.signals import SignalSet
from sdp.task import Task, encode_y
from training.postprocessing.calibrator import Calibrator
from training.postprocessing.classification import ClassificationCalibrator
from training.postprocessing.conformal import DEFAULT_LEVEL
from training.postprocessing.diagnostics import Diagnostics
from training.postprocessing.label_issues import find_label_issues
from training.postprocessing.novelty import NoveltyDetector
from training.postprocessing.references import ReferenceLibrary, select_reference_indices
from training.postprocessing.regression import RegressionCalibrator
from training.postprocessing.scale import ScaleReferences, fit_shape_classifier

_MAX_SCAN_COUNT = 2000


def fit_calibrator(
    signals: SignalSet, scores: np.ndarray, level: float = DEFAULT_LEVEL, seed: int | None = 0
) -> Calibrator:
    """Return the calibrator for the task of ``signals``.

    Args:
        signals: The training scans.
        scores: Their out-of-fold raw scores, with NaN for a scan that has none.
        level: The fraction of new specimens that candidate sets and intervals are to cover.
        seed: Seed of the subsamples and the inner folds.
    """
    is_sampled = _sample_scans(signals, scores, seed)
    sample, sample_scores = signals.take(is_sampled), scores[is_sampled]
    is_waveform = signals.is_waveform
    indices = select_reference_indices(sample, seed)
    references = ReferenceLibrary.from_signals(sample, sample_scores, indices)
    detector, novelty_scores = NoveltyDetector.fit_and_score(sample, indices, is_waveform, seed)
    is_same_specimen = sample.groups[:, None] == sample.groups[indices]
    diagnostics = Diagnostics(
        *novelty_scores,
        ScaleReferences(references.values).compute_deviations(sample.values, is_same_specimen),
        shape_scores=np.empty((len(sample), 0)),
    )
    fields: dict[str, Any] = {
        "level": level,
        "is_waveform": is_waveform,
        "references": references,
        "reference_spacing": _compute_spacing(detector, references),
        "novelty_detector": detector,
        "screen": ScanScreen.from_references(signals, is_waveform),
        "thresholds": [],
        "validation_metrics": {},
        "label_issues": [],
    }
    calibrator: Calibrator
    if signals.task == Task.REGRESSION:
        calibrator = RegressionCalibrator(**fields, target_range=(signals.y.min(), signals.y.max()))
        calibrator = calibrator.calibrate(sample, sample_scores, diagnostics)
    else:
        calibrator = ClassificationCalibrator(
            **fields,
            classes=np.unique(signals.y),
            genera=map_classes_to_genera(signals),
            shape_classifier=None if is_waveform else fit_shape_classifier(sample, seed),
        ).calibrate(sample, sample_scores, diagnostics)
        scores = scores * calibrator.get_thresholds(np.inf).conformal.inverse_temperature
    return replace(calibrator, label_issues=find_label_issues(signals, scores))


def map_classes_to_genera(signals: SignalSet) -> dict[str, str]:
    """Return each class's genus, if the scans have genera, and raise if a class has two."""
    if signals.genera is None or signals.labels is None:
        return {}
    genera: dict[str, str] = {}
    for label, genus in zip(signals.labels.tolist(), signals.genera.tolist(), strict=True):
        if genera.setdefault(label, genus) != genus:
            raise InputError(f"{signals.source}: '{label}' has two genera. Give it one.")
    return genera


def _sample_scans(signals: SignalSet, scores: np.ndarray, seed: int | None) -> np.ndarray:
    """Sample the scored and the unscored scans separately, since only the former calibrate."""
    y = encode_y(signals.y, signals.classes)
    is_scored = ~np.isnan(scores[:, 0])
    is_sampled = np.zeros(len(signals), dtype=bool)
    for mask in (is_scored, ~is_scored):
        is_sampled[mask] = make_subsample_mask(y[mask], signals.task, _MAX_SCAN_COUNT, seed)
    return is_sampled


def _compute_spacing(detector: NoveltyDetector, references: ReferenceLibrary) -> float:
    values = references.values.astype(float)
    distances = detector.compute_distances(values, detector.transform(values))
    np.fill_diagonal(distances, np.inf)
    return float(np.median(distances.min(axis=1)))
