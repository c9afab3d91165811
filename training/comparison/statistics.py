"""Confidence intervals and tests over specimens, since the scans of one are not independent."""

from collections.abc import Iterator

import numpy as np

_Z_95 = 1.959964
_RESAMPLE_COUNT = 4000
_RESAMPLE_BATCH_SIZE = 200
_MIN_VARIANCE = 1e-15
# The variance is trusted if this many specimens have a correct scan, and as many an incorrect one.
_MIN_SPECIMENS_PER_OUTCOME = 5


def compute_proportion_interval(
    is_correct: np.ndarray, groups: np.ndarray, weights: np.ndarray | None = None
) -> tuple[float, float, float]:
    """Return the weighted proportion of correct scans, and the bounds of its 95% interval.

    This is the Wilson interval with an effective sample size, which is estimated from the variance
    between specimens. Unlike a bootstrap interval, it has a width even if every scan is correct.

    Args:
        is_correct: A mask of the correct predictions.
        groups: Each scan's specimen id.
        weights: Each scan's weight. The default is equal weights.
    """
    weights = np.ones(len(is_correct)) if weights is None else weights
    weights = weights / weights.sum()
    proportion = float(np.average(is_correct, weights=weights))
    size = _estimate_effective_size(is_correct, _encode_specimens(groups), weights, proportion)
    shrinkage = _Z_95**2 / size
    center = (proportion + shrinkage / 2) / (1 + shrinkage)
    half_width = np.sqrt(shrinkage * proportion * (1 - proportion) + shrinkage**2 / 4)
    half_width /= 1 + shrinkage
    low = float(np.clip(center - half_width, 0, proportion))
    high = float(np.clip(center + half_width, proportion, 1))
    return proportion, low, high


def compute_rmse_interval(errors: np.ndarray, groups: np.ndarray) -> tuple[float, float, float]:
    """Return the RMSE, and the bounds of its 95% interval from a bootstrap over specimens."""
    specimen_ids = _encode_specimens(groups)
    squared_errors = np.bincount(specimen_ids, errors**2)
    scan_counts = np.bincount(specimen_ids)
    means = [
        squared_errors[indices].sum(axis=1) / scan_counts[indices].sum(axis=1)
        for indices in _generate_resamples(len(scan_counts), len(scan_counts))
    ]
    low, high = np.sqrt(np.quantile(np.concatenate(means), [0.025, 0.975]))
    return float(np.sqrt(np.mean(errors**2))), float(low), float(high)


def compute_paired_p_value(differences: np.ndarray, groups: np.ndarray) -> float:
    """Return the two-sided p-value of a sign-flip permutation test over specimens.

    Args:
        differences: Each scan's loss under one method, minus that under the other.
        groups: Each scan's specimen id.
    """
    totals = np.bincount(_encode_specimens(groups), differences)
    totals = totals[totals != 0]
    statistics = np.concatenate(
        [(2 * bits - 1) @ totals for bits in _generate_resamples(2, len(totals))]
    )
    # The tolerance keeps rounding errors from breaking ties.
    is_as_extreme = np.abs(statistics) >= abs(totals.sum()) * (1 - 1e-9)
    return float((is_as_extreme.sum() + 1) / (_RESAMPLE_COUNT + 1))


def apply_holm_correction(p_values: np.ndarray) -> np.ndarray:
    """Return ``p_values`` adjusted for multiple comparisons by Holm's method."""
    order = np.argsort(p_values)
    corrected = np.empty(len(order))
    corrected[order] = np.maximum.accumulate(p_values[order] * np.arange(len(order), 0, -1))
    return np.minimum(corrected, 1)


def _generate_resamples(bound: int, length: int) -> Iterator[np.ndarray]:
    """Yield seeded batches of rows, each with ``length`` random integers below ``bound``."""
    rng = np.random.default_rng(0)
    for _ in range(_RESAMPLE_COUNT // _RESAMPLE_BATCH_SIZE):
        yield rng.integers(bound, size=(_RESAMPLE_BATCH_SIZE, length))


def _encode_specimens(groups: np.ndarray) -> np.ndarray:
    return np.unique(groups, return_inverse=True)[1]


def _estimate_effective_size(
    is_correct: np.ndarray, specimen_ids: np.ndarray, weights: np.ndarray, proportion: float
) -> float:
    """Return the number of independent scans that would give the same variance."""
    specimen_count = int(specimen_ids.max()) + 1
    variance = np.sum(np.bincount(specimen_ids, weights * (is_correct - proportion)) ** 2)
    variance *= specimen_count / max(specimen_count - 1, 1)
    # The worst case is that the scans of each specimen are perfectly correlated.
    correlated_size = 1 / np.sum(np.bincount(specimen_ids, weights) ** 2)
    if variance <= _MIN_VARIANCE:
        return correlated_size
    outcome_counts = len(set(specimen_ids[is_correct])), len(set(specimen_ids[~is_correct]))
    max_size = correlated_size
    if min(outcome_counts) >= _MIN_SPECIMENS_PER_OUTCOME:
        max_size = 1 / np.sum(weights**2)
    return min(proportion * (1 - proportion) / variance, max_size)
