"""Detection of the scans and the specimens that a model was trained on."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from sdp.signals import SignalSet
from sdp.utils.text import format_names
from training.data.batching import replace_with_specimen_means
from training.data.provenance import get_training_index
from training.data.training_index import TrainingIndex, make_specimen_keys
from training.model import Model


@dataclass(frozen=True, eq=False)
class Leakage:
    """The overlap of some scans with a model's training data.

    Attributes:
        training_scans: The name of the training scan that each scan duplicates, or an empty string.
        is_leaked: A mask of all scans of the specimens that the model has seen.
        findings: Sentences on what was found.
        limits: Sentences on what could not be checked.
    """

    training_scans: np.ndarray
    is_leaked: np.ndarray
    findings: list[str]
    limits: list[str]


def find_leakage(model: Model, signals: SignalSet, new_specimens: bool = False) -> Leakage:
    """Compare the scans with the training scans by their values, and the specimens by their ids.

    Args:
        model: A model with a calibrator.
        signals: The result of ``model.align_signals``, with labels or targets.
        new_specimens: Do not compare the ids.
    """
    assert model.calibrator is not None
    index = get_training_index(model.provenance, model.calibrator)
    training_scans = index.find_duplicates(signals.values)
    if model.input_spec.averaged:
        mean_matches = index.find_duplicates(replace_with_specimen_means(signals).values)
        training_scans = np.where(training_scans == "", mean_matches, training_scans)
    is_duplicate = training_scans != ""
    keys = None if new_specimens else make_specimen_keys(signals)
    has_training_id = np.zeros(len(signals), dtype=bool)
    if keys is not None:
        has_training_id = np.isin(keys, index.specimen_keys)
    has_duplicate = np.isin(signals.groups, signals.groups[is_duplicate])
    is_leaked = has_duplicate | np.isin(signals.groups, signals.groups[has_training_id])
    findings = list(_describe_findings(signals, is_duplicate, has_duplicate, is_leaked))
    limits = list(_describe_limits(model, index, signals, new_specimens))
    return Leakage(training_scans, is_leaked, findings, limits)


def _describe_findings(
    signals: SignalSet, is_duplicate: np.ndarray, has_duplicate: np.ndarray, is_leaked: np.ndarray
) -> Iterator[str]:
    def list_specimens(mask: np.ndarray) -> str:
        return format_names(list(dict.fromkeys(signals.specimen_names[mask].tolist())))

    if not is_leaked.any():
        yield "No scan or specimen of the training data was found among these."
    if is_duplicate.any():
        other_count = np.sum(has_duplicate & ~is_duplicate)
        others = f", and other scans of their specimens ({other_count})" if other_count else ""
        yield (
            f"Left out of every score: scans that were in the training data ({is_duplicate.sum()})"
            f"{others}. Their specimens: {list_specimens(has_duplicate)}"
        )
    if (is_id_match := is_leaked & ~has_duplicate).any():
        yield (
            "Left out of every score: scans whose specimen id was in the training data "
            f"({is_id_match.sum()}). If other specimens only share those ids, pass "
            f"`new_specimens=True`. The ids: {list_specimens(is_id_match)}"
        )


def _describe_limits(
    model: Model, index: TrainingIndex, signals: SignalSet, new_specimens: bool
) -> Iterator[str]:
    if not index.is_complete:
        others = "if their values are identical, or " if index.row_hashes else ""
        yield (
            f"The model is from an earlier release, and stores {len(index.scan_names)} of its "
            f"training scans. The others are detected only {others}by the specimens of those "
            "scans. Train it again for a complete check."
        )
    if new_specimens:
        yield "Specimen ids were not compared with those of training, as requested."
    elif not index.specimen_keys or make_specimen_keys(signals) is None:
        lacking = signals.source if index.specimen_keys else "the training data"
        yield (
            f"New scans of a training specimen cannot be detected, since there are no specimen ids "
            f"in {lacking}. Any such scans make the scores too high."
        )
    if signals.averaged and not model.input_spec.averaged:
        yield "Training scans cannot be detected inside a mean. For a full check, omit `average`."
