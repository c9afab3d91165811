"""No step is fitted on test scans, and no score is optimistically biased."""

from dataclasses import replace

import numpy as np
import pytest
from simulated import (
    CLASSIFIERS,
    FAST_PARAMETERS,
    REGRESSORS,
    get_fast_parameters,
    simulate_mixtures,
    simulate_spectra,
)

from training import compare, train
from training.comparison.metrics import compute_results
from training.serialization.archive import serialize_value

MARKS = {"auto": [pytest.mark.slow], "sdp-densenet": [pytest.mark.extended]}
CASES = [
    pytest.param(method, y_field, marks=MARKS.get(method, []))
    for y_field, methods in {"labels": CLASSIFIERS, "targets": REGRESSORS}.items()
    for method in methods
]


def serialize_fitted_state(signals, method):
    """Return the exact state of the model that is fitted for the first split."""
    model = compare(signals, [method], **get_fast_parameters(method)).trials[method][0].model
    text, arrays = serialize_value(model)
    return text, [array.tobytes() for array in arrays.values()]


@pytest.mark.slow
@pytest.mark.parametrize(("method", "y_field"), CASES)
def test_fitted_state_is_independent_of_test_scans(method, y_field, monkeypatch):
    # TopRanked stores prediction times, which vary between runs.
    monkeypatch.setattr("baselines.feature_selection.top_ranked.perf_counter", lambda: 0.0)
    signals = simulate_spectra() if y_field == "labels" else simulate_mixtures()
    is_test = signals.groups % 6 == 0
    signals = replace(signals, folds=np.where(is_test, 0, -1))
    # White noise would be excluded as an invalid scan.
    noise = np.random.default_rng(0).normal(0, 5, signals.values.shape).cumsum(axis=1)
    changed_test = replace(
        signals,
        values=signals.values + noise * is_test[:, None],
        **{y_field: np.where(is_test, np.roll(signals.y, 18), signals.y)},
    )
    changed_training = replace(signals, values=signals.values + 1e-3 * noise * ~is_test[:, None])
    state = serialize_fitted_state(signals, method)
    assert serialize_fitted_state(changed_test, method) == state
    assert serialize_fitted_state(changed_training, method) != state


@pytest.mark.slow
def test_labels_shuffled_by_specimen_score_at_chance_unless_split_by_scan():
    signals = simulate_spectra(specimens=20)
    shuffled = np.random.default_rng(0).permutation(signals.labels[::3])[signals.groups]
    table = compute_results(
        compare(
            replace(signals, labels=shuffled),
            folds=3,
            by_scan=True,
            **FAST_PARAMETERS | {"epochs": 0},
        )
    )
    assert len(table) == 5
    assert (table["accuracy"] < 1 / 3 + 2.5 * np.sqrt(2 / 9 / 60)).all()
    assert (table["accuracy_by_scan"] > 0.7).all()


@pytest.mark.slow
def test_supervised_selector_does_not_bias_the_validation_accuracy():
    signals = simulate_spectra(specimens=10, scans=1, channels=200, band=0)
    model = train(signals, "rfe-svm", views=["raw"])
    assert model.calibrator.validation_metrics["scan"] < 0.6
