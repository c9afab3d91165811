"""Stratified splits that keep all scans of a specimen together.

Classification is stratified by class, and regression by the rank of the target. In every function,
``groups`` has each scan's specimen id, and None makes each scan its own specimen.
"""

import numpy as np

from sdp.task import Task

# The training indices and the validation indices of each fold.
type Folds = list[tuple[np.ndarray, np.ndarray]]

# The paper's 10:3:3 split.
TEST_FRACTION = 3 / 16
VALIDATION_FRACTION = 3 / 13

# Its multiples are spread evenly over the unit interval.
_GOLDEN_RATIO = (1 + 5**0.5) / 2
_INNER_FOLD_COUNT = 5
_LARGE_DATASET_FOLD_COUNT = 3
_LARGE_DATASET_SCAN_COUNT = 1500
# In each class, or in each decile of the targets.
_LARGE_DATASET_SPECIMEN_COUNT = 30


def assign_folds(
    y: np.ndarray, groups: np.ndarray | None, task: Task, fold_count: int, seed: int | None
) -> np.ndarray:
    """Return the fold that tests each scan. The only specimen of a class gets -1."""
    specimen_ids, strata = _stratify_specimens(y, groups, task, fold_count, seed)
    tested_ids = [specimen for stratum in strata if len(stratum) > 1 for specimen in stratum]
    specimen_folds = np.full(specimen_ids.max() + 1, -1)
    specimen_folds[tested_ids] = np.arange(len(tested_ids)) % fold_count
    return specimen_folds[specimen_ids]


def make_inner_folds(
    y: np.ndarray,
    groups: np.ndarray | None,
    task: Task,
    seed: int | None,
    fold_count: int | None = None,
) -> Folds:
    """Return the folds on which hyperparameters are tuned: by default 5, or 3 of a large data set.

    The list is empty unless two classes can be held out, since with one a constant prediction
    would score perfectly.
    """
    if not fold_count:
        is_large = is_large_dataset(y, groups, task)
        fold_count = _LARGE_DATASET_FOLD_COUNT if is_large else _INNER_FOLD_COUNT
    fold_ids = assign_folds(y, groups, task, fold_count, seed)
    folds = [
        (np.flatnonzero(fold_ids != fold), np.flatnonzero(fold_ids == fold))
        for fold in range(fold_ids.max() + 1)
    ]
    if task == Task.REGRESSION:
        return folds
    # If a specimen has several labels, a fold may hold out every scan of a class.
    class_count = len(np.unique(y))
    folds = [fold for fold in folds if len(np.unique(y[fold[0]])) == class_count]
    validated_classes = {label for _, validation in folds for label in y[validation]}
    return folds if len(validated_classes) > 1 else []


def is_large_dataset(y: np.ndarray, groups: np.ndarray | None, task: Task) -> bool:
    """Return whether a third of the specimens can be held out, so that 3 folds are enough."""
    if len(y) < _LARGE_DATASET_SCAN_COUNT:
        return False
    sizes = [len(stratum) for stratum in _stratify_specimens(y, groups, task, 1, 0)[1]]
    specimen_count = sum(sizes) / 10 if task == Task.REGRESSION else min(sizes)
    return specimen_count >= _LARGE_DATASET_SPECIMEN_COUNT


def make_holdout_mask(
    y: np.ndarray, groups: np.ndarray | None, task: Task, fraction: float, seed: int | None
) -> np.ndarray:
    """Return a mask of ``fraction`` of each stratum's specimens: at least one, but never all."""
    return make_holdout_masks(y, groups, task, fraction, seed, 1)[0]


def make_holdout_masks(
    y: np.ndarray,
    groups: np.ndarray | None,
    task: Task,
    fraction: float,
    seed: int | None,
    mask_count: int,
) -> np.ndarray:
    """Return ``mask_count`` random masks like that of ``make_holdout_mask``, one a row."""
    # A stratum of targets must be large enough to contribute to the smaller part too.
    stratum_size = round(3 / min(fraction, 1 - fraction))
    specimen_ids, strata = _stratify_specimens(y, groups, task, stratum_size, seed)
    masks = np.zeros((mask_count, specimen_ids.max() + 1), dtype=bool)
    rng = np.random.default_rng(seed)
    for stratum in strata:
        size = min(max(1, round(fraction * len(stratum))), len(stratum) - 1)
        masks[0, stratum[:size]] = True
        masks[1:, stratum] = rng.permuted(np.tile(masks[0, stratum], (mask_count - 1, 1)), axis=1)
    return masks[:, specimen_ids]


def make_subsample_mask(
    y: np.ndarray, task: Task, max_count: float, seed: int | None
) -> np.ndarray:
    """Return a mask of a stratified sample of about ``max_count`` scans, or of all if fewer.

    With one seed, a smaller sample is part of a larger one, so models of both can be compared.
    """
    if len(y) <= max_count:
        return np.ones(len(y), dtype=bool)
    if task == Task.REGRESSION:
        ranks = np.argsort(np.argsort(y, kind="stable"))
        priorities = (np.random.default_rng(seed).random() + _GOLDEN_RATIO * ranks) % 1
        return priorities < max_count / len(y)
    return ~make_holdout_mask(y, None, task, 1 - max_count / len(y), seed)


def _stratify_specimens(
    y: np.ndarray, groups: np.ndarray | None, task: Task, stratum_size: int, seed: int | None
) -> tuple[np.ndarray, list[np.ndarray]]:
    """Return each scan's specimen index, and the shuffled specimen indices of each stratum."""
    if groups is None:
        groups = np.arange(len(y))
    specimen_ids = np.unique(groups, return_inverse=True)[1]
    specimen_count = specimen_ids.max() + 1
    if task == Task.REGRESSION:
        means = np.bincount(specimen_ids, y) / np.bincount(specimen_ids)
        order = np.argsort(means, kind="stable")
        strata = np.array_split(order, max(1, specimen_count // stratum_size))
    else:
        class_ids = np.unique(y, return_inverse=True)[1]
        has_class = np.zeros((specimen_count, class_ids.max() + 1), dtype=bool)
        has_class[specimen_ids, class_ids] = True
        # A specimen with several labels is assigned to the rarest of them.
        rarest = np.where(has_class, has_class.sum(axis=0), np.inf).argmin(axis=1)
        strata = [np.flatnonzero(rarest == class_id) for class_id in dict.fromkeys(rarest)]
    rng = np.random.default_rng(seed)
    return specimen_ids, [rng.permutation(stratum) for stratum in strata]
