"""Checks of a claimed class, with an error rate that is controlled for each class."""

from collections.abc import Collection, Sequence

import numpy as np
from scipy.special import stdtrit

from sdp.utils.text import normalize_name
from training.postprocessing.conformal import compute_conformal_quantile
from training.postprocessing.verdicts import Verdict

_MIN_SPECIMENS = 3
# Only the lower tail matters, so clear successes must not inflate the variance.
_MAX_MARGIN = 2.0
# The variance of all classes' margins counts as this many specimens of each class.
_PRIOR_DEGREES_OF_FREEDOM = 2


def compute_margins(scores: np.ndarray) -> np.ndarray:
    """Return each class's log probability minus the highest of the other classes'."""
    second, best = np.sort(scores, axis=1)[:, -2:].T
    return scores - np.where(scores == best[:, None], second[:, None], best[:, None])


def compute_claim_thresholds(
    scores: np.ndarray, y: np.ndarray, groups: np.ndarray, level: float
) -> np.ndarray:
    """Return, for each class, the margin below which a claim of that class is contradicted.

    Candidate sets cover ``level`` only on average over classes, and miss a rare class far more
    often. Here each class's own out-of-fold margins set its threshold: the lower of a conformal
    limit and a Student's t prediction bound, which widens as the specimens get fewer. A class with
    too few specimens gets minus infinity.

    Args:
        scores: Calibrated out-of-fold log probabilities. Rows of NaN are ignored.
        y: Class indices.
        groups: Specimen ids.
        level: The confidence level. Half of its error rate is kept as a safety margin.
    """
    thresholds = np.full(scores.shape[1], -np.inf)
    is_scored = ~np.isnan(scores[:, 0])
    y, groups = y[is_scored], groups[is_scored]
    margins = compute_margins(scores[is_scored])[np.arange(len(y)), y].clip(max=_MAX_MARGIN)
    specimen_counts = {index: len(set(groups[y == index])) for index in np.unique(y)}
    variances = {
        index: margins[y == index].var()
        for index, count in specimen_counts.items()
        if count >= _MIN_SPECIMENS
    }
    quantile = (1 + level) / 2
    for index, variance in variances.items():
        class_margins, count = margins[y == index], specimen_counts[index]
        degrees = count - 1 + _PRIOR_DEGREES_OF_FREEDOM
        squares = count * variance + _PRIOR_DEGREES_OF_FREEDOM * np.mean(list(variances.values()))
        deviation = np.sqrt(squares / degrees * (1 + 1 / count))
        thresholds[index] = min(
            class_margins.mean() - stdtrit(degrees, quantile) * deviation,
            -compute_conformal_quantile(-class_margins, groups[y == index], quantile),
        )
    return thresholds


def find_claimed_class(claim: str, classes: Sequence[str]) -> str | None:
    """Return the class that ``claim`` names, in any letter case, or None."""
    if claim in classes:
        return claim
    key = normalize_name(claim).casefold()
    return next((name for name in classes if normalize_name(name).casefold() == key), None)


def check_claim(
    claim: str,
    verdict: str,
    candidates: Collection[str],
    excluded_classes: Collection[str],
    classes: Sequence[str],
    testable_classes: Collection[str],
) -> str | None:
    """Return the value of the column ``claim`` for one prediction, or None if there is none.

    Args:
        claim: The claimed class, or an empty string.
        verdict: The prediction's verdict.
        candidates: Its candidate set.
        excluded_classes: The classes whose claim thresholds it is below.
        classes: The model's classes.
        testable_classes: Those with enough references to be excluded.
    """
    if not claim or verdict == Verdict.INVALID:
        return None
    name = find_claimed_class(claim, classes)
    if name is None:
        return "no references"
    if name in excluded_classes:
        return "disagrees"
    # Some specimens of known classes are unknown, so that verdict alone contradicts no claim.
    if verdict == Verdict.UNKNOWN or name not in candidates:
        return "unconfirmed"
    if verdict == Verdict.IDENTIFIED:
        return "agrees"
    return "possible" if name in testable_classes else "unconfirmed"
