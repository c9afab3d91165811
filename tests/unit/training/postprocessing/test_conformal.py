"""The coverage of candidate sets and prediction intervals."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from simulated import simulate_mixtures, simulate_spectra

from training import train
from training.postprocessing.conformal import ConformalClassifier, compute_conformal_quantile


@given(st.integers(19, 80), st.integers(1, 5))
def test_conformal_quantile_has_the_standard_rank_for_any_scan_count(count, scans):
    errors, groups = np.arange(1.0, count + 1).repeat(scans), np.arange(count).repeat(scans)
    assert compute_conformal_quantile(errors, groups, 0.95) == np.ceil(0.95 * (count + 1) - 1e-9)


def test_candidate_sets_cover_the_label_and_confidence_is_calibrated():
    model = train(simulate_spectra(specimens=60, band=0.025), "pls")
    new = simulate_spectra(specimens=300, band=0.025, seed=1)
    predictions = model.predict(new)
    covered = [
        label in names for label, names in zip(new.labels, predictions["candidates"], strict=True)
    ]
    is_correct = predictions["prediction"] == new.labels
    assert is_correct.mean() < 0.88 < 0.92 < np.mean(covered) < 0.985
    assert predictions["confidence"].mean() == pytest.approx(is_correct.mean(), abs=0.06)
    assert is_correct[predictions["verdict"] == "identified"].mean() > is_correct.mean() + 0.05


def test_prediction_intervals_cover_the_target():
    new = simulate_mixtures(500, seed=1)
    predictions = train(simulate_mixtures(150), "pls").predict(new)
    is_covered = (predictions["low"] <= new.targets) & (new.targets <= predictions["high"])
    assert 0.92 < is_covered.mean() < 0.98
    assert (predictions["verdict"] == "identified").all()


def test_train_warns_when_specimen_count_is_below_coverage_minimum():
    assert "too few for a 95% level" in train(simulate_spectra(specimens=3), "lda").notes[-1]
    assert not train(simulate_spectra(specimens=10), "lda").notes


def test_model_without_held_out_specimens_identifies_nothing():
    predictions = train(simulate_spectra(specimens=1), "lda").predict(simulate_spectra(seed=1))
    assert "identified" not in set(predictions["verdict"])


@pytest.mark.parametrize(("min_probability", "expected_count"), [(0.25, 1), (0.01, 2)])
def test_widened_predictor_identifies_only_if_no_other_class_is_a_conformal_candidate(
    min_probability, expected_count
):
    source = ConformalClassifier(1.0, 0.25, 1.0, min_confidence=0.85)
    adapted = ConformalClassifier(1.0, min_probability, 1.0, min_confidence=0.85)
    is_candidate = adapted.widen(source).predict_set(np.log([[0.9, 0.095, 0.005]]))
    assert is_candidate.sum() == expected_count
