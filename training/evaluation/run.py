"""Evaluation of a trained model."""

from dataclasses import replace

import numpy as np
import pandas as pd

from sdp.exceptions import InputError
from sdp.grouping import get_first_indices
from sdp.screening import describe_excluded_scans, format_invalid_scans
from sdp.signals import SignalSet
from sdp.specimens.ids import qualify_specimen_ids
from sdp.specimens.resolve import describe_specimens, resolve_specimens
from sdp.task import Task
from training.data.array_datamodule import ArrayDataModule, as_data_module
from training.evaluation.leakage import Leakage, find_leakage
from training.evaluation.results import Evaluation, Status
from training.model import Model
from training.postprocessing.claims import find_claimed_class
from training.postprocessing.predictions import tabulate_predictions
from training.postprocessing.scan_scores import ScanScores


def evaluate(
    model: Model, signals: SignalSet | ArrayDataModule, new_specimens: bool = False
) -> Evaluation:
    """Score a trained model on labelled scans. Specimens that it was trained on are not scored.

    >>> evaluate(load_model("wood.sdp"), sdp.read("validation.csv")).results

    Args:
        model: A model from ``train``, ``adapt`` or ``load_model``.
        signals: Scans with labels or targets, or a data module. They may have classes that the
            model lacks, whose verdicts are reported separately.
        new_specimens: State that a specimen id which also occurs in the training data denotes
            another specimen here. Duplicates of training scans are still left out.

    Returns:
        The predictions and the metrics, by scan and by specimen.

    Raises:
        InputError: The scans do not suit the model, or none is both valid and independent of it.
    """
    signals = as_data_module(signals).raw_signals
    _validate_task(model, signals)
    signals = resolve_specimens(_adopt_class_spellings(signals, model.classes_))
    if signals.specimens is not None:
        signals = replace(
            signals, specimens=qualify_specimen_ids(signals.specimens, signals.labels)
        )
    signals = model.align_signals(signals)
    leakage = find_leakage(model, signals, new_specimens)
    reasons = np.asarray(signals.invalid_reasons)
    invalid_scans = [*signals.excluded, *format_invalid_scans(signals.samples, reasons)]
    invalid_notes = [describe_excluded_scans(invalid_scans)] if invalid_scans else []
    if (leakage.is_leaked | (reasons != "")).all():
        findings = [*(leakage.findings if leakage.is_leaked.any() else []), *invalid_notes]
        raise InputError(
            f"{signals.source} has no valid scan that is independent of the model. Measure other "
            "specimens, or cross-validate with 'sdp compare'.\n" + "\n".join(findings)
        )

    scores = model.score_scans(_separate_specimens_by_y(signals))
    predictions = _tabulate_rows(model, signals, scores, leakage, by_specimen=False)
    specimen_predictions = None
    if signals.specimens is not None:
        specimen_predictions = _tabulate_rows(model, signals, scores, leakage, by_specimen=True)
    notes = [describe_specimens(signals), *leakage.findings, *invalid_notes]
    return Evaluation(model, signals, predictions, specimen_predictions, notes, leakage.limits)


def _validate_task(model: Model, signals: SignalSet) -> None:
    if model.calibrator is None:
        raise InputError("`model` has no verdicts. Pass one from train or load_model.")
    if signals.has_y and signals.task == model.task:
        return
    role = "target" if model.task == Task.REGRESSION else "label"
    raise InputError(
        f"{signals.source} has no {role}s, which the evaluation of a {model.task} model needs. "
        f"Name their column with `columns.{role}`, or pass `pattern` or `labels` for a directory. "
        "For scans whose result is not known, use 'sdp predict'."
    )


def _adopt_class_spellings(signals: SignalSet, classes: np.ndarray | None) -> SignalSet:
    """Spell as the model does each label that differs from a class only in case or spaces."""
    if classes is None or signals.labels is None:
        return signals
    labels, label_ids = np.unique(signals.labels, return_inverse=True)
    spellings = [find_claimed_class(label, classes.tolist()) or label for label in labels.tolist()]
    return replace(signals, labels=np.array(spellings)[label_ids])


def _separate_specimens_by_y(signals: SignalSet) -> SignalSet:
    """Give a specimen that was measured at several targets a prediction for each of them."""
    if signals.specimens is None:
        return signals
    ids, y = signals.specimens, signals.stated_y
    has_several = pd.Series(y).groupby(ids).transform("nunique").to_numpy() > 1
    return replace(signals, specimens=np.where(has_several, ids + " (" + y.astype(str) + ")", ids))


def _tabulate_rows(
    model: Model, signals: SignalSet, scores: ScanScores, leakage: Leakage, by_specimen: bool
) -> pd.DataFrame:
    table = tabulate_predictions(scores, model.classes_, model.calibrator, by_specimen)
    y = signals.stated_y
    is_novel = np.zeros(len(y), bool) if model.classes_ is None else ~np.isin(y, model.classes_)
    training_scans = np.full(len(y), "") if by_specimen else leakage.training_scans
    statuses = np.select(
        [training_scans != "", leakage.is_leaked, is_novel],
        [Status.TRAINING_SCAN.value, Status.TRAINING_SPECIMEN.value, Status.NOVEL_CLASS.value],
        Status.EVALUATED.value,
    )
    names = qualify_specimen_ids(signals.specimen_names, signals.labels)
    rows = table.index
    return table.assign(
        y_true=y[rows],
        group=names[get_first_indices(signals.groups)][signals.groups[rows]],
        status=statuses[rows],
        training_scan=training_scans[rows],
    )
