import numpy as np
import pytest
from simulated import simulate_spectra

from sdp import ReliefF


def make_classes(class_sizes, variable_count):
    rng = np.random.default_rng(0)
    y = np.repeat(np.arange(len(class_sizes)), class_sizes)
    means = rng.normal(size=(len(class_sizes), variable_count)) * rng.random(variable_count)
    return means[y] + rng.normal(size=(len(y), variable_count)), y


# Numba compiles the reference implementation on first use.
@pytest.mark.slow
@pytest.mark.parametrize("class_sizes", [[30, 20], [9] * 13, [25, 3, 2, 1, 12]], ids=str)
def test_relieff_scores_match_fast_select(class_sizes):
    import fast_select

    X, y = make_classes(class_sizes, 12)
    reference = fast_select.ReliefF(n_neighbors=5, backend="cpu", n_features_to_select=3).fit(X, y)
    scores = ReliefF().fit(X, y).scores_
    np.testing.assert_allclose(scores, reference.feature_importances_, atol=1e-5)


def test_relieff_with_draws_approximates_the_exact_scores():
    X, y = make_classes([30, 30, 30], 12)
    exact_scores = ReliefF(draws=None).fit(X, y).scores_
    sampled_scores = ReliefF(draws=600).fit(X, y).scores_
    assert 0 < np.abs(exact_scores - sampled_scores).max() < 0.015


def test_relieff_with_groups_ignores_variables_that_only_identify_specimens():
    signals = simulate_spectra(specimens=15, scans=6, band=0)
    X, y = signals.values, signals.labels
    assert abs(ReliefF().fit(X, y, signals.groups).scores_.mean()) < 0.03
    assert ReliefF().fit(X, y).scores_.mean() > 0.1
