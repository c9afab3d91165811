"""Adaptation of a model to another instrument, from specimens that were measured on both."""

from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from sklearn.model_selection import KFold

from baselines.metrics import compute_loss
from sdp.exceptions import InputError
from sdp.grouping import average_by_group, get_first_indices
from sdp.screening import ScanScreen, describe_excluded_scans, drop_invalid_scans
from sdp.signals import SignalSet
from sdp.task import Task
from sdp.utils.progress import track_progress
from training.adaptation.pairing import MIN_PAIR_COUNT, pair_specimens
from training.data.instrument_transform import InstrumentTransform, TransformKind
from training.data.provenance import get_training_index
from training.model import Model
from training.postprocessing.calibrator import Calibrator
from training.postprocessing.references import ReferenceLibrary
from training.postprocessing.scores import compute_raw_scores, decode_scores

_CANDIDATES: dict[TransformKind, tuple[float, ...]] = {
    "offset": (0,),
    "spectral space": (2, 4, 8, 16),
    "direct": (1e-3, 1e-5, 1e-6, 1e-7, 1e-8),
    "piecewise": (5,),
}


class _TransformFit(NamedTuple):
    loss: float
    transform: InstrumentTransform
    out_of_fold_values: np.ndarray
    out_of_fold_scores: np.ndarray


def adapt(model: Model, old: SignalSet, new: SignalSet) -> Model:
    """Return a model for another instrument, by calibration transfer.

    The transform is selected, and the verdicts are calibrated again, on specimens that are held out
    in turn.

    Args:
        model: A model from ``train`` that is not adapted yet.
        old: Scans from the model's instrument. If they have no labels or targets, the model's
            predictions are used instead.
        new: Scans of the same specimens, with the same ids, from the other instrument.

    Raises:
        InputError: The model is already adapted, or the sets share fewer than 5 specimens.
    """
    calibrator = model.calibrator
    if calibrator is None or model.transfer is not None:
        raise InputError("Adapt the model that 'sdp train' wrote, not one that is adapted already.")
    old, new = drop_invalid_scans(old), drop_invalid_scans(new)
    excluded = old.excluded + new.excluded
    if old.labels is not None and model.classes_ is not None:
        old = old.take(np.isin(old.labels, model.classes_))
    old, new, old_ids, new_ids = pair_specimens(old, new)
    # The references do not apply to the new instrument, so its scans are not screened by them.
    old, new = model.align_signals(old), model.input_spec.align_signals(new)

    is_regression = model.task == Task.REGRESSION
    first_indices = get_first_indices(old_ids)
    old_scores = average_by_group(compute_raw_scores(model.chain, old), old_ids)
    stated_y = old.targets if is_regression else old.labels
    y = decode_scores(old_scores, model.classes_) if stated_y is None else stated_y[first_indices]
    names = old.specimen_names[first_indices]
    optimism = old_scores - _look_up_unbiased_scores(calibrator.references, names, y, old_scores)
    y = y[new_ids]
    # Each new scan is mapped to its specimen's mean, so that repeats show the transform the noise.
    target_values = average_by_group(old.values, old_ids)[new_ids]
    fit = _select_transform(model, new, target_values, calibrator.encode_y(y), new_ids)

    leakage = _estimate_leakage(calibrator, fit.out_of_fold_values, target_values, y)
    labels, targets = (None, y) if is_regression else (y, None)
    adapted = calibrator.calibrate(
        replace(new, labels=labels, targets=targets, specimens=new_ids),
        fit.out_of_fold_scores - leakage * optimism[new_ids],
        calibrator.compute_diagnostics(fit.out_of_fold_values),
    ).widen(calibrator)
    adapted = replace(adapted, screen=ScanScreen.from_references(new, calibrator.is_waveform))
    note = (
        f"Adapted to another instrument on {len(names)} specimens ({fit.transform.kind} transform)."
    )
    if stated_y is None:
        adapted = replace(adapted, validation_metrics={})
        note += " They had no labels or targets, so the confidence may be too high."
    if excluded:
        note += f" {describe_excluded_scans(excluded)}"
    notes = (*model.training_notes, note)
    if model.provenance:
        # An evaluation must not score the specimens that fitted the transform.
        index = get_training_index(model.provenance, calibrator)
        index = index.extend(replace(new, labels=labels, targets=targets))
        model = replace(model, provenance=replace(model.provenance, training_index=index))
    return replace(model, calibrator=adapted, transfer=fit.transform, training_notes=notes)


def _select_transform(
    model: Model, new: SignalSet, target_values: np.ndarray, y: np.ndarray, pair_ids: np.ndarray
) -> _TransformFit:
    """Return the candidate whose out-of-fold predictions have the lowest loss."""
    folds = KFold(MIN_PAIR_COUNT, shuffle=True, random_state=0).split(range(pair_ids.max() + 1))
    masks = [np.isin(pair_ids, validation) for _, validation in folds]
    candidates = [(kind, size) for kind, sizes in _CANDIDATES.items() for size in sizes]
    best = None
    for kind, size in track_progress("Transforms", candidates):
        # LAPACK's SVD can fail on repeated rows. The offset needs none, so one candidate remains.
        with suppress(np.linalg.LinAlgError):
            values = np.empty_like(new.values)
            for mask in masks:
                fitted = InstrumentTransform.fit(
                    kind, size, new.values[~mask], target_values[~mask]
                )
                values[mask] = fitted.transform(new.values[mask])
            scores = compute_raw_scores(model.chain, replace(new, values=values))
            loss = compute_loss(scores, y, model.task)
            if best is None or loss < best.loss:
                fitted = InstrumentTransform.fit(kind, size, new.values, target_values)
                best = _TransformFit(loss, fitted, values, scores)
    assert best is not None
    return best


def _look_up_unbiased_scores(
    references: ReferenceLibrary, names: np.ndarray, y: np.ndarray, scores: np.ndarray
) -> np.ndarray:
    """Return ``scores``, with the stored out-of-fold scores for the training specimens."""
    scores = scores.copy()
    for row, (name, value) in enumerate(zip(names, y, strict=True)):
        is_match = (references.specimen_names == name) & references.is_scored
        if is_match.sum() > 1:
            is_match &= references.y == value
        if is_match.any():
            scores[row] = references.out_of_fold_scores[is_match.argmax()]
    return scores


def _estimate_leakage(
    calibrator: Calibrator, values: np.ndarray, target_values: np.ndarray, y: np.ndarray
) -> float:
    """Return the fraction of a specimen's deviation from its class that the transform keeps."""
    actual, expected, references = (
        np.hstack(calibrator.novelty_detector.transform(rows))
        for rows in (values, target_values, calibrator.references.values)
    )
    means = references.mean(axis=0)
    if calibrator.task == Task.CLASSIFICATION:
        class_means = average_by_group(references, calibrator.encode_y(calibrator.references.y))
        means = class_means[calibrator.encode_y(y)]
    deviations = expected - means
    slope = np.vdot(actual - means, deviations) / (np.vdot(deviations, deviations) or 1.0)
    return float(np.clip(slope, 0, 1))
