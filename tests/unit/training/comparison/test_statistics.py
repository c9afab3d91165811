"""Confidence intervals and paired tests, with specimens as the independent units."""

import numpy as np
import pytest
from scipy.stats import binomtest

from training.comparison.statistics import (
    apply_holm_correction,
    compute_paired_p_value,
    compute_proportion_interval,
    compute_rmse_interval,
)


def test_proportion_interval_is_wilson_and_ignores_repeated_scans():
    is_correct, groups = np.arange(40) < 30, np.arange(40)
    wilson = binomtest(30, 40).proportion_ci(method="wilson")
    once = compute_proportion_interval(is_correct, groups)
    assert once[1:] == pytest.approx(wilson, abs=0.003)
    assert compute_proportion_interval(is_correct.repeat(9), groups.repeat(9)) == pytest.approx(
        once
    )


def test_proportion_interval_of_a_perfect_score_counts_specimens():
    _, low, high = compute_proportion_interval(np.ones(50, dtype=bool), np.arange(50) // 10)
    assert (low, high) == pytest.approx(binomtest(5, 5).proportion_ci(method="wilson"))


@pytest.mark.parametrize("accuracy", [0.6, 0.9, 0.97])
def test_proportion_interval_covers_the_true_accuracy(accuracy):
    rng, groups = np.random.default_rng(0), np.arange(150) // 5
    covered = 0
    for _ in range(500):
        probabilities = rng.beta(accuracy, 1 - accuracy, 30)[groups]
        _, low, high = compute_proportion_interval(rng.random(150) < probabilities, groups)
        covered += low <= accuracy <= high
    assert covered / 500 > 0.92


def test_rmse_interval_counts_specimens():
    errors, groups = np.random.default_rng(0).normal(0, 2, 200), np.arange(200)
    rmse, low, high = compute_rmse_interval(errors, groups)
    assert (high - low) / 2 == pytest.approx(1.96 * rmse / np.sqrt(400), rel=0.2)
    assert compute_rmse_interval(errors.repeat(4), groups.repeat(4)) == pytest.approx(
        (rmse, low, high)
    )


def test_paired_p_value_matches_the_sign_test_for_equal_differences():
    differences = np.repeat([1.0, -1.0, 0.0], [9, 3, 20])
    p_value = compute_paired_p_value(differences.repeat(5), np.arange(32).repeat(5))
    assert p_value == pytest.approx(binomtest(9, 12).pvalue, abs=0.02)


def test_holm_correction_is_monotonic_step_down():
    np.testing.assert_allclose(
        apply_holm_correction(np.array([0.04, 0.01, 0.03])), [0.06, 0.03, 0.06]
    )
