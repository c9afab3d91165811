"""The confidence that an identification needs, so that few identifications are wrong."""

import math

import numpy as np

from sdp.grouping import compute_group_weights, encode_groups

# Of the error rate that the level allows, this fraction is the aim. The rest is a margin for the
# sampling error of the calibration, and for drift.
_RISK_FRACTION = 0.5
# No identification is individually more likely to be wrong than this multiple of that rate.
_MAX_RISK_FACTOR = 3
_MIN_CONFIDENCE = 0.75
_OBSERVED_WEIGHT = 2 / 3
_MIN_CROSS_VALIDATED_FRACTION = 0.75


def compute_min_confidence(
    confidences: np.ndarray, is_error: np.ndarray, groups: np.ndarray, level: float
) -> float:
    """Return the lowest confidence above which few enough out-of-fold predictions are wrong.

    The error rate above a threshold is estimated with a weight of 1 for each specimen, as a
    weighted mean of the observed rate and of the rate that the confidences imply. The former is
    unbiased, and the latter is stable with few specimens.

    Args:
        confidences: The calibrated probability of each best class. NaN rows are ignored.
        is_error: Whether that class is wrong.
        groups: Specimen ids.
        level: The fraction of identifications that are to be correct.
    """
    rows = np.flatnonzero(~np.isnan(confidences))
    if not len(rows):
        return math.inf
    rows = rows[np.argsort(-confidences[rows], kind="stable")]
    confidences, weights = confidences[rows], compute_group_weights(groups[rows])
    errors = _OBSERVED_WEIGHT * is_error[rows] + (1 - _OBSERVED_WEIGHT) * (1 - confidences)
    risks = np.cumsum(weights * errors) / np.cumsum(weights)
    # A threshold cannot separate equal confidences.
    is_last_of_ties = np.diff(confidences, append=-1) < 0
    is_safe = (risks <= _RISK_FRACTION * (1 - level)) & is_last_of_ties
    floor = max(1 - _MAX_RISK_FACTOR * (1 - level), _MIN_CONFIDENCE)
    if is_safe.any():
        # If all rows are safe, nothing is known against the confidences below theirs.
        return floor if is_safe[-1] else max(float(confidences[is_safe][-1]), floor)
    return max(math.nextafter(confidences[0], math.inf), level)


def compute_extrapolation_factor(y: np.ndarray, groups: np.ndarray, is_scored: np.ndarray) -> float:
    """Return the ratio of the final model's specimens a class to those of an out-of-fold model.

    A held-out specimen of a class with k specimens is predicted from at most k - 1, so the final
    model is more accurate than its out-of-fold confidences say. The factor is k / (k - 1) for the
    mean k. It is 1 for a single validation split, which may have scored the final model itself.
    """
    if is_scored.mean() < _MIN_CROSS_VALIDATED_FRACTION:
        return 1.0
    y, groups = y[is_scored], groups[is_scored]
    mean_count = (encode_groups(groups, y).max() + 1) / len(np.unique(y))
    return float(mean_count / (mean_count - 1)) if mean_count >= 2 else 1.0
