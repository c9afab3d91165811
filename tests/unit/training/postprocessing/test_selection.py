"""The error rate among identifications."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import log_softmax
from scipy.stats import binom

from training.postprocessing.conformal import ConformalClassifier
from training.postprocessing.selection import compute_extrapolation_factor, compute_min_confidence


def simulate_scores(separation, count, seed, mislabelled_fraction=0.0):
    """Return the exact log posteriors of Gaussian classes, and the labels."""
    rng = np.random.default_rng(seed)
    y = rng.integers(5, size=count)
    X = separation * np.eye(5)[y] + rng.normal(size=(count, 5))
    y = np.where(rng.random(count) < mislabelled_fraction, (y + 1) % 5, y)
    return log_softmax(separation * X, axis=1), y


@pytest.mark.parametrize("separation", [1.5, 2.5, 3.5])
@pytest.mark.parametrize("level", [0.9, 0.95, 0.99])
def test_identifications_and_candidate_sets_both_hold_the_level(separation, level):
    scores, y = simulate_scores(separation, 2000, seed=0)
    conformal = ConformalClassifier.conformalize(scores, y, np.arange(len(y)), level)
    scores, y = simulate_scores(separation, 20_000, seed=1)
    is_candidate = conformal.predict_set(scores)
    is_covered = is_candidate[np.arange(len(y)), y]
    is_identified = is_candidate.sum(axis=1) == 1
    assert is_covered.mean() > level - 0.015
    # The bound is the 90th percentile of the error count at exactly the allowed rate.
    assert (is_identified & ~is_covered).sum() <= binom.ppf(0.9, is_identified.sum(), 1 - level)
    assert separation < 3 or is_identified.mean() > 0.8


def test_confident_errors_prevent_identifications():
    scores, y = simulate_scores(6, 2000, seed=0, mislabelled_fraction=0.1)
    conformal = ConformalClassifier.conformalize(scores, y, np.arange(len(y)), 0.95)
    assert np.mean(conformal.predict_set(scores).sum(axis=1) == 1) < 0.05


@given(st.integers(1, 30))
def test_repeated_scans_of_a_specimen_do_not_change_the_threshold(scan_count):
    confidences = np.linspace(0.999, 0.86, 60)
    is_error = np.isin(np.arange(60), [20, 25, 40])
    rows = np.r_[np.zeros(scan_count - 1, int), np.arange(60)]
    expected = compute_min_confidence(confidences, is_error, np.arange(60), 0.95)
    assert compute_min_confidence(confidences[rows], is_error[rows], rows, 0.95) == expected
    assert expected > confidences[20]


def test_confidence_is_extrapolated_after_cross_validation_only():
    groups = np.arange(8).repeat(3)
    y = groups // 2
    assert compute_extrapolation_factor(y, groups, np.ones(24, dtype=bool)) == 2
    assert compute_extrapolation_factor(y, groups, groups % 2 == 0) == 1
