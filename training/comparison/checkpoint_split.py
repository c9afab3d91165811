"""The split of a comparison with checkpoints, recovered from the hashes of their rows."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from sdp.exceptions import InputError
from sdp.screening import drop_invalid_scans, find_invalid_scans
from sdp.signals import SignalSet
from sdp.specimens.resolve import describe_specimens, resolve_specimens
from sdp.utils.text import format_names
from training.comparison.checkpoints import Checkpoint
from training.data.array_datamodule import ArrayDataModule
from training.data.splits import Split
from training.data.training_index import hash_rows

# Fewer changes are taken as corrections, and more as another label or target column.
_MAX_CHANGED_Y_FRACTION = 0.5


@dataclass(frozen=True, eq=False)
class CheckpointSplit:
    """The rows that a checkpoint has seen, and those on which it may be tested.

    Attributes:
        signals: The scans, without the unseen ones that may not be tested.
        split: Masks over ``signals``.
        notes: Sentences on the scans that were left out or changed.
    """

    signals: SignalSet
    split: Split
    notes: list[str]


def recover_split(
    data: ArrayDataModule, checkpoints: Sequence[Checkpoint], is_split_requested: bool = False
) -> CheckpointSplit:
    """Return the split that ``checkpoints`` share, with a test set that none of them has seen.

    Args:
        data: The data that the checkpoints were trained on. It may have further scans.
        checkpoints: At least one checkpoint.
        is_split_requested: Require that one of ``data.splits`` is that of the checkpoints.

    Raises:
        InputError: The checkpoints do not suit the data or each other, or no scan can be tested.
    """
    checkpoint = checkpoints[0]
    for other in checkpoints:
        _validate_task(data.raw_signals, other)
        _validate_same_split(checkpoint, other)
    signals = _select_signals(data, checkpoint)
    hashes = hash_rows(signals.values)
    notes = []
    for other in checkpoints:
        _validate_classes(signals, other)
        notes += _check_y(signals, hashes, other)

    is_training = np.isin(hashes, checkpoint.state.training_hashes)
    is_validation = np.isin(hashes, checkpoint.state.validation_hashes) & ~is_training
    is_seen = is_training | is_validation
    is_leaked = ~is_seen & np.isin(signals.groups, signals.groups[is_seen])
    is_training_only = np.zeros(len(signals), dtype=bool)
    test_folds = np.zeros(len(signals), dtype=int)
    if data.scheme == "column" and signals.folds is not None:
        test_folds = signals.folds
        is_training_only = ~is_seen & ~is_leaked & (signals.folds < 0)
    is_test = ~is_seen & ~is_leaked & ~is_training_only
    exclusions = _describe_exclusions(signals, is_leaked, is_training_only)
    if not is_test.any():
        problem = f"{signals.source} has no scan on which {checkpoint.path} can be tested."
        reasons = exclusions or ["The checkpoint has seen every scan."]
        hint = "Give the whole data of its run, with the test rows."
        if is_leaked.any():
            hint = describe_specimens(signals)
        raise InputError(" ".join([problem, *reasons, hint]))

    fold = int(test_folds[is_test][0]) if np.ptp(test_folds[is_test]) == 0 else 0
    if is_split_requested:
        fold = _find_requested_fold(data, checkpoint)
    rows = is_seen | is_test
    split = Split(fold, is_training[rows], is_validation[rows], is_test[rows])
    return CheckpointSplit(signals.take(rows), split, notes + exclusions)


def describe_split(split: Split, names: Sequence[str], merging_methods: Sequence[str]) -> str:
    """Return sentences on the rows that each method was fitted on.

    Args:
        split: The checkpoints' split.
        names: The names of the checkpoints.
        merging_methods: The methods that were fitted on the validation rows too.
    """
    text = (
        f"Not retrained: {', '.join(names)}. Every method has the {split.train.sum()} training "
        f"scans of that run, and is tested on {split.test.sum()} scans of specimens that the run "
        f"did not see. Its {split.validation.sum()} validation scans, which select an epoch,"
    )
    if merging_methods:
        return f"{text} are also in the training set of {', '.join(merging_methods)}."
    return f"{text} are withheld from the training set of every method."


def _validate_task(signals: SignalSet, checkpoint: Checkpoint) -> None:
    if signals.task != checkpoint.model.task:
        raise InputError(
            f"{signals.source} is for {signals.task}, and {checkpoint.path} for "
            f"{checkpoint.model.task}. Give the data and the `columns.label` or `columns.target` "
            "that it was trained with."
        )


def _validate_same_split(first: Checkpoint, second: Checkpoint) -> None:
    has_same_training = set(first.state.training_hashes) == set(second.state.training_hashes)
    has_same_validation = set(first.state.validation_hashes) == set(second.state.validation_hashes)
    if not (has_same_training and has_same_validation):
        raise InputError(
            f"{first.path} and {second.path} were trained on different splits. Compare them "
            "separately, or train both with the same data, reading options, split, fold and seed."
        )


def _select_signals(data: ArrayDataModule, checkpoint: Checkpoint) -> SignalSet:
    """Return the valid scans, and any invalid ones that a run without screening has seen."""
    raw_signals, state = data.raw_signals, checkpoint.state
    raw_hashes = hash_rows(raw_signals.values)
    parts = {"training": state.training_hashes, "validation": state.validation_hashes}
    for part, hashes in parts.items():
        missing_count = np.isin(hashes, raw_hashes, invert=True).sum()
        if missing_count:
            raise InputError(
                f"{raw_signals.source} lacks {missing_count} of the {len(hashes)} {part} scans of "
                f"{checkpoint.path}. Scans are matched by their values, so give the same data with "
                "the same reading options, such as `range`, `to`, `splice` and `average`. They are "
                "under 'data' in the run's config.yaml."
            )
    seen_hashes = np.concatenate(list(parts.values()))
    if np.isin(seen_hashes, hash_rows(data.signals.values)).all():
        return data.signals
    is_seen = np.isin(raw_hashes, seen_hashes)
    is_kept = is_seen | (find_invalid_scans(raw_signals) == "")
    kept_names = tuple(f"{name} (" for name in raw_signals.samples[is_seen])
    excluded = drop_invalid_scans(raw_signals).excluded
    excluded = tuple(entry for entry in excluded if not entry.startswith(kept_names))
    signals = replace(raw_signals.take(is_kept), excluded=excluded)
    return resolve_specimens(signals, within_folds=data.scheme == "column")


def _validate_classes(signals: SignalSet, checkpoint: Checkpoint) -> None:
    known_classes = checkpoint.model.classes_
    if known_classes is None:
        return
    unknown_classes = np.setdiff1d(signals.y, known_classes).tolist()
    if unknown_classes:
        raise InputError(
            f"{signals.source} has classes that {checkpoint.path} was not trained on: "
            f"{format_names(unknown_classes)}. Leave them out, check `columns.label`, "
            "or train again."
        )


def _check_y(signals: SignalSet, hashes: np.ndarray, checkpoint: Checkpoint) -> list[str]:
    """Compare ``y`` with that of the scans in the checkpoint, and return a note if some differ."""
    stored = checkpoint.state.preprocessing.signals
    current_rows = set(zip(hashes, signals.y, strict=True))
    stored_rows = zip(hash_rows(stored.values), stored.y, strict=True)
    changed_count = sum(row not in current_rows for row in stored_rows)
    if not changed_count:
        return []
    message = (
        f"{changed_count} of the {len(stored)} scans that {checkpoint.path} stores have another "
        f"label or target in {signals.source}."
    )
    if changed_count > _MAX_CHANGED_Y_FRACTION * len(stored):
        raise InputError(f"{message} Check `columns.label` or `columns.target`, or train again.")
    return [f"{message} The other methods were fitted on the new values."]


def _describe_exclusions(
    signals: SignalSet, is_leaked: np.ndarray, is_training_only: np.ndarray
) -> list[str]:
    notes = []
    if is_leaked.any():
        notes.append(
            "Left out, since the checkpoint saw their specimen or a duplicate "
            f"({is_leaked.sum()}): {format_names(signals.samples[is_leaked].tolist())}."
        )
    if is_training_only.any():
        names = signals.samples[is_training_only].tolist()
        notes.append(
            "Left out, since fold -1 is never tested and the checkpoint was not trained on them "
            f"({len(names)}): {format_names(names)}."
        )
    return notes


def _find_requested_fold(data: ArrayDataModule, checkpoint: Checkpoint) -> int:
    hashes = hash_rows(data.signals.values)
    training_hashes = set(checkpoint.state.training_hashes)
    for split in data.splits:
        if set(hashes[split.train]) == training_hashes:
            return split.name
    raise InputError(
        f"{checkpoint.path} was not trained on a fold of `split='{data.scheme}'` with "
        f"`seed={data.seed}`. Omit `split` and `folds`: the checkpoint determines the split."
    )
