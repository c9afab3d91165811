"""The training, validation and test rows, which are the same for every method."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from sdp.exceptions import InputError
from sdp.grouping import get_first_indices
from sdp.model_selection import TEST_FRACTION, VALIDATION_FRACTION, assign_folds, make_holdout_mask
from sdp.signals import SignalSet
from sdp.specimens.resolve import describe_specimens
from sdp.task import Task

Scheme = Literal["auto", "column", "kfold", "holdout"]


@dataclass(frozen=True, eq=False)
class Split:
    """Masks over the scans, of which each scan is in exactly one. ``name`` is the tested fold."""

    name: int
    train: np.ndarray
    validation: np.ndarray
    test: np.ndarray


def resolve_scheme(signals: SignalSet, scheme: Scheme) -> Scheme:
    """Return ``scheme``, or for ``auto``: ``column`` if the scans have folds, else ``kfold``."""
    if scheme != "auto":
        return scheme
    return "kfold" if signals.folds is None else "column"


def make_splits(
    signals: SignalSet, scheme: Scheme = "auto", folds: int = 5, seed: int = 0
) -> list[Split]:
    """Return stratified splits that keep each specimen whole.

    Args:
        signals: Scans with labels or targets.
        scheme: ``holdout`` is the paper's single 10:3:3 split. ``column`` and ``kfold`` test each
            fold in turn, and take validation specimens from the rest in the same ratio.
        folds: The number of folds of ``kfold``.
        seed: Seed of the assignment of specimens.
    """
    y, groups, task = signals.y, signals.groups, signals.task
    scheme = resolve_scheme(signals, scheme)
    if scheme == "column":
        fold_ids = _get_column_folds(signals)
    elif scheme == "holdout":
        _validate_specimen_counts(signals, 3, "a 10:3:3 split")
        fold_ids = np.where(make_holdout_mask(y, groups, task, TEST_FRACTION, seed), 0, -1)
    elif scheme == "kfold" and folds >= 2:
        _validate_specimen_counts(signals, 2, "cross-validation")
        fold_ids = assign_folds(y, groups, task, folds, seed)
    else:
        raise InputError(
            f"There is no split '{scheme}' with {folds} folds. "
            "Use holdout, column, or kfold with at least 2 folds."
        )

    splits = []
    for fold in np.unique(fold_ids[fold_ids >= 0]):
        test = fold_ids == fold
        _validate_training_classes(signals, ~test, fold)
        validation = np.zeros(len(signals), dtype=bool)
        validation[~test] = make_holdout_mask(
            y[~test], groups[~test], task, VALIDATION_FRACTION, seed
        )
        splits.append(Split(int(fold), ~test & ~validation, validation, test))
    return splits


def _get_column_folds(signals: SignalSet) -> np.ndarray:
    folds = signals.folds
    if folds is None or (folds < 0).all() or (folds == folds[0]).all():
        raise InputError(
            f"{signals.source} has no 'fold' column that leaves rows both to train and to test. "
            "Add one, or use `split='kfold'`."
        )
    specimen_ids = signals.specimen_group_ids
    is_separated = folds != folds[get_first_indices(specimen_ids)][specimen_ids]
    if is_separated.any():
        raise InputError(
            f"{signals.source}: specimen '{signals.specimen_names[is_separated.argmax()]}' has "
            "scans in several folds, which would leak into the scores. Give each specimen one fold "
            "and a name of its own, or use `split='kfold'`."
        )
    # A duplicate of a scan is assigned to the fold of the original.
    return folds[get_first_indices(signals.groups)][signals.groups]


def _validate_specimen_counts(signals: SignalSet, min_count: int, purpose: str) -> None:
    if signals.task == Task.REGRESSION:
        subsets = {"the set": np.arange(len(signals))}
        min_count += 2
    else:
        subsets = {f"class '{label}'": rows for label, rows in signals.class_rows.items()}
    counts = {name: len(set(signals.groups[rows])) for name, rows in subsets.items()}
    problems = [f"{name} has {count}" for name, count in counts.items() if count < min_count]
    if problems:
        raise InputError(
            f"{signals.source} has too few specimens: {purpose} needs {min_count}, but "
            f"{', and '.join(problems)}. Measure more specimens, or leave those rows out. "
            f"{describe_specimens(signals)}"
        )


def _validate_training_classes(signals: SignalSet, is_untested: np.ndarray, fold: int) -> None:
    if signals.task == Task.REGRESSION:
        return
    missing_classes = set(signals.y) - set(signals.y[is_untested])
    if missing_classes:
        raise InputError(
            f"{signals.source}: class '{min(missing_classes)}' has too few specimens for this "
            f"split, as fold {fold} tests them all and leaves none to train on. Spread them over "
            "the folds, measure more, or leave the class out."
        )
